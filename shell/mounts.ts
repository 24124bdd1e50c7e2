import { existsSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type Caches, cachePreparer } from "./caches/caches.js";
import { dependencyMounts, overlayMount } from "./dependencies.js";
import { nonFolderIn } from "./folder.js";
import { fitsIn, HOST_NODE, rootMounts } from "./root.js";
import type { Command, Visibility } from "./sandbox.js";
import type { SandboxDirs } from "./sandbox-dirs.js";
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
  const shown = [...systemFolders(), ...tools, ...mounts];
  const secret = realPaths(hidden);
  const usual = viewOf(shown, secret);
  const prepareCaches = cachePreparer();

  const thisSystem = (dirs: SandboxDirs, { python }: Command): string[] => {
    const interpreters = [
      ...toolchainFolders(dirs.dependencies.flatMap(({ source }) => interpreterFolders(source))),
      ...pythonFolders(python),
    ].filter((folder) => !shown.includes(folder));
    return interpreters.length > 0 ? viewOf([...shown, ...interpreters], secret) : usual;
  };

  // With a task's own root file system, this machine's tools are mounted only for an agent's program, which has a
  // gateway.
  const ownSystem = (root: string, { gateway }: Command, overlays: boolean): string[] => {
    const shared = [...mounts, ...(gateway ? tools : [])].filter((each) => fitsIn(root, each, overlays));
    return [
      ...rootMounts(root, overlays),
      ...viewOf(shared, secret),
      ...(gateway ? ["--ro-bind", process.execPath, HOST_NODE] : []),
    ];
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
    const system = [
      ...(root ? ownSystem(root, command, overlays) : thisSystem(dirs, command)),
      ...caches.shown.flatMap((folder) => ["--ro-bind", folder, folder]),
    ];
    for (const target of [...system, dirs.mountPoint]) {
      const inTheWay = target.startsWith("/tmp/") && nonFolderIn(dirs.tmp, target.slice("/tmp/".length));
      if (inTheWay) rmSync(inTheWay);
    }
    return {
      flags: [
        ...["--proc", "/proc", "--dev", "/dev", "--bind", dirs.tmp, "/tmp", "--bind", dirs.home, HOME],
        ...system,
        ...(root && !gateway ? ["--uid", "0", "--gid", "0"] : identity(dirs)),
        ...files.flatMap((file) => ["--ro-bind", file, file]),
        ...homeMounts(dirs, command, caches, overlays),
        ...["--bind", dirs.workspace, dirs.mountPoint],
        ...dependencyMounts(dirs, overlays),
      ],
      covers: system.filter((_, index) => system[index - 1] === "--tmpfs"),
      cacheVariables: caches.variables,
    };
  };
}

/**
 * The flags that show `shown` and hide `secret`. Mounts go from the shallowest path to the deepest, so that each tmpfs
 * hides only what it should.
 */
function viewOf(shown: readonly string[], secret: readonly string[]): string[] {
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
  return [...new Set([...needed, ...covers])]
    .sort(byLength)
    .flatMap((path) => (needed.includes(path) ? ["--ro-bind", path, path] : ["--tmpfs", path]));
}

const byLength = (a: string, b: string): number => a.length - b.length;

/**
 * Runs the command as a named user other than root. PostgreSQL and Claude Code refuse root, and many programs need a
 * user name.
 */
function identity(dirs: SandboxDirs): string[] {
  const uid = process.getuid?.() || 1000;
  const gid = process.getgid?.() || 1000;
  // These are in the scratch folder, and so are written once for all sandboxes.
  const passwd = join(dirs.dir, "../passwd");
  const group = join(dirs.dir, "../group");
  if (!existsSync(group)) {
    writeFileSync(passwd, `root:x:0:0::/root:/bin/sh\nagent:x:${uid}:${gid}::${HOME}:/bin/sh\n`);
    writeFileSync(group, `root:x:0:\nagent:x:${gid}:\n`);
  }
  return ["--uid", `${uid}`, "--gid", `${gid}`, "--ro-bind", passwd, "/etc/passwd", "--ro-bind", group, "/etc/group"];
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
