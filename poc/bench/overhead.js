// Measures what ralph itself adds: to an attempt in a large repository, and to a request through the gateway.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { cpus, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";

import { readBlob } from "../../dist/index.js";
import { eventsOf, median } from "./speed/rig.js";

const scratch = mkdtempSync(join(tmpdir(), "ralph-bench-"));
process.env.TMPDIR = scratch; // So that the workspaces that ralph keeps go with it.
function repository(name, files) {
  const dir = join(scratch, name);
  for (const [path, text] of files) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  execFileSync("sh", ["-c", "git init -q && git add -A"], { cwd: dir });
  return dir;
}

/** Runs until the attempts are used up, and gives the spine's events. */
async function run(cwd, ...flags) {
  const args = [resolve("dist/ralph.js"), "run", "Benchmark", "--judge", "false", "--json", ...flags];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd }).catch((red) => red);
  const { dir } = JSON.parse(stdout);
  return { dir, of: (type) => eventsOf(dir, type) };
}

async function attempts() {
  const many = (count, prefix) =>
    Array.from({ length: count }, (_, n) => [`${prefix}/d${n % 500}/f${n}.js`, `// ${n}\n${"x".repeat(2000)}\n`]);
  const cwd = repository("large", [
    [".gitignore", "node_modules\n"],
    ...many(10_000, "src"),
    ...many(30_000, "node_modules"),
  ]);
  // The agent and the judge do next to nothing, so all of an attempt's time is overhead.
  const { of } = await run(cwd, "--agent-cmd", "echo x >> src/d0/f0.js", "--attempts", "11");
  const times = of("attempt.judged").map(({ at }) => Date.parse(at));
  const later = times.slice(1).map((time, index) => time - times[index]);
  console.log("10,000 files of 2 kB, and 30,000 in node_modules:");

  console.log(
    `  each of ${later.length} attempts after the first: median ${median(later)} ms, at most ${Math.max(...later)} ms`,
  );
}

const CLIENT = `
const times = [];
const messages = [{ role: "system", content: "x".repeat(30000) }];
for (let n = 0; n < 300; n += 1) {
  const body = JSON.stringify({ max_tokens: 100, messages: [...messages, { role: "user", content: "turn " + n }] });
  const began = performance.now();
  const reply = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY }, body });
  if (!reply.ok) throw new Error(await reply.text());
  await reply.text();
  times.push(performance.now() - began);
  if (process.argv[2] > 0) await new Promise((resolve) => setTimeout(resolve, process.argv[2]));
}
console.log(JSON.stringify(times.slice(50)));`;

/** An agent runs a tool between two requests. With no pause, each waits for the last one's record too. */
async function requests(pauseMs) {
  let served = 0;
  const server = createServer((request, response) => {
    const reply = {
      choices: [{ finish_reason: "stop", message: { content: `reply ${served++}` } }],
      usage: { prompt_tokens: 1, completion_tokens: 1 },
    };
    request.resume().on("end", () => response.end(JSON.stringify(reply)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const cwd = repository(`small-${pauseMs}`, [["client.mjs", CLIENT]]);
  const direct = await promisify(execFile)(process.execPath, ["client.mjs", pauseMs], {
    cwd,
    env: { OPENAI_BASE_URL: url },
  });
  const { dir, of } = await run(
    cwd,
    "--agent-cmd",
    `node client.mjs ${pauseMs}`,
    "--attempts",
    "1",
    "--model",
    "vllm/bench",
    "--base-url",
    url,
  );
  server.close();
  const [bare, gated] = [direct.stdout, readBlob(dir, of("attempt.worked")[0].data.said)].map((text) =>
    median(JSON.parse(text)),
  );
  console.log(`30 kB requests to an instant provider, ${pauseMs} ms apart, median of 250:`);
  console.log(
    `  direct ${bare.toFixed(2)} ms; from the sandbox through the gateway ${gated.toFixed(2)} ms; added ${(gated - bare).toFixed(2)} ms`,
  );
}

try {
  console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);
  await requests(10);
  await requests(0);
  await attempts();
} finally {
  rmSync(scratch, { recursive: true });
}
