import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import { type Caches, cachePreparer } from "./caches/caches.js";
import type { CacheRequest } from "./caches/shared-cache.js";
import { linkDependencies } from "./dependencies.js";
import { nonFolderIn } from "./folder.js";
import { kill, type Launch, start } from "./process.js";
import { DEFAULT_RESOURCES } from "./resources.js";
import { type Command, cleanEnvironment, redirection, type Sandbox, type Visibility } from "./sandbox.js";
import type { SandboxDirs } from "./sandbox-dirs.js";
import { networkAccess, searchPath, toolchainVariables } from "./toolchains.js";
import { Watchdog } from "./watchdog.js";

/** No sandbox: a private copy, a clean environment and an empty home, with the rest of the machine in reach. */
export const unconfined = ({ resources }: Partial<Visibility> = {}): Sandbox =>
  onHost(resources, prepareByLinking("none"), inShell);

export const inShell = (_dirs: SandboxDirs, command: Command): Launch["argv"] => [
  "/bin/sh",
  "-c",
  `exec /bin/sh -c "$0" ${redirection(command)}`,
  command.script,
];

/** Sets up what a command needs besides the tree: dependency folders, caches and a login. */
type Prepare = (dirs: SandboxDirs, command: Command) => Promise<Caches>;

/** For a sandbox without mounts, where dependency folders, caches and a login are provided as links. */
export function prepareByLinking(protection: CacheRequest["protection"]): Prepare {
  const prepareCaches = cachePreparer();
  return async (dirs, { network = false, login }) => {
    linkDependencies(dirs);
    const caches = await prepareCaches({ dirs, home: dirs.home, protection, hasNetwork: network, hasOwnSystem: false });
    for (const { source, path } of [...caches.inHome, ...(login ? [login] : [])]) link(source, dirs.home, path);
    return caches;
  };
}

/**
 * A sandbox that uses the SandboxDirs at their real paths. `launch` builds a command's argv, given the gateway's port.
 */
export function onHost(
  resources: Visibility["resources"],
  prepare: Prepare,
  launch: (dirs: SandboxDirs, command: Command, port: number | undefined, caches: Caches) => Launch["argv"],
): Sandbox {
  const watchdog = new Watchdog(resources ?? DEFAULT_RESOURCES);
  const path = searchPath();
  const variables = toolchainVariables();
  return {
    async run(dirs, command) {
      const { input, connectStdio, env, gateway, signal, network } = command;
      const caches = await prepare(dirs, command);
      const forwarder = gateway && (await forward(gateway.socket));
      const port = (forwarder?.address() as AddressInfo | undefined)?.port;
      const mark = randomUUID();
      const child = start({
        argv: launch(dirs, { ...command, script: watchdog.kernelLimits(dirs, false) + command.script }, port, caches),
        cwd: dirs.workspace,
        env: {
          ...cleanEnvironment(path, dirs.home, dirs.tmp),
          ...variables,
          ...caches.variables,
          ...(network && networkAccess().variables),
          ...gateway?.env(`http://127.0.0.1:${port}`),
          ...env,
          RALPH_COMMAND: mark,
        },
        input,
        connectStdio,
        onOutput: command.onOutput,
      });
      const end = () => {
        if (child.pid !== undefined) kill(-child.pid);
        for (const pid of marked(mark)) kill(pid);
      };
      const processes = () => marked(mark).map((pid) => `/proc/${pid}`);
      return watchdog
        .watch(dirs, { child, end, processes, inMemory: () => [] }, signal)
        .finally(() => forwarder?.close());
    },
  };
}

function link(source: string, home: string, path: string): void {
  if (nonFolderIn(home, dirname(path))) return;
  try {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(source, join(home, path));
  } catch {} // The link exists already, or an earlier command has put something of its own in the way.
}

async function forward(socket: string): Promise<Server> {
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const gateway = connect({ path: socket, allowHalfOpen: true });
    client
      .on("error", () => gateway.destroy())
      .pipe(gateway)
      .on("error", () => client.destroy())
      .pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** The processes whose RALPH_COMMAND variable is `mark`. This finds children that have left the process group. */
function marked(mark: string): number[] {
  const pids = existsSync("/proc/self") ? readdirSync("/proc").map(Number).filter(Boolean) : [];
  return pids.filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`).includes(`RALPH_COMMAND=${mark}`);
    } catch {
      return false; // It has ended, or it is another user's.
    }
  });
}
