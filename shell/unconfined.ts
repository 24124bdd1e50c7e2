import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { dirname, join } from "node:path";
import { kill, type Launch, start } from "./process.js";
import { DEFAULT_RESOURCES } from "./resources.js";
import type { Room } from "./room.js";
import { type Command, cleanEnvironment, redirection, type Sandbox, type Visibility } from "./sandbox.js";
import { networkAccess, packageCaches, searchPath, toolchainVariables } from "./toolchains.js";
import { Watchdog } from "./watchdog.js";

/** No sandbox: a private copy, a clean environment and an empty home, with the rest of the machine in reach. */
export const unconfined = ({ resources }: Partial<Visibility> = {}): Sandbox =>
  onHost(resources, (_room, command) => [
    "/bin/sh",
    "-c",
    `exec /bin/sh -c "$0" ${redirection(command)}`,
    command.script,
  ]);

/** Runs commands in their room's own folders. `launch` gives the program for one, knowing the gateway's port. */
export function onHost(
  resources: Visibility["resources"],
  launch: (room: Room, command: Command, port: number | undefined) => Launch["argv"],
): Sandbox {
  const watchdog = new Watchdog(resources ?? DEFAULT_RESOURCES);
  const path = searchPath();
  const variables = toolchainVariables();
  return {
    async run(room, command) {
      const { input, talk, env, gateway, signal, network, login } = command;
      for (const dependency of room.dependencies) lend(dependency.source, join(room.workspace, dependency.path));
      for (const { source, path } of [...packageCaches(), ...(login ? [login] : [])])
        lend(source, join(room.home, path));
      const forwarder = gateway && (await forward(gateway.socket));
      const port = (forwarder?.address() as AddressInfo | undefined)?.port;
      const mark = randomUUID();
      const child = start({
        argv: launch(room, { ...command, script: watchdog.backstops(room, false) + command.script }, port),
        cwd: room.workspace,
        env: {
          ...cleanEnvironment(room, path, room.home, room.tmp),
          ...variables,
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

function lend(source: string, target: string): void {
  try {
    mkdirSync(dirname(target), { recursive: true });
    symlinkSync(source, target);
  } catch {} // It is lent already, or an earlier command has put something of its own in the way.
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

/** Children that left the process group still carry the environment that they were started with. */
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
