import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { hasTestName } from "../../../shell/guard.js";
import { quoted } from "../../../shell/quoted.js";
import { asPattern } from "../../../shell/relocate.js";
import { foldersOf } from "../../../shell/tree.js";
import { stringsIn } from "../../input/json.js";
import type { Commands, ProjectFiles } from "./project-files.js";

const Names = z.record(z.string(), z.string()).catch({});
const Globs = z.array(z.string());

const Manifest = z.object({
  name: z.string().catch(""),
  scripts: Names,
  dependencies: Names,
  devDependencies: Names,
  optionalDependencies: Names,
  packageManager: z.string().catch(""),
  workspaces: z.union([Globs, z.object({ packages: Globs }).transform(({ packages }) => packages)]).catch([]),
  main: z.unknown().optional(),
  bin: z.unknown().optional(),
  exports: z.unknown().optional(),
});
type Package = z.infer<typeof Manifest> & { readonly folder: string };

interface PackageManager {
  readonly program: string;
  readonly install: string;
  /** Runs a script in all the packages of a workspace that have it, where the manager can. */
  inAll?(script: string): string;
  inThese(script: string, packages: readonly Package[]): string;
}

export function nodeCommands(files: ProjectFiles): Commands {
  const root = packageIn(files, ".");
  if (!root) return {};
  const manager = managerOf(files, root);
  const members = membersOf(files, root);
  const all = [root, ...members];
  const setup =
    members.length > 0 || dependenciesOf(root).length > 0 || manager.program !== "npm" ? manager.install : undefined;
  const tested = members.filter(hasTests);
  if (!hasTests(root) && tested.length === 0) return { setup };

  const test = hasTests(root) ? `${manager.program} test` : inEach(manager, "test", members, tested);
  const isBuilt = (hasTests(root) ? [root] : tested).every(buildsBeforeTests);
  if (isBuilt || !all.some((each) => testsNeedBuildOf(each, members, files))) return { judge: test, setup };
  const buildable = inOrder(members).filter(({ scripts }) => scripts.build);
  const build = root.scripts.build ? `${manager.program} run build` : manager.inThese("build", buildable);
  return { judge: `${build} && ${test}`, setup };
}

export const testScriptIn = (files: ProjectFiles): string | undefined => packageIn(files, ".")?.scripts.test;

/** The packages are named only where some that have the script must be left out. */
function inEach(manager: PackageManager, script: string, members: Package[], chosen: Package[]): string {
  const areAll = members.filter(({ scripts }) => scripts[script]).length === chosen.length;
  return (areAll && manager.inAll?.(script)) || manager.inThese(script, chosen);
}

function packageIn(files: ProjectFiles, folder: string): Package | undefined {
  try {
    return { ...Manifest.parse(JSON.parse(files.text(posix.join(folder, "package.json")).trim())), folder };
  } catch {
    return undefined;
  }
}

function managerOf(files: ProjectFiles, { packageManager }: Package): PackageManager {
  const uses = (name: string, ...signs: string[]) =>
    packageManager ? packageManager.startsWith(`${name}@`) : signs.some((sign) => files.has(sign));
  if (uses("pnpm", "pnpm-lock.yaml", "pnpm-workspace.yaml")) {
    return {
      program: "pnpm",
      install: files.has("pnpm-lock.yaml") ? "pnpm install --frozen-lockfile" : "pnpm install",
      inAll: (script) => `${PNPM_IN_TURN} --no-bail run ${script}`,
      inThese: (script, packages) => `${PNPM_IN_TURN} ${each("--filter", packages)} run ${script}`,
    };
  }
  if (uses("yarn", "yarn.lock")) {
    const isClassic = !files.has(".yarnrc.yml") && !/^yarn@(?!1\.)/.test(packageManager);
    const frozen = isClassic ? " --frozen-lockfile" : " --immutable";
    return {
      program: "yarn",
      install: `yarn install${files.has("yarn.lock") ? frozen : ""}`,
      inThese: (script, packages) =>
        packages.map(({ name }) => `yarn workspace ${word(name)} run ${script}`).join(" && "),
    };
  }
  return {
    program: "npm",
    install: files.has("package-lock.json") ? "npm ci" : "npm install",
    inAll: (script) => `npm run ${script} --workspaces --if-present`,
    inThese: (script, packages) => `npm run ${script} ${each("--workspace", packages)}`,
  };
}

/** When it runs several packages at once, pnpm puts a prefix on each line, and no report can be read. */
const PNPM_IN_TURN = "pnpm --recursive --workspace-concurrency=1";

const word = (text: string): string => (/^[\w@./-]+$/.test(text) ? text : quoted(text));

const each = (flag: string, packages: readonly Package[]): string =>
  packages.map(({ folder }) => `${flag} ${word(`./${folder}`)}`).join(" ");

/** The packages of a workspace, without its root. */
function membersOf(files: ProjectFiles, root: Package): Package[] {
  const listed = /^packages:(.*(?:\n(?:[\s#-].*)?)*)/m.exec(
    files.text("pnpm-workspace.yaml").replaceAll("\r", ""),
  )?.[1];
  const globs = listed?.replaceAll(/#.*|^\s*- /gm, "").match(/(\{[^}]*\}|[^\s"',[\]])+/g) ?? root.workspaces;
  const bare = globs.map((glob) => glob.replace(/^(!?)\.\//, "$1").replace(/\/$/, "")).filter(Boolean);
  const wanted = bare.filter((glob) => !glob.startsWith("!"));
  if (wanted.length === 0) return [];
  const ignore = bare.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isMember = picomatch(wanted, { ignore });
  return files.paths
    .filter((path) => path.endsWith("/package.json") && isMember(posix.dirname(path)))
    .flatMap((path) => packageIn(files, posix.dirname(path)) ?? []);
}

/** `npm init` writes a test script that only fails. */
const hasTests = ({ scripts: { test } }: Package): boolean =>
  test !== undefined && !test.startsWith('echo "Error: no test');

const buildsBeforeTests = ({ scripts }: Package): boolean => /\bbuild\b/.test(`${scripts.pretest} ${scripts.test}`);

const dependenciesOf = ({ dependencies, devDependencies, optionalDependencies }: Package): string[] =>
  Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies });

/** Each package after those that it depends on. */
function inOrder(packages: readonly Package[]): Package[] {
  const seen = new Set<Package>();
  const ordered: Package[] = [];
  const visit = (one: Package) => {
    if (seen.has(one)) return;
    seen.add(one);
    for (const other of packages) if (dependenciesOf(one).includes(other.name)) visit(other);
    ordered.push(one);
  };
  packages.forEach(visit);
  return ordered;
}

/**
 * The judge gets no folder that git ignores, such as dist/, and an old build would not hold the agent's change. So it
 * must build a package whose entry points lie in one, if another package uses it or its own tests name that folder.
 */
function testsNeedBuildOf(one: Package, members: readonly Package[], files: ProjectFiles): boolean {
  if (!one.scripts.build) return false;
  const outputs = stringsIn([one.main, one.bin, one.exports])
    .flatMap((entry) => foldersOf(posix.normalize(entry)).slice(0, 1))
    .filter((name) => name !== ".." && files.ignores(`${posix.join(one.folder, name)}/`));
  if (outputs.length === 0) return false;
  if (members.some((other) => dependenciesOf(other).includes(one.name))) return true;
  const namesOutput = new RegExp(`(["'\`]|\\./)(${[...new Set(outputs)].map(asPattern).join("|")})[/"'\`]`);
  const isOwn = (path: string) => one.folder === "." || path.startsWith(`${one.folder}/`);
  return files.paths
    .filter((path) => isOwn(path) && hasTestName(path) && /\.[cm]?[jt]sx?$/.test(path))
    .some((path) => namesOutput.test(files.text(path)));
}
