import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Algorithm } from "../../lab/lab.js";
import { Contract } from "../../record/contract.js";
import { dataOf } from "../../record/events.js";
import { decisionsOf, type ResultOf } from "../../record/method-steps.js";
import { isHeldOut } from "../../record/pairs.js";
import { sum } from "../../record/spend.js";
import { commonSummary } from "../../report/method.js";
import { EvolveContract } from "../evolve/contract.js";
import { ProposalDecision } from "../evolve/decisions.js";
import { evolutionSummary } from "../evolve/summary.js";
import { LabelFreeContract } from "../label-free/contract.js";
import { Child } from "../label-free/decisions.js";
import { streamSummary } from "../label-free/summary.js";
import { finishChild } from "../shared/children.js";
import type { MatrixContract } from "./contract.js";
import { CellEnded, TableWritten } from "./steps.js";
import { heldOutIn, matrixTable } from "./summary.js";
import { TABLE_FORMS } from "./table-files.js";

/** Runs each cell to completion, copies its held-out results onto this spine, and writes the table from those. */
export const matrix: Algorithm<MatrixContract> = async (contract, lab) => {
  const ended: ResultOf<typeof CellEnded>[] = [];
  for (const { name, method } of contract.cells) {
    const cell = await lab.at(name).step(CellEnded, async (stepContext) => {
      const record = await finishChild(stepContext, name);
      const { events, steps } = record;
      const { spend, unreached } = commonSummary(record.as(Contract));
      const { champion, promoted } =
        method === "label-free"
          ? { champion: streamSummary(record.as(LabelFreeContract)).committed, promoted: null }
          : evolutionSummary(record.as(EvolveContract));
      const searching = dataOf(events, "call.ended").filter(
        ({ place }) => !isHeldOut(place) && !place.startsWith("validation/"),
      );
      return {
        name,
        head: steps.at(-1)?.hash ?? "",
        champion,
        promoted: promoted !== null,
        candidates: [...decisionsOf(events, ProposalDecision), ...decisionsOf(events, Child)].filter(
          ({ harness }) => harness,
        ).length,
        raised: dataOf(events, "experiment.amended").length > 0,
        spend,
        searched: sum(searching.map(({ spend }) => spend)),
        units: lab.blobs.put(heldOutIn(events)),
        unreached,
      };
    });
    ended.push(cell);
  }
  await lab.at("matrix").step(TableWritten, async () => {
    const table = matrixTable(contract, ended, lab.blobs);
    for (const [file, form] of Object.entries(TABLE_FORMS)) writeFileSync(join(lab.dir, file), form(table, contract));
    return { files: Object.keys(TABLE_FORMS) };
  });
};
