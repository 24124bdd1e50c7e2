// What four layers add to a turn: by themselves, and through `ralph eval` against an instant provider.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { loadSource } from "./source.js";

const TURNS = 30;
const EPISODES = 20;
const ROUNDS = 7;
const ROOT = join(import.meta.dirname, "../..");
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

// The starter's three layers and an h3. Every turn needs a repair and gets a hint.
const source = `${readFileSync(join(ROOT, "poc/harnesses/starter-layers/layers.js"), "utf8")}
export const h3 = ({ description }) => description + " Check the sku first.";`;
const skills = Array.from({ length: 20 }, (_, n) => ({
  name: `s${n}`,
  text: `Procedure ${n}: how to count the bolts. `.repeat(20),
}));
const CALL = { name: "find_item", input: { Name: "bolts" } };

const { Layering } = await loadSource("src/agents/layers.ts");
const tools = Array.from({ length: 14 }, (_, n) => ({
  name: n ? `tool_${n}` : CALL.name,
  description: "Does one thing. ".repeat(10),
  schema: { type: "object", properties: { name: { type: "string" } } },
}));
const starts = [];
const turns = [];
for (let episode = 0; episode < ROUNDS * EPISODES; episode++) {
  const began = performance.now();
  const layers = await new Layering().load({ source, off: [], skills });
  layers.begin({ task: "How many bolts are in stock?", tools, turns: TURNS, hasCustomer: false });
  const started = performance.now();
  for (let turn = 1; turn <= TURNS; turn++) {
    layers.beforeTurn(turn);
    layers.saw({
      turn,
      text: "",
      ...layers.realise(turn, "", CALL),
      result: "x".repeat(2000),
      error: false,
      blocked: false,
    });
  }
  starts.push(started - began);
  turns.push((performance.now() - started) / TURNS);
}
console.log(`loading, h3 on 14 tools and h5 on 20 skills: ${median(starts).toFixed(2)} ms an episode`);
console.log(`h2 and h4, with results of 2 kB: ${median(turns).toFixed(2)} ms a turn`);

const cwd = mkdtempSync(join(tmpdir(), "ralph-bench-"));
const task = join(cwd, "suite/task");
const harness = join(cwd, "layered");
cpSync(join(ROOT, "tasks/stockroom/count-s417"), task, { recursive: true });
writeFileSync(
  join(task, "task.json"),
  JSON.stringify({ ...JSON.parse(readFileSync(join(task, "task.json"))), turns: TURNS }),
);
for (const { name, text } of skills) {
  mkdirSync(join(harness, "skills", name), { recursive: true });
  writeFileSync(join(harness, "skills", name, "SKILL.md"), text);
}
writeFileSync(join(harness, "layers.js"), source);

const arrivals = [];
const provider = createServer(async (request, response) => {
  await request.toArray();
  arrivals.push(performance.now());
  const call = { id: "call", type: "function", function: { name: CALL.name, arguments: JSON.stringify(CALL.input) } };
  const choice = { index: 0, finish_reason: "tool_calls", message: { role: "assistant", tool_calls: [call] } };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices: [choice], usage: { prompt_tokens: 1, completion_tokens: 1 } }));
});
await once(provider.listen(0, "127.0.0.1"), "listening");

/** From the second episode's first request to the last one's, so that each episode's start is in it and the command's is not. */
async function perTurn(name) {
  arrivals.length = 0;
  const model = ["--model", "vllm/instant", "--base-url", `http://127.0.0.1:${provider.address().port}`];
  const flags = ["--harness", name, "--trials", `${EPISODES}`, "--jobs", "1", ...model];
  await promisify(execFile)(process.execPath, [join(ROOT, "dist/ralph.js"), "eval", "suite", ...flags], { cwd });
  return (arrivals.at(-TURNS) - arrivals[TURNS]) / (arrivals.length - 2 * TURNS);
}
const pairs = [];
for (let round = 0; round < ROUNDS; round++) pairs.push([await perTurn("none"), await perTurn(harness)]);
const off = median(pairs.map(([a]) => a));
const added = median(pairs.map(([a, b]) => b - a));
console.log(
  `through ralph eval, with every intervention recorded: ${added.toFixed(2)} ms a turn more than ${off.toFixed(2)} ms (target: 2 ms)`,
);
provider.close().closeAllConnections();
rmSync(cwd, { recursive: true });
