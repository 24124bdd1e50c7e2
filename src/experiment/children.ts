import { dirname, join } from "node:path";
import { SpineError } from "../../spine/error.js";
import { isCopyOf } from "../methods/matrix/summary.js";
import { isArmOf } from "../record/arms.js";
import { CELLS_FOLDER } from "../record/contract.js";
import type { ExperimentRecord } from "../record/record.js";

/** A matrix's cell or a probe's arm, whose results have been copied onto the spine of the whole. */
export interface EndedCell {
  readonly name: string;
  /** Of the copy. */
  readonly line: number;
  /** Whether this is the experiment that the results were copied from. */
  isHeldBy(cell: ExperimentRecord): boolean;
}

export const endedCells = (whole: ExperimentRecord): EndedCell[] =>
  whole.events.flatMap(({ type, data, seq: line }): EndedCell | [] => {
    if (type === "cell.ended") return { name: data.name, line, isHeldBy: (cell) => isCopyOf(data, cell, whole.blobs) };
    if (type === "arm.ended") return { name: data.name, line, isHeldBy: (arm) => isArmOf(whole, data, arm) };
    return [];
  });

/** A name on a stranger's spine could lead anywhere, and ".." back to that spine without end. */
export function cellFolder({ dir }: ExperimentRecord, name: string): string {
  const cells = join(dir, CELLS_FOLDER);
  if (dirname(join(cells, name)) === cells) return join(cells, name);
  throw new SpineError("damaged", `${dir}: ${JSON.stringify(name)} is not the name of a cell`);
}
