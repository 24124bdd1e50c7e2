import { basename, join } from "node:path";
import { SpineError } from "../../spine/error.js";
import { examine } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { endedCells } from "../experiment/children.js";
import { experimentsIn } from "../experiment/folder.js";
import { CELLS_FOLDER, partsOf } from "../record/contract.js";
import { ExperimentRecord, spineFile } from "../record/record.js";
import { describeWithheld } from "./redact.js";

/** A spine as far as it is sound, and what a reader must be told of the rest. */
export interface Source {
  readonly record: ExperimentRecord;
  readonly damage: string | undefined;
  readonly alerts: readonly string[];
  /** A probe's arms, by name. */
  readonly arms: ReadonlyMap<string, ExperimentRecord>;
}

export function readSource(dir: string): Source {
  const { record, damage } = readSound(dir);
  const arms = new Map<string, ExperimentRecord>();
  const damaged = (why: string): Source => ({
    record,
    arms,
    damage: why,
    alerts: [`This spine is damaged: ${why}. What follows is from what can be read, and is no result.`],
  });
  if (damage) return damaged(damage);

  const { contract, ending } = record;
  const withheld = withheldIn(dir);
  const folders = cellsIn(dir);
  const ended = endedCells(record);
  for (const { name } of partsOf(contract)) {
    const folder = folders.find((each) => basename(each) === name);
    const part = folder ? readSound(folder) : undefined;
    if (!part || part.damage) return damaged(`${CELLS_FOLDER}/${name}: ${part?.damage ?? "it is missing"}`);
    // A redacted part has other hashes. It was checked when it was copied.
    if (!withheld && ended.some((cell) => cell.name === name && !cell.isHeldBy(part.record)))
      return damaged(`${CELLS_FOLDER}/${name} is not the experiment that was recorded`);
    if (contract.method === "probe") arms.set(name, part.record);
  }
  const alerts = [
    ending.status !== "complete" &&
      `This experiment is unfinished (${ending.status}): ${ending.reason}. What follows is its state so far.`,
    withheld && describeWithheld([withheld, ...folders.flatMap((folder) => withheldIn(folder) ?? [])]),
  ];
  return { record, arms, damage, alerts: alerts.filter((alert) => typeof alert === "string") };
}

/** By what is there, as a name in a stranger's contract could lead anywhere. */
export const cellsIn = (dir: string): string[] => experimentsIn(join(dir, CELLS_FOLDER));

/** The events up to the first damaged line. A torn last line is no damage: a kill leaves one, and so does a writer at work. */
function readSound(dir: string): { record: ExperimentRecord; damage: string | undefined } {
  spineFile(dir);
  const record = new ExperimentRecord(dir);
  try {
    const verified = examine(dir, undefined, (event) => record.add(event));
    const isTorn = verified.isTorn && verified.events > 0;
    withheldIn(dir); // It throws if the list is malformed.
    return { record, damage: verified.ok || isTorn ? undefined : `line ${verified.line}: ${verified.reason}` };
  } catch (error) {
    if (!(error instanceof SpineError)) throw error;
    return { record, damage: error.message };
  }
}

/** What `read` gives, or else what `instead` makes of the reason why a blob can't be read. */
export function readOr<T>(read: () => T, instead: (reason: string) => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SpineError)) throw error;
    return instead(`(${error.message})`);
  }
}
