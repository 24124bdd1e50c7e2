// Drives the product's own comparison through recorded results, and prints the tables of docs/reference/benchmarks.md
// on the gate and on cost. Usage: gate.js [--seeds 5000] FOLDER, which holds the two CSV files that the manual describes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import Papa from "papaparse";
import { loadSource } from "./source.js";
import { header, mean, row, share } from "./tables.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seeds: { type: "string", default: "5000" } },
});
const seeds = Array.from({ length: Number(values.seeds) }, (_, seed) => seed);
const table = (name) =>
  Papa.parse(readFileSync(join(positionals[0], name), "utf8"), {
    header: true,
    dynamicTyping: true,
    skipEmptyLines: true,
  }).data;

const { compareIn } = await loadSource("tests/support/worlds.ts");
const { compareCosts } = await loadSource("src/record/usage.ts");
const { NOTHING } = await loadSource("src/record/spend.ts");
const { Draws } = await loadSource("src/stats/draws.ts");

const matrix = table("swe-bench-verified-matrix.csv");
const systems = Object.keys(matrix[0])
  .slice(1)
  .map((name) => matrix.map((task) => task[name]));
const apart = systems.flatMap((a) =>
  systems
    .filter((b) => mean(a) > 0.3 && Math.abs(mean(b) - mean(a) - 0.1) <= 0.02 + 1e-9)
    .map((b) => a.map((result, task) => [result, b[task]])),
);
const swapped = (world) => world.map(([a, b]) => [b, a]);
console.log(`${apart.length} pairs of systems, which differ on ${share(apart.flat(), ([a, b]) => a !== b)} of tasks.`);

async function comparisons(worlds, settings) {
  const results = [];
  for (const seed of seeds)
    results.push(await compareIn({ recorded: worlds[seed % worlds.length], ...settings }, seed));
  return results;
}

header(
  "B against A",
  "Tasks",
  "Better",
  "Worse",
  "Leaning worse",
  "Mean runs",
  "Betting: better",
  "Betting: worse",
  "Betting: mean runs",
);
for (const [name, worlds] of [
  ["8 to 12 points better", apart],
  ["the same", apart.map((world) => [...world, ...swapped(world)])],
  ["8 to 12 points worse", apart.map(swapped)],
])
  for (const tasks of [50, 100, 200]) {
    const exact = await comparisons(worlds, { tasks });
    const betting = await comparisons(worlds, { tasks, gate: "betting" });
    const decided = (results) =>
      ["better", "worse"].map((answer) => share(results, ({ decision }) => decision === answer));
    const runs = (results) => mean(results.map((result) => result.runs)).toFixed(0);
    row(
      name,
      tasks,
      ...decided(exact),
      share(exact, ({ lean }) => lean === "worse"),
      runs(exact),
      ...decided(betting),
      runs(betting),
    );
  }

// Each task keeps the ratio between the two models' costs, less its geometric mean. Half the tasks have their sides
// swapped, so that the sides are equal but for the planted change.
const costs = table("swe-bench-verified-costs.csv");
const [older, newer] = ["sonnet-4", "sonnet-4-5"].map((name) => costs.filter(({ model }) => model === name));
const newerOn = new Map(newer.map((run) => [run.instance_id, run]));
const scale = Math.exp(mean(older.map((run) => Math.log(newerOn.get(run.instance_id).usd / run.usd))));
const paired = older.map((run) => [
  run,
  { ...newerOn.get(run.instance_id), usd: newerOn.get(run.instance_id).usd / scale },
]);
const noise = [...paired, ...swapped(paired)];
const usageOf = ({ resolved, usd }) => ({ isGreen: resolved === 1, spend: { ...NOTHING, usd }, seconds: 0 });
const quit = (run) => ({ resolved: 0, usd: run.usd / 20 });

header("B, on 30 tasks", "Cheaper", "Dearer");
for (const [name, changed] of [
  ["costs 25% less", (run) => ({ ...run, usd: 0.75 * run.usd })],
  ["costs the same", (run) => run],
  ["gives up at once on three tasks in ten", (run, random) => (random() < 0.3 ? quit(run) : run)],
  ["gives up at once on every task that it would fail", (run) => (run.resolved ? run : quit(run))],
]) {
  const decisions = seeds.map((seed) => {
    const random = new Draws("costs", seed).stream();
    const pairs = Array.from({ length: 30 }, (_, unit) => {
      const [a, b] = noise[Math.floor(random() * noise.length)];
      return { unit, a: usageOf(a), b: usageOf(changed(b, random)) };
    });
    return compareCosts(pairs, 0.05).decision;
  });
  row(name, ...["cheaper", "dearer"].map((answer) => share(decisions, (decision) => decision === answer)));
}
