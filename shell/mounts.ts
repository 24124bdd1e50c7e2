import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Caches, cachePreparer } from "./caches/caches.js";
import { dependencyMounts, overlayMount } from "./dependencies.js";
import { nonFolderIn } from "./folder.js";
import { fitsIn, HOST_NODE, rootMounts } from "./root.js";
import type { Command, Visibility } from "./sandbox.js";
import type { SandboxDirs } from "./sandbox-dirs.js";
import { ETC_COPY, linkToCopy, systemLinks } from "./system-links.js";
import {
  interpreterFolders,
  isWithin,
  pythonFolders,
  realPaths,
  systemFolders,
  toolchainFolders,
} from "./toolchains.js";

export const HOME = "/run/home";

interface Mounts {
  /** Bubblewrap's flags. Their order matters, as a later mount covers an earlier one. */
  readonly flags: string[];
  /** The tmpfs mounts that hide folders. What is written to them counts as memory. */
  readonly covers: string[];
  /** They tell toolchains where their caches are. */
  readonly cacheVariables: Caches["variables"];
}

/**
 * Makes a function that plans a command's mounts under bubblewrap. `files` are extra files to show at their own paths.
 */
export function mountPlanner(
  { mounts, hidden }: Visibility,
  path: readonly string[],
  hasOverlays: () => Promise<boolean>,
): (dirs: SandboxDirs, command: Command, files: readonly string[]) => Promise<Mounts> {
  const tools = toolchainFolders(path);
  const system = systemFolders();
  const shown = [...system, ...tools, ...mounts];
  const secret = realPaths(hidden);
  const usual = viewOf(shown, secret);
  let links: Map<string, string> | undefined;
  const prepareCaches = cachePreparer();

  const thisSystem = (dirs: SandboxDirs, { python }: Command): View => {
    const interpreters = [
      ...toolchainFolders(dirs.dependencies.flatMap(({ source }) => interpreterFolders(source))),
      ...pythonFolders(python),
    ].filter((folder) => !shown.includes(folder));
    return interpreters.length > 0 ? viewOf([...shown, ...interpreters], secret) : usual;
  };

  // With a task's own root file system, this machine's tools are mounted only for an agent's program, which has a
  // gateway.
  const ownSystem = (root: string, { gateway }: Command, overlays: boolean): View =>
    viewOf(
      [...mounts, ...(gateway ? tools : [])].filter((each) => fitsIn(root, each, overlays)),
      secret,
    );

  /** The flags for a view of this machine's system, with links in place of the mounts that hold no other. */
  const withLinks = (view: View, etc: string): string[] => {
    const isLeaf = (path: string) => !view.some((other) => other.path !== path && isWithin(path, other.path));
    const flags = view.flatMap((mount) => {
      const link = !mount.isCover && isLeaf(mount.path) && links?.get(mount.path);
      return link ? ["--symlink", link, mount.path] : flagsOf(mount);
    });
    return ["--ro-bind", etc, ETC_COPY, ...flags];
  };

  return async (dirs, command, files) => {
    const { root, gateway, network = false } = command;
    const overlays = await hasOverlays();
    const protection = overlays ? "overlay" : "read-only";
    const caches = await prepareCaches({
      dirs,
      home: HOME,
      protection,
      hasNetwork: network,
      hasOwnSystem: Boolean(root),
    });
    const view = root ? ownSystem(root, command, overlays) : thisSystem(dirs, command);
    // It is in the scratch folder, and so is made once for all the sandboxes there.
    const etc = join(dirs.dir, "../etc");
    if (mkdirSync(etc, { recursive: true }) || !links) {
      for (const [name, text] of Object.entries(USERS_FILES)) writeFileSync(join(etc, name), text);
      links = systemLinks(system, etc);
    }
    for (const target of [...view.map((mount) => mount.path), ...caches.shown, dirs.mountPoint]) {
      const inTheWay = target.startsWith("/tmp/") && nonFolderIn(dirs.tmp, target.slice("/tmp/".length));
      if (inTheWay) rmSync(inTheWay);
    }
    return {
      flags: [
        ...["--proc", "/proc", "--dev", "/dev", "--bind", dirs.tmp, "/tmp", "--bind", dirs.home, HOME],
        ...(root ? [...rootMounts(root, overlays), ...view.flatMap(flagsOf)] : withLinks(view, etc)),
        ...(root && gateway ? ["--ro-bind", process.execPath, HOST_NODE] : []),
        ...caches.shown.flatMap((folder) => ["--ro-bind", folder, folder]),
        ...(root && !gateway
          ? ["--uid", "0", "--gid", "0"]
          : identity(etc, root !== undefined || view.some(isUsersFile))),
        ...files.flatMap((file) => ["--ro-bind", file, file]),
        ...homeMounts(dirs, command, caches, overlays),
        ...["--bind", dirs.workspace, dirs.mountPoint],
        ...dependencyMounts(dirs, overlays),
      ],
      covers: view.filter(({ isCover }) => isCover).map((mount) => mount.path),
      cacheVariables: caches.variables,
    };
  };
}

/** Paths of this machine in the order of mounting. Each is shown read-only, or else covered by an empty tmpfs. */
type View = readonly { readonly path: string; readonly isCover: boolean }[];

const flagsOf = ({ path, isCover }: View[number]): string[] =>
  isCover ? ["--tmpfs", path] : ["--ro-bind", path, path];

/**
 * The mounts that show `shown` and hide `secret`. They go from the shallowest path to the deepest, so that each cover
 * hides only what it should.
 */
function viewOf(shown: readonly string[], secret: readonly string[]): View {
  const visible = [...new Set(shown)].filter((path) => !secret.some((folder) => isWithin(folder, realpathSync(path))));
  const personal = [homedir(), process.cwd(), tmpdir()].filter(
    (folder) => existsSync(folder) && !isWithin(folder, "/usr/local"),
  );
  const covers = visible.flatMap((path) => {
    const real = realpathSync(path);
    const inside = [...secret, ...personal].filter((folder) => folder !== real && isWithin(real, folder));
    return inside.map((folder) => join(path, folder.slice(real.length)));
  });
  const above = (path: string) =>
    [...visible, ...covers]
      .filter((other) => other !== path && isWithin(other, path))
      .sort(byLength)
      .at(-1);
  const needed = visible.filter((path) => above(path) === undefined || covers.includes(above(path) ?? ""));
  return [...new Set([...needed, ...covers])].sort(byLength).map((path) => ({ path, isCover: !needed.includes(path) }));
}

const byLength = (a: string, b: string): number => a.length - b.length;

const UID = process.getuid?.() || 1000;
const GID = process.getgid?.() || 1000;
const USERS_FILES = {
  passwd: `root:x:0:0::/root:/bin/sh\nagent:x:${UID}:${GID}::${HOME}:/bin/sh\n`,
  group: `root:x:0:\nagent:x:${GID}:\n`,
};

const isUsersFile = ({ path }: View[number]): boolean => /^\/etc(\/passwd|\/group)?$/.test(path);

/**
 * Runs the command as a named user other than root. PostgreSQL and Claude Code refuse root, and many programs need a
 * user name. Files that are mounted already must be covered, as no link can take their place.
 */
function identity(etc: string, mustCover: boolean): string[] {
  const files = Object.keys(USERS_FILES).flatMap((name) =>
    mustCover
      ? ["--ro-bind", join(etc, name), `/etc/${name}`]
      : ["--symlink", linkToCopy(`/etc/${name}`), `/etc/${name}`],
  );
  return ["--uid", `${UID}`, "--gid", `${GID}`, ...files];
}

function homeMounts(dirs: SandboxDirs, { login }: Command, { inHome }: Caches, overlays: boolean): string[] {
  const caches = inHome
    .filter(({ path }) => !nonFolderIn(dirs.home, path))
    .flatMap(({ source, path, takesWrites }) =>
      takesWrites && overlays
        ? overlayMount(dirs, path, source, join(HOME, path))
        : ["--ro-bind", source, join(HOME, path)],
    );
  const hasLogin = login && !nonFolderIn(dirs.home, dirname(login.path));
  return [...caches, ...(hasLogin ? ["--bind", login.source, join(HOME, login.path)] : [])];
}
