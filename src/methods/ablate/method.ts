import { idsOf } from "../../record/design.js";
import { tasksCompared } from "../../record/pairs.js";
import { defineMethod } from "../define.js";
import { holdoutChampion } from "../shared/champion.js";
import { ablateCommand } from "./command.js";
import { AblateContract, PartsMeasured, UnitAblated } from "./contract.js";
import { planAblation } from "./plan.js";
import { reportAblation } from "./report.js";
import { ablate } from "./run.js";
import { ablationSummary } from "./summary.js";

/** Which parts of a harness earn their tokens? */
export const ablateMethod = defineMethod({
  name: "ablate",
  version: 1,
  contract: AblateContract,
  decisions: [UnitAblated, PartsMeasured],
  command: ablateCommand,
  policy: {
    runs: () => ({ pinsModel: true }),
    champion: (record) => holdoutChampion(record, record.contract.holdout),
    tasksUsed: ({ events, contract }) => ({ train: idsOf(contract.holdout.splits.train), ...tasksCompared(events) }),
  },
  plan: planAblation,
  run: ablate,
  summarize: ablationSummary,
  report: reportAblation,
});
