import { existsSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import * as z from "zod";
import { hasTestName } from "../../../shell/guard.js";
import { quoted } from "../../../shell/quoted.js";
import { type Entry, isTreePath, type Store, textOf } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { inside, listFolder, readTree } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import { readText } from "../../input/text.js";
import type { TaskSettings } from "../task.js";
import { type Format, type Made, PYTHON } from "./format.js";

const CONFIG = ".meta/config.json";
const Paths = z.array(z.string().refine(isTreePath, "expected a path inside the exercise"));
const Config = z.object({
  files: z.object({ solution: Paths.min(1), test: Paths.min(1), example: Paths.default([]) }),
});

interface Language {
  readonly name: string;
  settings(exercise: string): TaskSettings;
  /** Exercism ships all but an exercise's first test switched off. */
  readonly enable?: (test: string) => string;
}

/** By the ending of the first test file. */
const LANGUAGES: Readonly<Record<string, Language>> = {
  ".py": { name: "python", settings: () => ({ judge: `${PYTHON} -m pytest` }) },
  ".go": { name: "go", settings: () => ({ judge: "go test ./..." }) },
  ".rs": { name: "rust", settings: () => ({ judge: "cargo test -- --include-ignored" }) },
  ".js": {
    name: "javascript",
    settings: () => ({ judge: "npm test", setup: "npm install --no-audit --no-fund" }),
    enable: (test) => test.replaceAll(/\bx(test|it|describe)\(/g, "$1("),
  },
  ".java": {
    name: "java",
    settings: () => ({ judge: "sh gradlew test" }),
    enable: (test) => test.replaceAll(/@Disabled\b(\([^\n]*\))?\s*/g, ""),
  },
  ".cpp": {
    name: "cpp",
    // The build takes the program's name from its folder's, and names no test, so the program is then asked for a report.
    settings: (exercise) => ({
      judge: `E=${quoted(exercise)}; cp -r . "$TMPDIR/$E" && cd "$TMPDIR/$E" && cmake -DEXERCISM_RUN_ALL_TESTS=1 -B build && make -C build && "build/$E" -r junit`,
    }),
  },
};

export const aiderPolyglot: Format = {
  flags: ["python"],
  *read(source) {
    const configs = listFolder(source).filter((path) => path === CONFIG || path.endsWith(`/${CONFIG}`));
    if (configs.length === 0)
      throw new InputError(`${source}: it holds no exercise. An exercise is a folder with a ${CONFIG}.`);
    for (const config of configs) {
      const folder = resolve(source, config, "../..");
      const { files } = readJson(join(source, config), Config);
      const language = LANGUAGES[posix.extname(files.test[0] ?? "")];
      const name = language?.name ?? posix.extname(files.test[0] ?? "").slice(1);
      yield {
        where: join(source, config),
        id: `${name}/${basename(folder)}`,
        prefix: name,
        tags: [name],
        make: (store) =>
          language ? exerciseTask(folder, files, language, store) : { skipped: "its language has no judge here" },
      };
    }
  },
};

/** As in Aider's runs, the model does not see the tests, and does see their output after a red. */
function exerciseTask(folder: string, files: z.infer<typeof Config>["files"], language: Language, store: Store): Made {
  const tree = readTree(folder, store);
  const entryAt = (path: string): Entry => {
    const entry = tree.get(path);
    if (!entry) throw new InputError(`${join(folder, CONFIG)}: it names ${path}, which is not there.`);
    return entry;
  };
  const enabled = (path: string) => {
    const text = textOf(entryAt(path), store);
    return text !== undefined && language.enable ? { file: store.put(language.enable(text)) } : entryAt(path);
  };
  // A reference file takes the place of the solution's file of its name, or else of its kind. Any other goes beside them.
  const placeOf = (example: string) =>
    files.solution.find((path) =>
      /^(example|proof)\./.test(basename(example))
        ? posix.extname(path) === posix.extname(example)
        : basename(path) === basename(example),
    ) ?? posix.join(posix.dirname(files.solution[0] ?? ""), basename(example));
  const solution = new Map(files.example.map((example) => [placeOf(example), entryAt(example)]));
  const manifest = tree.get(".meta/Cargo-example.toml");
  if (manifest) solution.set("Cargo.toml", manifest);

  const docs = ["introduction", "instructions", "instructions.append"].map((name) =>
    inside(folder, `.docs/${name}.md`),
  );
  const text = docs.filter((file) => existsSync(file) || file === docs[1]).map((file) => readText(file).trim());
  // Go keeps its cases, with what they expect, in a test file that the exercise does not list as one.
  const own = [...tree.keys()].filter((path) => !/^\.(meta|docs|approaches|articles)\//.test(path));
  const tests = new Set([...files.test, ...own.filter((path) => hasTestName(path) && !files.solution.includes(path))]);
  const named = files.solution.map((path) => `\`${path}\``).join(", ");
  return {
    prompt: [
      ...text,
      `Change ${named} to do this. Keep the names of the functions and classes there, and use only the standard library.`,
    ].join("\n\n"),
    settings: {
      ...language.settings(basename(folder)),
      timeoutS: 180,
      feedback: "full",
      write: [...new Set([...files.solution, ...solution.keys()])],
    },
    workspace: new Map(own.filter((path) => !tests.has(path)).map((path) => [path, entryAt(path)])),
    hidden: new Map([...tests].map((path) => [path, enabled(path)])),
    solution,
  };
}
