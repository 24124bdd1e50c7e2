import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { removeFolder } from "./folder.js";
import { kill, runTrusted, start } from "./process.js";
import { DEFAULT_RESOURCES } from "./resources.js";
import type { Room } from "./room.js";
import { fitsIn, LENT_NODE, ROOT_PATH, rootMounts } from "./root.js";
import { cleanEnvironment, merged, type Sandbox, type Visibility } from "./sandbox.js";
import { Stop } from "./stop.js";
import {
  goBuildCache,
  interpreterFolders,
  isWithin,
  networkAccess,
  packageCaches,
  pythonFolders,
  searchPath,
  systemFolders,
  toolchainFolders,
  toolchainVariables,
} from "./toolchains.js";
import { foldersOf } from "./tree.js";
import { Watchdog } from "./watchdog.js";

export async function bubblewrapProblem(): Promise<string | undefined> {
  const { exitCode, stderr } = await runTrusted(
    ["bwrap", ...ISOLATION, "--ro-bind", "/", "/", "--proc", "/proc", "/bin/sh", "-c", ":"],
    "/",
  );
  if (exitCode === 0) return undefined;
  if (exitCode === undefined) return "bubblewrap is not installed (Debian and Ubuntu: sudo apt-get install bubblewrap)";
  return `bubblewrap cannot start here (${stderr}); on Ubuntu 24.04 and later it needs: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`;
}

export function bubblewrap({ mounts, hidden, resources = DEFAULT_RESOURCES }: Visibility): Sandbox {
  const watchdog = new Watchdog(resources);
  const path = searchPath();
  const tools = toolchainFolders(path);
  const shown = [...systemFolders(), ...tools, ...mounts];
  const secret = hidden.filter((folder) => existsSync(folder)).map((folder) => realpathSync(folder));
  const variables = toolchainVariables();
  const view = viewOf(shown, secret);
  let overlays: Promise<boolean> | undefined;

  return {
    async run(room, { script, input, talk, env, gateway, signal, network, login, python, root }) {
      // Without a warm cache, every Go judging would compile the standard library.
      const buildCache = room.checkout.holds("go.mod") && !obstacle(room.home, GO_CACHE) ? goBuildCache() : undefined;
      if (room.dependencies.length > 0 || buildCache || root) overlays ??= hasOverlays();
      const canOverlay = (await overlays) ?? false;
      const interpreters = [
        ...toolchainFolders(room.dependencies.flatMap(({ source }) => interpreterFolders(source))),
        ...(root ? [] : pythonFolders(python)),
      ].filter((folder) => !shown.includes(folder));
      // In a system of the task's own, only an agent's program needs anything of this machine.
      const lent = root && [...mounts, ...(gateway ? tools : [])].filter((each) => fitsIn(root, each, canOverlay));
      const mounted = lent
        ? [
            ...rootMounts(root, canOverlay),
            ...viewOf(lent, secret),
            ...(gateway ? ["--ro-bind", process.execPath, LENT_NODE] : []),
          ]
        : interpreters.length > 0
          ? viewOf([...shown, ...interpreters], secret)
          : view;
      for (const target of [...mounted, room.mountPoint]) {
        const inTheWay = target.startsWith("/tmp/") && obstacle(room.tmp, target.slice("/tmp/".length));
        if (inTheWay) rmSync(inTheWay);
      }
      const online = network ? networkAccess() : undefined;
      const inHome = [
        ...packageCaches().map((cache) => ({ ...cache, flag: "--ro-bind" })),
        ...(login ? [{ ...login, flag: "--bind" }] : []),
      ];
      const child = start({
        argv: [
          "bwrap",
          ...ISOLATION,
          ...["--json-status-fd", "3", "--proc", "/proc", "--dev", "/dev"],
          ...["--bind", room.tmp, "/tmp", "--bind", room.home, HOME],
          ...mounted,
          ...(root && !gateway ? ["--uid", "0", "--gid", "0"] : identity(room)),
          ...(buildCache && canOverlay ? ["--overlay-src", buildCache, "--tmp-overlay", join(HOME, GO_CACHE)] : []),
          ...(online ? ["--share-net", ...online.files.flatMap((file) => ["--ro-bind", file, file])] : []),
          ...inHome.flatMap(({ flag, source, path }) =>
            obstacle(room.home, dirname(path)) ? [] : [flag, source, join(HOME, path)],
          ),
          ...["--bind", room.workspace, room.mountPoint, "--chdir", room.mountPoint],
          ...dependencyMounts(room, canOverlay),
          ...(gateway ? ["--ro-bind", gateway.socket, SOCKET] : []),
          // The outer shell is process 1: it reaps orphans, and when it ends the kernel kills whatever is left.
          ...["/bin/sh", "-c", `${watchdog.backstops(room, true)}"$@" ${merged({ talk })}; exit $?`, "sh"],
          ...(gateway
            ? [root ? LENT_NODE : process.execPath, "-e", FORWARDER, "--", script]
            : ["/bin/sh", "-c", script]),
        ],
        env: {
          ...cleanEnvironment(
            room,
            root ? [...ROOT_PATH, ...(gateway ? [dirname(LENT_NODE), ...path] : [])] : path,
            HOME,
            "/tmp",
          ),
          ...(!root && variables),
          ...online?.variables,
          ...gateway?.env(`http://127.0.0.1:${PORT}`),
          ...env,
        },
        input,
        talk,
      });
      let status = "";
      const first = () => (status.includes("exit-code") ? undefined : /"child-pid": (\d+)\D/.exec(status)?.[1]);
      // Killing process 1, not bubblewrap, makes bubblewrap wait until the namespace is empty.
      let isEnding = false;
      const end = () => {
        isEnding = true;
        if (first() && !child.hasExited()) kill(Number(first()));
      };
      child.status.on("data", (chunk) => {
        status += chunk;
        if (isEnding) end();
      });
      const covers = ["/", "/dev", ...mounted.filter((_, index) => mounted[index - 1] === "--tmpfs")];
      const exit = await watchdog.watch(
        room,
        {
          child,
          end,
          processes: () =>
            inside(first(), (top) =>
              readdirSync(`${top}/proc`)
                .filter(Number)
                .map((pid) => `${top}/proc/${pid}`),
            ),
          inMemory: () => inside(first(), (top) => covers.map((mount) => top + mount)),
        },
        signal,
      );
      if (!exit.aborted && !status.includes("exit-code") && exit.exitCode < 128) {
        throw new Stop("judge-fault", `the sandbox could not start: ${exit.output.trim()}`);
      }
      return exit;
    },
  };
}

/** Paths in the sandbox whose process 1 this is. There are none until it has a /proc of its own, or once it has ended. */
function inside(first: string | undefined, list: (top: string) => string[]): string[] {
  try {
    const top = `/proc/${first}/root`;
    return statSync(`${top}/proc`).dev === statSync("/proc").dev ? [] : list(top);
  } catch {
    return [];
  }
}

const ISOLATION = [
  "--unshare-all",
  "--unshare-user",
  "--die-with-parent",
  "--new-session",
  "--as-pid-1",
  "--cap-drop",
  "ALL",
  "--hostname",
  "sandbox",
];
const GO_CACHE = ".cache/go-build";
const HOME = "/run/home";
const SOCKET = "/run/gateway.sock";
const PORT = 18080;

/** The sandbox's network holds only its own loopback, so this carries one port of it to the gateway's socket. */
const FORWARDER = `
const net = require("node:net");
net.createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
  const gateway = net.connect({ path: "${SOCKET}", allowHalfOpen: true });
  client.on("error", () => gateway.destroy()).pipe(gateway).on("error", () => client.destroy()).pipe(client);
}).listen(${PORT}, "127.0.0.1", () => {
  require("node:child_process").spawn("/bin/sh", ["-c", process.argv[1]], { stdio: "inherit" })
    .on("exit", (code) => process.exit(code ?? 137));
});`;

/** Mounts from the shallowest path to the deepest, so that a cover hides what is under it and no more. */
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

/** PostgreSQL and Claude Code refuse to run as root, and many programs need their user to have a name. */
function identity(room: Room): string[] {
  const [uid, gid] = [process.getuid?.() || 1000, process.getgid?.() || 1000];
  // Beside the rooms, and so written once for all of them.
  const [passwd, group] = [join(room.dir, "../passwd"), join(room.dir, "../group")];
  if (!existsSync(group)) {
    writeFileSync(passwd, `root:x:0:0::/root:/bin/sh\nagent:x:${uid}:${gid}::${HOME}:/bin/sh\n`);
    writeFileSync(group, `root:x:0:\nagent:x:${gid}:\n`);
  }
  return ["--uid", `${uid}`, "--gid", `${gid}`, "--ro-bind", passwd, "/etc/passwd", "--ro-bind", group, "/etc/group"];
}

const byLength = (a: string, b: string): number => a.length - b.length;

/** Test runners write caches into dependency folders. An overlay lets them; without one the folder is read-only. */
function dependencyMounts(room: Room, overlays: boolean): string[] {
  return room.dependencies.flatMap(({ source, path }, index) => {
    if (obstacle(room.workspace, path)) return [];
    const target = join(room.mountPoint, path);
    return overlays
      ? ["--overlay-src", source, "--overlay", room.layer(index, "upper"), room.layer(index, "work"), target]
      : ["--ro-bind", source, target];
  });
}

/** A file or link where a mount needs a folder. Bubblewrap would follow a link that an earlier command left there. */
function obstacle(root: string, path: string): string | undefined {
  const steps = [...foldersOf(path), path].map((step) => join(root, step));
  return steps.find((step) => lstatSync(step, { throwIfNoEntry: false })?.isDirectory() === false);
}

/** Overlays need bubblewrap 0.11, and a temporary folder that is not itself on one, as it is in a container. */
async function hasOverlays(): Promise<boolean> {
  const dir = mkdtempSync(join(tmpdir(), "ralph-probe-"));
  const [lower, upper, work] = [join(dir, "lower"), join(dir, "upper"), join(dir, "work")] as const;
  for (const folder of [lower, upper, work]) mkdirSync(folder);
  const overlay = ["--overlay-src", lower, "--overlay", upper, work, lower];
  const { exitCode } = await runTrusted(
    ["bwrap", ...ISOLATION, "--ro-bind", "/", "/", ...overlay, "/bin/sh", "-c", ":"],
    "/",
  );
  removeFolder(dir);
  return exitCode === 0;
}
