// Drives the product's own ablation through simulated worlds of 12 parts, and prints the table of
// docs/reference/benchmarks.md. No model is involved. Usage: ablate.js [--seeds 2000]
import { parseArgs } from "node:util";
import { loadSource } from "./source.js";
import { header, row, share } from "./tables.js";

const { values } = parseArgs({ options: { seeds: { type: "string", default: "2000" } } });
const { ablateIn, shiftFor } = await loadSource("tests/support/worlds.ts");

const idle = (count) => Array(count).fill({});
const planted = [{ shift: shiftFor(0.25) }, { price: 1.25 }, ...idle(10)];

header("Parts", "Tasks", "Runs", "The first helps", "The second costs", "An idle part is accused");
for (const [name, world] of [
  ["one worth 25 points, one that costs 25% more", { edits: planted, tasks: 40, trials: 6 }],
  ["the same", { edits: planted, tasks: 20, trials: 6 }],
  ["all idle", { edits: idle(12), tasks: 40, trials: 6 }],
  ["all idle", { edits: idle(12), tasks: 20, trials: 2 }],
  ["all idle", { edits: idle(12), tasks: 8, trials: 5 }],
]) {
  const results = [];
  for (let seed = 0; seed < Number(values.seeds); seed++) results.push(await ablateIn(world, seed));
  const isPlanted = world.edits === planted;
  row(
    name,
    world.tasks,
    world.tasks * world.trials,
    ...["helps", "costs"].map((verdict, part) =>
      isPlanted ? share(results, (parts) => parts[part].verdict === verdict) : "-",
    ),
    share(results, (parts) => parts.slice(isPlanted ? 2 : 0).some(({ verdict }) => verdict !== "unclear")),
  );
}
