import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { Redis } from "ioredis";
import { command, evaluated, provider, row, seconds, suiteOf } from "./rig.js";

const children = [];
process.on("exit", () => children.map((child) => child.kill("SIGKILL")));
async function started([program, ...args], ready) {
  const child = spawn(program, args.map(String), { env: { PATH: process.env.PATH, TMPDIR: process.cwd() } });
  children.push(child);
  await new Promise((resolve, reject) => {
    for (const output of [child.stdout, child.stderr]) output.on("data", (text) => ready.test(text) && resolve());
    child.on("exit", () => reject(new Error(`${program} ended`)));
  });
}

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await once(probe.close(), "close");
await started(["redis-server", "--port", port, "--bind", "127.0.0.1", "--save", ""], /Ready to accept/);
const queue = ["--queue", `redis://127.0.0.1:${port}`];
const join = (name) => started([...command("ralph"), "worker", ...queue, "--jobs", 1, "--cache", name], /ready for/);

const RUNS = 32;
const waiting = await provider(4000);
const suite = await suiteOf(RUNS);
await join("cache-0");
const one = await evaluated(suite, RUNS, ...waiting.flags, ...queue);
for (let worker = 1; worker < 8; worker += 1) await join(`cache-${worker}`);
const eight = await evaluated(suite, RUNS, ...waiting.flags, ...queue);
row(
  "32 runs that wait 4 s each, on 8 workers",
  seconds(eight.wall),
  `on one: ${seconds(one.wall)}`,
  one.wall / eight.wall,
  { least: 7 },
);

// What a further run costs, with start-up and the tasks' first fetch taken out as the difference of two experiments.
const instant = await provider();
const small = await suiteOf(100);
const redis = new Redis(port, "127.0.0.1");
const serverCpu = async () =>
  [...(await redis.info("cpu")).matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm)].reduce(
    (sum, [, used]) => sum + Number(used),
    0,
  );
async function costOfRun(...flags) {
  const costs = [];
  for (const trials of [5, 25]) {
    const before = await serverCpu();
    const { cpu } = await evaluated(small, 100 * trials, ...instant.flags, "--trials", trials, ...flags);
    costs.push([cpu, (await serverCpu()) - before]);
  }
  return costs[1].map((cost, index) => (cost - costs[0][index]) / 2);
}
const [coordinator, server] = await costOfRun(...queue);
const [local] = await costOfRun("--jobs", 8);
row(
  "a further run of one call: the coordinator's CPU",
  `${coordinator.toFixed(1)} ms, and Redis's ${server.toFixed(1)} ms`,
  `the whole run on one machine: ${local.toFixed(1)} ms`,
  coordinator / local,
);
process.exit();
