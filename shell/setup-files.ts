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
  const add = (folder: string, name: string) => {
    const bare = posix.join(folder, name.replace(/^<rootDir>\/?/, ""));
    const module = posix.join(folder, name.replaceAll(".", "/"));
    const candidates = [...ENDINGS.map((ending) => bare + ending), `${module}.py`];
    for (const path of candidates.filter((each) => paths.has(each) && !found.has(each))) {
      found.add(path);
      if (/config|preset|\.json$/.test(path)) pending.push(path);
    }
  };
  const search = (folder: string, text: string) => {
    for (const [, value = ""] of text.matchAll(SETTING))
      for (const [, name = ""] of value.matchAll(/["'`]([^"'`\n]+)["'`]/g)) add(folder, name);
    for (const [, name = ""] of text.matchAll(FLAG)) add(folder, name);
  };
  for (const command of commands) search(".", command);
  for (const path of pending) {
    const text = read(path) ?? "";
    search(posix.dirname(path), path.endsWith("package.json") ? testSettingsIn(text) : text);
    if (/\.ya?ml$/.test(path)) for (const [, name = ""] of text.matchAll(YAML_VALUE)) add(posix.dirname(path), name);
  }
  return found;
}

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
  "setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|testEnvironment|environment|testRunner|runner|testSequencer|reporters?|resolver|snapshotResolver|snapshotSerializers|testResultsProcessor|transform|preset|require|file|import|pytest_plugins";
/** A key with its value: a list, an object, or the rest of the line. */
const SETTING = new RegExp(
  `\\b(?:${KEYS})["']?\\s*[:=]\\s*(\\[[^\\]]{0,4000}\\]|\\{[^}]{0,4000}\\}|\\([^)]{0,4000}\\)|[^\\n,]{0,500})`,
  "g",
);
const FLAG = new RegExp(`(?<![\\w-])(?:--(?:${KEYS}|config)|-p)["']?[=, ]+["']?([\\w<>./-]+)`, "g");
const YAML_VALUE = /^(?:require:|file:)?[ \t]*(?:- )?["']?([\w./-]*(?:setup|hooks?|fixtures?|helpers?)[\w./-]*)/gim;
