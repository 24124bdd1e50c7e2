import { describeCap } from "../../report/limits.js";
import { count, MAX_ROWS } from "../../report/text.js";
import { defineMethod } from "../define.js";
import { copiesIn } from "../shared/children.js";
import { MatrixContract } from "./contract.js";
import { reportMatrix } from "./report.js";
import { CellEnded, TableWritten } from "./steps.js";
import { isCopyOf, matrixSummary } from "./summary.js";

/** One evolution for each suite, model, method and random seed, and a table of them. `ralph evolve` starts it. */
export const matrixMethod = defineMethod({
  name: "matrix",
  version: 1,
  contract: MatrixContract,
  steps: [CellEnded, TableWritten],
  policy: {
    runs: ({ cells }) => ({ children: cells.map(({ name, simulated }) => ({ name, simulated })) }),
    endedChildren: ({ events, blobs }) => copiesIn(events, CellEnded, (copy, cell) => isCopyOf(copy, cell, blobs)),
  },
  plan: ({ cells, runsPerCell, limits: { maxUsd, maxTokens } }) => ({
    work: `${count(cells.length, "evolution")}, each of at most ${count(runsPerCell, "run")} and then its scorecard`,
    maxRuns: cells.length * runsPerCell,
    budget: `${describeCap(maxUsd, maxTokens)} for each, so ${describeCap(maxUsd && cells.length * maxUsd, cells.length * maxTokens)} in all`,
    rows: cells.slice(0, MAX_ROWS).map(({ name, suite, model }) => ["cell", `${name}: ${suite}, ${model}`]),
  }),
  run: async (contract, lab) => (await import("./run.js")).matrix(contract, lab),
  summarize: matrixSummary,
  report: reportMatrix,
  progress: ({ cells }) => ({ status: () => count(cells.length, "cell") }),
});
