import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import { type Caches, cacheLender } from "./caches/caches.js";
import type { Borrower } from "./caches/loan.js";
import { linkDependencies } from "./dependencies.js";
import { obstacle } from "./folder.js";
import { kill, type Launch, start } from "./process.js";
import { DEFAULT_RESOURCES } from "./resources.js";
import type { Room } from "./room.js";
import { type Command, cleanEnvironment, redirection, type Sandbox, type Visibility } from "./sandbox.js";
import { networkAccess, searchPath, toolchainVariables } from "./toolchains.js";
import { Watchdog } from "./watchdog.js";

/** No sandbox: a private copy, a clean environment and an empty home, with the rest of the machine in reach. */
export const unconfined = ({ resources }: Partial<Visibility> = {}): Sandbox =>
  onHost(resources, linking("none"), inShell);

export const inShell = (_room: Room, command: Command): Launch["argv"] => [
  "/bin/sh",
  "-c",
  `exec /bin/sh -c "$0" ${redirection(command)}`,
  command.script,
];

/** Sets up what a command needs besides the tree: dependency folders, caches and a login. */
type Prepare = (room: Room, command: Command) => Promise<Caches>;

/** For a sandbox without mounts, where dependency folders, caches and a login are provided as links. */
export function linking(protection: Borrower["protection"]): Prepare {
  const lendCaches = cacheLender();
  return async (room, { network = false, login }) => {
    linkDependencies(room);
    const caches = await lendCaches({ room, home: room.home, protection, hasNetwork: network, hasOwnSystem: false });
    for (const { source, path } of [...caches.inHome, ...(login ? [login] : [])]) link(source, room.home, path);
    return caches;
  };
}

/**
 * A sandbox that uses the SandboxDirs at their real paths. `launch` builds a command's argv, given the gateway's port.
 */
export function onHost(
  resources: Visibility["resources"],
  prepare: Prepare,
  launch: (room: Room, command: Command, port: number | undefined, caches: Caches) => Launch["argv"],
): Sandbox {
  const watchdog = new Watchdog(resources ?? DEFAULT_RESOURCES);
  const path = searchPath();
  const variables = toolchainVariables();
  return {
    async run(room, command) {
      const { input, talk, env, gateway, signal, network } = command;
      const caches = await prepare(room, command);
      const forwarder = gateway && (await forward(gateway.socket));
      const port = (forwarder?.address() as AddressInfo | undefined)?.port;
      const mark = randomUUID();
      const child = start({
        argv: launch(room, { ...command, script: watchdog.backstops(room, false) + command.script }, port, caches),
        cwd: room.workspace,
        env: {
          ...cleanEnvironment(path, room.home, room.tmp),
          ...variables,
          ...caches.variables,
          ...(network && networkAccess().variables),
          ...gateway?.env(`http://127.0.0.1:${port}`),
          ...env,
          RALPH_COMMAND: mark,
        },
        input,
        talk,
        onOutput: command.onOutput,
      });
      const end = () => {
        if (child.pid !== undefined) kill(-child.pid);
        for (const pid of marked(mark)) kill(pid);
      };
      const processes = () => marked(mark).map((pid) => `/proc/${pid}`);
      return watchdog
        .watch(room, { child, end, processes, inMemory: () => [] }, signal)
        .finally(() => forwarder?.close());
    },
  };
}

function link(source: string, home: string, path: string): void {
  if (obstacle(home, dirname(path))) return;
  try {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(source, join(home, path));
  } catch {} // The link exists already, or an earlier command has put something of its own in the way.
}

async function forward(socket: string): Promise<Server> {
  const server = createServer({ noDelay: true }, (client) => {
    const gateway = connect(socket);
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
