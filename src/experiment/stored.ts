import { statSync } from "node:fs";
import { SpineError } from "../../spine/error.js";
import { examine } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { InputError } from "../input/error.js";
import { ExperimentRecord, spineFile } from "../record/record.js";
import { checkEvents, type KernelMethod } from "./method.js";

/** Reads an experiment, and throws if its chain is damaged or a blob is missing or altered. */
export const readVerified = (dir: string, methods: readonly KernelMethod[]): ExperimentRecord =>
  readStored(dir, methods).record;

export interface Stored {
  readonly record: ExperimentRecord;
  /** A torn last line is no damage: a kill leaves one. */
  readonly isTorn: boolean;
}

export function readStored(dir: string, methods: readonly KernelMethod[]): Stored {
  if (withheldIn(dir))
    throw new InputError(`${dir} is a redacted copy. It can be verified and reported; this needs the original.`);
  const file = spineFile(dir);
  const record = new ExperimentRecord(dir);
  const found = examine(dir, undefined, (event) => record.add(event));
  // An empty spine is no damage either: a kill before the first event leaves one.
  if (!found.ok && !found.isTorn && statSync(file).size > 0)
    throw new SpineError("damaged", `${file}, line ${found.line}: ${found.reason}`);
  checkEvents(methods, record);
  return { record, isTorn: found.isTorn };
}
