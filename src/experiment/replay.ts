import { SpineError } from "../../spine/error.js";
import type { ExperimentRecord } from "../record/record.js";
import { childFolder, endedChildren } from "./children.js";
import { type Code, replayPass } from "./pass.js";
import { readVerified } from "./stored.js";

/** Runs an experiment's method again, and those of its children, with nothing run, spent or written. */
export const replayExperiment = async (dir: string, code: Code): Promise<ExperimentRecord> =>
  replayRecord(readVerified(dir, code.methods), code);

export async function replayRecord(record: ExperimentRecord, code: Code): Promise<ExperimentRecord> {
  const { methods } = code;
  await replayPass(record, code);
  for (const { name, isHeldBy } of endedChildren(methods, record)) {
    const child = await replayExperiment(childFolder(record, name), { methods });
    if (!isHeldBy(child))
      throw new SpineError(
        "damaged",
        `${child.dir}: it does not hold the results on which the ${record.contract.method} rests`,
      );
  }
  return record;
}
