import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Method } from "../../lab/lab.js";
import type { ContractOf } from "../../record/contract.js";
import { dataOf, decisionsOf, type Events } from "../../record/events.js";
import { isHeldOut } from "../../record/places.js";
import { sum } from "../../record/spend.js";
import { summarise } from "../../record/summary.js";
import { conducted } from "../shared/children.js";
import { heldOutIn, matrixTable } from "./summary.js";
import { TABLE_FORMS } from "./table-files.js";

/** Takes each cell to its end, copies its held-out results onto this spine, and writes the table from those. */
export const matrix: Method<ContractOf<"matrix">> = async (contract, lab) => {
  const ended: Events["cell.ended"][] = [];
  for (const { name } of contract.cells) {
    const cell = await lab.at(name).outside("cell.ended", async (outside) => {
      const record = await conducted(outside, name);
      const { events, steps } = record;
      const summary = summarise(record);
      if (summary.method !== "evolve" && summary.method !== "label-free")
        throw new Error(`The cell ${name} is no evolution.`);
      const [champion, promoted] =
        summary.method === "evolve" ? [summary.champion, summary.promoted] : [summary.committed, null];
      const searching = dataOf(events, "call.ended").filter(
        ({ place }) => !isHeldOut(place) && !place.startsWith("validation/"),
      );
      return {
        name,
        head: steps.at(-1)?.hash ?? "",
        champion,
        promoted: promoted !== null,
        candidates: [...decisionsOf(events, "proposal"), ...decisionsOf(events, "child")].filter(
          ({ harness }) => harness,
        ).length,
        raised: dataOf(events, "experiment.amended").length > 0,
        spend: summary.spend,
        searched: sum(searching.map(({ spend }) => spend)),
        units: lab.blobs.put(heldOutIn(events)),
        unreached: summary.unreached,
      };
    });
    ended.push(cell);
  }
  await lab.at("matrix").outside("table.written", async () => {
    const table = matrixTable(contract, ended, lab.blobs);
    for (const [file, form] of Object.entries(TABLE_FORMS)) writeFileSync(join(lab.dir, file), form(table, contract));
    return { files: Object.keys(TABLE_FORMS) };
  });
};
