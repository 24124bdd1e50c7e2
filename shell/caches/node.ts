import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { nonFolderIn } from "../folder.js";
import type { SandboxDirs } from "../sandbox-dirs.js";
import { type CacheRequest, canBeShown, type SharedCache } from "./shared-cache.js";

const COREPACK = ".cache/node/corepack";
/** The folder, inside a node_modules that a task's set-up made, with the package managers that Corepack downloaded. */
const KEPT = ".corepack";
/** pnpm 10 does not hand a variable that is false on to a pnpm that its script starts, so that one needs a file. */
const PNPM_RC = ".config/pnpm/rc";
const DEFAULT_VERSIONS = "lastKnownGood.json";

/** What pnpm and Yarn need in order to run a script with no network. */
export function nodeCache(request: CacheRequest): SharedCache {
  const { checkout } = request.dirs;
  if (checkout.named("package.json").length === 0) return {};
  const isPnpm = checkout.named("pnpm-lock.yaml").length > 0;
  if (isPnpm) {
    mkdirSync(dirname(join(request.dirs.home, PNPM_RC)), { recursive: true });
    writeFileSync(join(request.dirs.home, PNPM_RC), "manage-package-manager-versions=false\n");
  }
  // Yarn's Plug'n'Play reads packages straight from its cache, by paths relative to the project.
  const isPlugAndPlay = checkout.named(".pnp.cjs").length > 0 && canBeShown(yarnCache(), request);
  return {
    shown: isPlugAndPlay ? [yarnCache()] : [],
    inHome: corepackCache(request),
    variables: isPnpm ? PNPM_SETTINGS : {},
  };
}

function yarnCache(): string {
  const { YARN_GLOBAL_FOLDER, XDG_DATA_HOME } = process.env;
  const usual = XDG_DATA_HOME ? join(XDG_DATA_HOME, "yarn/berry") : join(homedir(), ".yarn/berry");
  return join(YARN_GLOBAL_FOLDER ?? usual, "cache");
}

/**
 * Without these, pnpm downloads the exact version of itself that a project names, and reinstalls when it finds the
 * project at a new path. From version 11 on, it reads only the variables with the prefix pnpm_config, and fails an
 * install whose build scripts the project has not ruled on, as no older commit has.
 */
const PNPM_SETTINGS = {
  npm_config_manage_package_manager_versions: "false",
  pnpm_config_pm_on_fail: "ignore",
  pnpm_config_verify_deps_before_run: "false",
  pnpm_config_strict_dep_builds: "false",
};

/**
 * Shares Corepack's package managers. Each version is linked separately, so that a command with a network can add
 * another.
 */
function corepackCache({ dirs, home }: CacheRequest): NonNullable<SharedCache["inHome"]> {
  const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
  const sources = [
    ...dirs.dependencies.map(({ source }) => join(source, KEPT)).filter((kept) => isRealFolder(kept)),
    process.env.COREPACK_HOME ?? join(cache, "node/corepack"),
  ];
  const shared = sources
    .filter((source) => existsSync(source))
    .map((source, index) => ({ source, path: `${COREPACK}-lent/${index}` }));
  const linked = new Set<string>();
  for (const { source, path } of shared) {
    const defaults = join(source, DEFAULT_VERSIONS);
    if (lstatSync(defaults, { throwIfNoEntry: false })?.isFile())
      cpSync(defaults, join(dirs.home, COREPACK, DEFAULT_VERSIONS), { force: false });
    for (const version of versionsIn(source).filter((each) => !linked.has(each))) {
      linked.add(version);
      mkdirSync(dirname(join(dirs.home, COREPACK, version)), { recursive: true });
      symlinkSync(join(home, path, version), join(dirs.home, COREPACK, version));
    }
  }
  return shared;
}

/** Copies what Corepack downloaded in one sandbox into a dependency folder, where later sandboxes find it. */
export function keepPackageManagers(dirs: SandboxDirs, dependencyFolder: string): void {
  const downloads = join(dirs.home, COREPACK);
  if (nonFolderIn(dirs.home, COREPACK) || !existsSync(downloads)) return;
  if (lstatSync(join(dependencyFolder, KEPT), { throwIfNoEntry: false })) return;
  const filter = (path: string) => lstatSync(path).isFile() || isRealFolder(path);
  cpSync(downloads, join(dependencyFolder, KEPT), { recursive: true, filter });
}

const isRealFolder = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** The versions in a Corepack cache, as paths such as v1/pnpm/10.2.0. */
function versionsIn(corepack: string): string[] {
  const below = (path: string) =>
    readdirSync(join(corepack, path), { withFileTypes: true })
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(path, name));
  return below("").flatMap(below).flatMap(below);
}
