import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { MAX_FILE_BYTES } from "../../shell/checkout.js";
import { matcher } from "../../shell/guard.js";
import type { Dependency } from "../../shell/sandbox-dirs.js";
import { foldersOf, isTreePath } from "../../shell/tree.js";
import { isFolder, listFolder } from "../input/files.js";
import { gitPaths } from "./git.js";

interface WorkingTree {
  /** What the agent gets. */
  readonly paths: string[];
  readonly dependencies: Dependency[];
  /** Files that git would show and that look like secrets. */
  readonly withheld: string[];
  /** What git ignores, apart from dependencies. A folder's path ends in a slash. */
  readonly ignored: string[];
}

/**
 * A repository as it stands, uncommitted changes included. What git ignores stays out of sight, except for
 * dependency folders and what `include` names. A file that holds one of `keys` stays out whatever is said.
 */
export async function listWorkingTree(
  root: string,
  include: readonly string[],
  keys: readonly string[],
): Promise<WorkingTree> {
  const { tracked, untracked, ignored } = await listRepository(root);
  const included = matcher(include);
  const dependencies = ignored
    .map((path) => path.replace(/\/$/, ""))
    .filter((path) => isDependencyFolder(join(root, path)))
    .map((path) => ({ path, source: realpathSync(join(root, path)) }));
  const installed = ignored.filter((path) => INSTALLED_FILES.test(path));
  const extra = (include.length === 0 ? [] : ignored)
    .filter(
      (path) =>
        !dependencies.some((dependency) => path.replace(/\/$/, "") === dependency.path) &&
        !existsSync(join(root, path, "spine.jsonl")),
    )
    .flatMap((path) => (path.endsWith("/") ? listFolder(join(root, path)).map((inner) => path + inner) : path))
    .filter(included);

  const folders = new Map<string, boolean>();
  const isRealFolder = (path: string) => {
    if (!folders.has(path))
      folders.set(path, lstatSync(join(root, path), { throwIfNoEntry: false })?.isDirectory() ?? false);
    return folders.get(path);
  };
  // The index may still list files under a folder that has since become a link or a file.
  const present = [...new Set([...tracked, ...untracked, ...installed, ...extra])].filter(
    (path) => isTreePath(path) && foldersOf(path).every(isRealFolder),
  );
  const isUntracked = new Set(untracked);
  const looksSecret = (path: string) => isSecretName(path) || (isUntracked.has(path) && isSecretUnlessTracked(path));
  const withheld = new Set(
    present.filter((path) => (looksSecret(path) && !included(path)) || holdsAny(join(root, path), keys)),
  );
  const dependencyPaths = new Set([...dependencies.map(({ path }) => path), ...installed]);
  return {
    paths: present.filter((path) => !withheld.has(path)),
    dependencies,
    withheld: [...withheld],
    ignored: ignored.filter((path) => !dependencyPaths.has(path.replace(/\/$/, ""))),
  };
}

export const isSecretName = (path: string): boolean => SECRET.test(basename(path));

const isSecretUnlessTracked = (path: string): boolean =>
  SECRET_UNLESS_TRACKED.test(basename(path)) && !EXAMPLE.test(basename(path));

export const isDependencyFolder = (path: string): boolean =>
  isFolder(path) &&
  (DEPENDENCY_FOLDERS.has(basename(path)) || YARN_FOLDER.test(path) || existsSync(join(path, "pyvenv.cfg")));

const DEPENDENCY_FOLDERS = new Set(["node_modules", ".venv", "venv", "vendor", "bower_components", "__pypackages__"]);
const YARN_FOLDER = /\/\.yarn(\/(cache|unplugged))?$/;
/** They say which dependencies are installed, and some projects have git ignore them. */
const INSTALLED_FILES = /(^|\/)(Cargo\.lock|\.pnp\.(cjs|loader\.mjs|data\.json))$/;
const SECRET = /^(\.env|\.envrc|\.env(\..+)?\.local|\.netrc|\.git-credentials)$/;
const SECRET_UNLESS_TRACKED =
  /^(\.env\..+|.+\.env|.+\.(pem|key|p12|pfx|tfvars)|id_(rsa|ecdsa|ed25519)|\.npmrc|\.pypirc|(credentials|secrets?)\.(json|ya?ml|toml))$/;
const EXAMPLE = /example|sample|template/i;

type Listing = Record<"tracked" | "untracked" | "ignored", string[]>;

async function listRepository(root: string): Promise<Listing> {
  const list = (...flags: string[]) => gitPaths(root, ["ls-files", "-z", ...flags]);
  const [staged, untracked, ignored] = await Promise.all([
    list("--stage"),
    list("--others", "--exclude-standard"),
    list("--others", "--ignored", "--exclude-standard", "--directory"),
  ]);
  const pathOf = (line: string) => line.slice(line.indexOf("\t") + 1);
  const listing: Listing = { tracked: staged.map(pathOf), untracked, ignored };
  // Submodules, and repositories that merely lie inside this one, are listed as a single path.
  const inner = [
    ...staged.filter((line) => line.startsWith("160000")).map((line) => `${pathOf(line)}/`),
    ...untracked.filter((path) => path.endsWith("/")),
  ];
  for (const folder of inner.filter((path) => existsSync(join(root, path, ".git")))) {
    const nested = await listRepository(join(root, folder));
    for (const part of ["tracked", "untracked", "ignored"] as const)
      listing[part] = listing[part].concat(nested[part].map((path) => folder + path));
  }
  return listing;
}

function holdsAny(file: string, keys: readonly string[]): boolean {
  const stat = keys.length > 0 ? lstatSync(file, { throwIfNoEntry: false }) : undefined;
  if (!stat?.isFile() || stat.size > MAX_FILE_BYTES) return false;
  const content = readFileSync(file);
  return keys.some((key) => content.includes(key));
}
