import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Method } from "../../lab/lab.js";
import type { ContractOf } from "../../record/contract.js";
import { dataOf, decisionsOf, type Events } from "../../record/events.js";
import { evolutionSummary } from "../../record/evolution.js";
import { Ledger } from "../../record/ledger.js";
import { heldOutIn, isHeldOut, matrixTable } from "../../record/matrix.js";
import { sum } from "../../record/spend.js";
import { TABLE_FORMS } from "../../report/matrix.js";

/** Takes each cell to its end, copies its held-out results onto this spine, and writes the table from those. */
export const matrix: Method<ContractOf<"matrix">> = async (contract, lab) => {
  const ended: Events["cell.ended"][] = [];
  for (const { name } of contract.cells) {
    const cell = await lab.at(name).outside("cell.ended", async ({ conductCell }) => {
      const record = await conductCell?.(name);
      if (record?.contract.method !== "evolve") throw new Error(`The cell ${name} is no evolution.`);
      const { events, steps } = record;
      const { champion, promoted } = evolutionSummary(events, record.contract);
      const searching = [...dataOf(events, "run.ended"), ...dataOf(events, "role.answered")].filter(
        ({ place }) => !isHeldOut(place) && !place.startsWith("validation/"),
      );
      return {
        name,
        head: steps.at(-1)?.hash ?? "",
        champion,
        promoted: promoted !== null,
        candidates: decisionsOf(events, "proposal").filter(({ harness }) => harness).length,
        raised: dataOf(events, "experiment.amended").length > 0,
        spend: Ledger.of(events).total(),
        searched: sum(searching.map(({ spend }) => spend)),
        units: lab.blobs.put(heldOutIn(events)),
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
