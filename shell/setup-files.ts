import { posix } from "node:path";

/**
 * The files that a test runner's configuration has it load before the tests. A configuration may be code, so it is
 * searched as text: each quoted word under a known key counts, if it names a file of the tree.
 */
export function setupFilesIn(
  paths: ReadonlySet<string> | ReadonlyMap<string, unknown>,
  read: (path: string) => string | undefined,
  commands: readonly string[],
): Set<string> {
  const found = new Set<string>();
  const pending = [...paths.keys()].filter((path) => CONFIGURATION.test(path));
  const addExisting = (candidates: readonly string[]) => {
    for (const path of candidates.filter((each) => paths.has(each) && !found.has(each))) {
      found.add(path);
      if (/config|preset|\.json$/.test(path)) pending.push(path);
    }
  };
  const addFile = (folder: string, name: string) =>
    addExisting(ENDINGS.map((ending) => posix.join(folder, name.replace(/^<rootDir>\/?/, "")) + ending));
  const addModule = (folder: string, name: string) =>
    addExisting([`${posix.join(folder, name.replaceAll(".", "/"))}.py`]);
  const searchPython = (folder: string, text: string) => {
    for (const name of quotedIn(text, PYTEST_SETTING)) addModule(folder, name);
    for (const [, name = ""] of text.matchAll(PYTEST_FLAG)) addModule(folder, name);
  };
  const search = (folder: string, text: string) => {
    for (const name of quotedIn(text, SETTING)) addFile(folder, name);
    for (const [, name = ""] of text.matchAll(FLAG)) addFile(folder, name);
    searchPython(folder, text);
  };
  for (const command of commands) search(".", command);
  for (const path of pending) {
    const text = read(path) ?? "";
    const folder = posix.dirname(path);
    // Other keys of Python's files, such as the "file" of a readme, are not about tests.
    if (/\.(py|ini|toml|cfg)$/.test(path)) searchPython(folder, text);
    else search(folder, path.endsWith("package.json") ? testSettingsIn(text) : text);
    if (/\.ya?ml$/.test(path)) for (const [, name = ""] of text.matchAll(YAML_VALUE)) addFile(folder, name);
  }
  return found;
}

/** The quoted words in the value of each match of a setting. */
const quotedIn = (text: string, setting: RegExp): string[] =>
  [...text.matchAll(setting)].flatMap(([, value = ""]) =>
    [...value.matchAll(/["'`]([^"'`\n]+)["'`]/g)].map(([, word = ""]) => word),
  );

/** Other keys of a package.json, such as "require" under "exports", name the package's own source. */
function testSettingsIn(manifest: string): string {
  try {
    const { jest, mocha, ava, scripts } = JSON.parse(manifest.trimStart());
    const tests = Object.entries(scripts ?? {}).filter(([name]) => /^(pre)?test/.test(name));
    return JSON.stringify({ jest, mocha, ava, tests });
  } catch {
    return ""; // The package manager will say so itself.
  }
}

const CONFIGURATION =
  /(^|\/)(package\.json|(jest|vitest|vite|ava)\.(config|workspace)\.[\w.]+|\.mocharc\.\w+|conftest\.py|\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$/;
const ENDINGS = ["", ".js", ".cjs", ".mjs", ".ts", ".mts", ".tsx", ".jsx", "/index.js", "/index.ts"];

const KEYS =
  "setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|testEnvironment|environment|testRunner|runner|testSequencer|reporters?|resolver|snapshotResolver|snapshotSerializers|testResultsProcessor|transform|preset|require|file|import";
/** A key with its value: a list, an object, or the rest of the line. */
const settingOf = (keys: string) =>
  new RegExp(
    `\\b(?:${keys})["']?\\s*[:=]\\s*(\\[[^\\]]{0,4000}\\]|\\{[^}]{0,4000}\\}|\\([^)]{0,4000}\\)|[^\\n,]{0,500})`,
    "g",
  );
const SETTING = settingOf(KEYS);
const PYTEST_SETTING = settingOf("pytest_plugins");
const FLAG = new RegExp(`(?<![\\w-])--(?:${KEYS}|config)["']?[=, ]+["']?([\\w<>./-]+)`, "g");
/** It names a Python module only: for tsc or mkdir, -p names a folder of source. */
const PYTEST_FLAG = /(?<![\w-])-p["']?[=, ]+["']?([\w.]+)/g;
const YAML_VALUE = /^(?:require:|file:)?[ \t]*(?:- )?["']?([\w./-]*(?:setup|hooks?|fixtures?|helpers?)[\w./-]*)/gim;
