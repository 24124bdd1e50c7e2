import { idsOf } from "../../record/design.js";
import { tasksCompared } from "../../record/pairs.js";
import { describeHarness } from "../../report/plan.js";
import { count } from "../../report/text.js";
import { defineMethod } from "../define.js";
import { holdoutChampion } from "../shared/champion.js";
import { describeReuse, describeSplits } from "../shared/forecast-text.js";
import { methodCommand } from "./command.js";
import { CustomContract } from "./contract.js";
import { reportCustom } from "./report.js";
import { customSummary } from "./summary.js";

/** The contract, command and report that a user's own method is given. Its algorithm is handed in for each pass. */
export const customMethod = defineMethod({
  name: "custom",
  version: 2,
  contract: CustomContract,
  command: methodCommand,
  policy: {
    runs: ({ holdout }) => (holdout ? { pinsModel: true } : {}),
    otherHarnesses: ({ harnesses }) =>
      harnesses.map(({ name, harness }) => ({ label: `the harness ${name}`, harness })),
    champion: (record) => record.contract.holdout && holdoutChampion(record, record.contract.holdout),
    tasksUsed: ({ events, contract: { holdout } }) =>
      holdout ? { train: idsOf(holdout.splits.train), ...tasksCompared(events) } : {},
  },
  plan({ own, tasks, params, harnesses, holdout }, blobs) {
    const warning = holdout && describeReuse(holdout.reuse);
    const given = holdout ? count(idsOf(holdout.splits.train).length, "train task") : count(tasks.length, "task");
    return {
      work: `the method ${own.name} on ${given}${Object.keys(params).length > 0 ? `, with ${JSON.stringify(params)}` : ""}`,
      maxRuns: null,
      harnesses: harnesses.map((each) => ["harness", `${each.name}: ${describeHarness(each, blobs)}`]),
      rows: holdout ? [["splits", describeSplits(holdout.splits)]] : [],
      notes: warning ? [`Warning: ${warning}`] : [],
    };
  },
  run: () => Promise.reject(new Error("A user's own method was not handed in.")),
  summarize: customSummary,
  report: reportCustom,
});
