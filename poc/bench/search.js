// Drives the product's own search, gate and comparison through simulated worlds, and prints the tables of
// docs/reference/benchmarks.md. No model is involved. With --python, GEPA from that Python runs in the same worlds.
import { execFileSync } from "node:child_process";

import { join } from "node:path";
import { parseArgs } from "node:util";
import { loadSource } from "./source.js";
import { header, mean, points, row, share } from "./tables.js";

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "1000" },
    "gepa-seeds": { type: "string", default: "200" },
    python: { type: "string" },
  },
});
const seeds = Array.from({ length: Number(values.seeds) }, (_, seed) => seed);

const { compareIn, evolveIn, reshuffling, shiftFor, shifting, single } = await loadSource("tests/support/worlds.ts");

async function over(world, play) {
  const results = [];
  for (const seed of seeds) results.push(await play(world, seed));
  return results;
}

async function evolutions(name, world, ...more) {
  const results = await over(world, evolveIn);
  const promotions = results.filter(({ promoted }) => promoted);
  row(
    name,
    share(results, ({ promoted }) => promoted),
    points(results.map(({ promoted, trueGain }) => (promoted ? trueGain : 0))),
    points(promotions.map(({ certification, trueGain }) => certification.gain - trueGain)),
    share(
      promotions,
      ({ certification: { interval }, trueGain }) => interval[0] <= trueGain && trueGain <= interval[1],
    ),
    ...more,
  );
}

function gepa(world) {
  if (!values.python) return ["-", "-", "-"];
  const script = join(import.meta.dirname, "with_gepa.py");
  const results = JSON.parse(execFileSync(values.python, [script, JSON.stringify(world), values["gepa-seeds"]]));
  const changed = results.filter((result) => result.changed);
  return [
    share(results, (result) => result.changed),
    points(results.map(({ trueGain }) => trueGain)),
    points(changed.map(({ reported, trueGain }) => reported - trueGain)),
  ];
}

const COLUMNS = ["Promoted", "True gain", "Bias", "Coverage"];
console.log(`Simulated worlds, ${seeds.length} seeds. They measure the procedure, and say nothing about models.`);

header("2,000 runs", ...COLUMNS, "GEPA: changed", "GEPA: true gain", "GEPA: bias");
for (const [name, world] of [
  ["edits change nothing", { size: 0, up: 0, down: 0 }],
  ["edits reshuffle which tasks are hard", { reshuffle: 0.25 }],
  ["shifts of 0.5: 15% up, 25% down", { size: 0.5, up: 0.15, down: 0.25 }],
  ["shifts of 0.2: 15% up, 25% down", { size: 0.2, up: 0.15, down: 0.25 }],
  ["shifts of 0.5: 5% up, 25% down", { size: 0.5, up: 0.05, down: 0.25 }],
]) {
  const propose = world.reshuffle ? reshuffling(world.reshuffle) : shifting(world.size, world.up, world.down);
  await evolutions(name, { propose }, ...gepa(world));
}

const nothing = () => ({});
header("2,000 runs, other gates and goals", ...COLUMNS);
await evolutions("bootstrap gate; edits reshuffle", { gate: "bootstrap", propose: reshuffling(0.25) });
await evolutions("bootstrap gate; shifts of 0.5", { gate: "bootstrap", propose: shifting(0.5, 0.15, 0.25) });
await evolutions("edits change nothing, and a fifth of their reds give no evidence", {
  propose: nothing,
  hideReds: 0.2,
});
await evolutions("cheaper: half the cost, the same quality", {
  goal: "cheaper",
  propose: single({ price: 0.5 }, 1 / 3),
});
await evolutions("cheaper: half the cost, 10 points worse", {
  goal: "cheaper",
  propose: single({ price: 0.5, shift: shiftFor(-0.1) }, 1 / 3),
});

const small = { tasks: 30, runs: 200 };
header("200 runs on 30 tasks", ...COLUMNS);
await evolutions("no gain", { ...small, propose: nothing });
await evolutions("no gain, bootstrap gate", { ...small, gate: "bootstrap", propose: reshuffling(0.25) });
for (const gain of [20, 30])
  await evolutions(`one gain of ${gain} points`, { ...small, propose: single({ shift: shiftFor(gain / 100) }, 1 / 3) });
await evolutions("one gain of 30 points, bootstrap gate", {
  ...small,
  gate: "bootstrap",
  propose: single({ shift: shiftFor(0.3) }, 1 / 3),
});
for (const margin of [0.1, 0.2, 0.3]) {
  const world = { ...small, goal: "cheaper", test: { margin }, propose: single({ price: 0.5 }, 1 / 3) };
  await evolutions(`half the cost, the same quality, margin ${margin}`, world);
}

header("True gain", "Mean runs", "Better", "Worse", "Bias if better", "Coverage if better", "Coverage");
for (const gain of [0, 0.1, -0.1]) {
  const results = await over({ edit: { shift: shiftFor(gain) } }, compareIn);
  const betters = results.filter(({ decision }) => decision === "better");
  const covers = ({ interval }) => interval[0] <= gain && gain <= interval[1];
  row(
    100 * gain,
    mean(results.map(({ runs }) => runs)).toFixed(0),
    ...["better", "worse"].map((answer) => share(results, ({ decision }) => decision === answer)),
    points(betters.map((result) => result.gain - gain)),
    share(betters, covers),
    share(results, covers),
  );
}
