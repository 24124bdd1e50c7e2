import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { folder, needs, start, until, works } from "./world.js";

export const needsRedis = () => needs("redis-server", works("redis-server", "--version"));

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A server on loopback that keeps nothing, so `restart` brings it back empty. `options` gets its port. */
export async function redis(t, options = (port) => ["--port", port]) {
  const port = await freePort();
  let child = null;
  const up = async () => {
    const args = [...options(port), "--bind", "127.0.0.1", "--save", "", "--dir", folder()];
    child = spawn("redis-server", args.map(String));
    let log = "";
    child.stdout.on("data", (text) => (log += text));
    await until(() => /Ready to accept/i.test(log) || child.exitCode !== null);
    if (child.exitCode !== null) throw new Error(log);
  };
  const kill = async () => child.kill("SIGKILL") && (await once(child, "exit"));
  await up();
  t.teardown(kill);
  return { port, url: `redis://127.0.0.1:${port}`, kill, up };
}

/** A worker with a cache, a working folder and a temporary folder of its own. */
export async function worker(t, url, { flags = [], env = {}, cache = folder(), root = undefined } = {}) {
  const started = start("ralph", ["worker", "--queue", url, "--cache", cache, ...flags], {
    env: { TMPDIR: folder(), ...env },
    root,
  });
  t.teardown(() => started.child.kill("SIGKILL"));
  await until(() => started.output.stderr.includes("ready for") || started.child.exitCode !== null);
  if (started.child.exitCode !== null) throw new Error(started.output.stderr);
  return { ...started, cache, id: /worker (\w+)/.exec(started.output.stderr)[1] };
}
