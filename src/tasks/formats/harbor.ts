import { existsSync, readdirSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import { parse, TomlError } from "smol-toml";
import { parse as parseYaml } from "yaml";
import * as z from "zod";
import { walk } from "../../../shell/folder.js";
import { EMPTY, type Entry, foldersOf, overlay, type Store, type Tree, textOf } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { inside, isFolder, listFolder, readTree } from "../../input/files.js";
import { check } from "../../input/json.js";
import { readText } from "../../input/text.js";
import { outputTail } from "../../record/words.js";
import { Seconds, type TaskSettings } from "../task.js";
import { layoutOf } from "./dockerfile.js";
import { type Format, goldOf, type ImportContext, type Made } from "./format.js";
import { buildRoot, fromTask } from "./harbor-root.js";
import { AS_BUILT, JUDGE, STAGING_FOLDER, solved, staged } from "./harbor-scripts.js";
import { folderIn, NO_ROOT, rootFor } from "./system.js";

const Timed = z.object({ timeout_sec: Seconds.default(600) }).prefault({});
const TaskToml = z.object({
  metadata: z
    .object({
      category: z.string().optional(),
      difficulty: z.string().optional(),
      tags: z.array(z.string()).optional(),
    })
    .default({}),
  verifier: Timed,
  agent: Timed,
  environment: z.object({ workdir: z.string().optional(), docker_image: z.string().optional() }).default({}),
  steps: z.array(z.unknown()).optional(),
});
type TaskToml = z.infer<typeof TaskToml>;

export const harbor: Format = {
  flags: ["root", "python", "build"],
  *read(source, importContext) {
    const all = listFolder(source)
      .filter((path) => posix.basename(path) === "task.toml")
      .map((path) => resolve(source, path, ".."));
    const known = new Set(all);
    const folders = all.filter((folder) => !foldersOf(folder).some((above) => known.has(above)));
    if (folders.length === 0)
      throw new InputError(`${source}: it holds no Harbor task. That is a folder with a task.toml.`);
    for (const folder of folders) {
      const where = join(folder, "task.toml");
      const toml = readToml(where);
      const tags = [toml.metadata.category, toml.metadata.difficulty, toml.metadata.tags].flatMap((tag) => tag || []);
      yield {
        where,
        id: basename(folder),
        prefix: "task",
        tags,
        make: (store) => harborTask(folder, toml, importContext, store),
      };
    }
  },
};

function readToml(file: string): TaskToml {
  try {
    const checked = check(TaskToml, parse(readText(file)));
    if (checked.ok) return checked.value;
    throw new InputError(`${file}: ${checked.error}`);
  } catch (error) {
    throw error instanceof TomlError
      ? new InputError(`${file}, line ${error.line}: ${error.message.split("\n")[0]}.`)
      : error;
  }
}

async function harborTask(folder: string, toml: TaskToml, importContext: ImportContext, store: Store): Promise<Made> {
  const part = (name: string) => (isFolder(join(folder, name)) ? readTree(inside(folder, name), store) : EMPTY);
  const given = rootFor(basename(folder), importContext);
  const context = part("environment");
  const tests = part("tests");
  if (given === null) return NO_ROOT;
  if (toml.steps) return { skipped: "it has several steps" };
  if (servicesIn(folder).some((name) => name !== "main")) return { skipped: "it needs several containers" };
  if (!tests.has("test.sh"))
    throw new InputError(`${join(folder, "tests/test.sh")}: expected a file, but there is none.`);

  const dockerfile = inside(folder, "environment/Dockerfile");
  const layout = layoutOf(
    existsSync(dockerfile) ? readText(dockerfile) : "",
    context,
    textOf(context.get(".dockerignore"), store),
  );
  const workdir = posix.resolve("/", toml.environment.workdir ?? layout.workdir ?? "/app");
  if (workdir === "/") return { skipped: "it works in /, and only the changes in one folder below it are judged" };
  const { build } = importContext.flags;
  let root = given;
  if (build) {
    const testScript = textOf(tests.get("test.sh"), store) ?? "";
    const recipe = { ...layout, folder, base: given, image: toml.environment.docker_image, workdir, testScript };
    const result = await buildRoot(recipe, importContext, store);
    if ("failure" in result)
      return { skipped: `${basename(folder)} could not be built: ${outputTail(result.failure)}` };
    root = result.root;
  }
  const copied = [...layout.files].filter(([path]) => path.startsWith(`${workdir}/`));
  if (!root && copied.length < layout.files.size)
    return { skipped: "it has files outside its working folder, which only a root can hold. Use --build" };
  if (!root && layout.needsBuild)
    importContext.note("its image was not built, so it runs on this machine's system. --build gives it its own");
  if (root && !workdir.startsWith("/tmp/") && [...layout.files.keys()].some((path) => path.startsWith("/tmp/")))
    importContext.note("its Dockerfile copies files to /tmp, which is empty in every run");
  const built = root && folderIn(root, workdir);
  const workspace = built
    ? withEmptyFolders(built, store)
    : overlay(EMPTY, new Map(copied.map(([path, entry]) => [path.slice(workdir.length + 1), entry])));
  const { PATH, ...portable } = layout.env;
  const env = root ? layout.env : portable;
  const settings: TaskSettings = {
    judge: build ? `${AS_BUILT}; ${JUDGE}` : JUDGE,
    rule: "reward",
    timeoutS: toml.verifier.timeout_sec,
    workdir,
    // The agent may change anything but the hidden tests' folder, as the task is often to edit a file such as a
    // Makefile.
    allow: [`@(!(${STAGING_FOLDER}))`],
    ...(root && { root }),
    ...(importContext.flags.python && { python: importContext.flags.python }),
    ...(Object.keys(env).length > 0 && { env }),
  };
  const scripts = part("solution");
  const solution = scripts.has("solve.sh")
    ? await solved(workspace, scripts, settings, toml.agent.timeout_sec, importContext, store)
    : undefined;
  if (!solution) importContext.note("it has no reference, as it has no solve.sh");
  else if ("failure" in solution)
    importContext.note(`${basename(folder)} has no reference, as its solve.sh failed: ${solution.failure}`);
  else if (solution.size === 0)
    importContext.note("it has no reference, as its solve.sh changes nothing in its folder");
  return {
    prompt: readText(inside(folder, "instruction.md")).trim(),
    settings: build && root ? { ...settings, root: fromTask(root) } : settings,
    workspace,
    hidden: overlay(staged(tests), goldOf(store, {})),
    solution: !solution || "failure" in solution ? EMPTY : solution,
  };
}

/** A workspace holds only files, so each empty folder gets one. */
function withEmptyFolders(folder: string, store: Store): Tree {
  const marks = new Map<string, Entry>();
  walk(
    folder,
    () => {},
    (path) => {
      if (readdirSync(join(folder, path)).length === 0) marks.set(`${path}/.keep`, { file: store.put("") });
      return true;
    },
  );
  return overlay(readTree(folder, store), marks);
}

const Compose = z.object({ services: z.record(z.string(), z.unknown()).nullish() }).nullable();

/** Harbor itself adds the service "main", which a task's compose file may only adjust. */
function servicesIn(folder: string): string[] {
  const file = join(folder, "environment/docker-compose.yaml");
  if (!existsSync(file)) return [];
  try {
    return Object.keys(Compose.parse(parseYaml(readText(file)))?.services ?? {});
  } catch (error) {
    throw new InputError(`${file}: expected a compose file. ${(error as Error).message.split("\n")[0]}`);
  }
}
