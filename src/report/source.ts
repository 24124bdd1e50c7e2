import { readChain } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { verify } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { ExperimentRecord, spineFile } from "../record/record.js";
import { describeWithheld } from "./redact.js";

/** A spine as far as it is sound, and what a reader must be told of the rest. */
export interface Source {
  readonly record: ExperimentRecord;
  readonly isDamaged: boolean;
  readonly alerts: readonly string[];
}

export function readSource(dir: string): Source {
  const record = new ExperimentRecord(dir);
  let broken: string | undefined;
  try {
    const { damage } = readChain(spineFile(dir), (event) => record.add(event));
    broken = damage && `line ${damage.line}: ${damage.reason}`;
  } catch (error) {
    if (!(error instanceof SpineError)) throw error;
    broken = error.message;
  }
  if (broken)
    return {
      record,
      isDamaged: true,
      alerts: [`This spine is damaged: ${broken}. What follows is from the lines before that, and is no result.`],
    };
  const [verified, withheld] = [verify(dir), withheldIn(dir)];
  // A torn last line is what a kill leaves, or a writer at work.
  const isDamaged = !verified.ok && verified.line <= verified.events;
  const { status, reason } = record.ending;
  const alerts = [
    isDamaged && `This spine is damaged: line ${verified.line}: ${verified.reason}. What follows can't be relied on.`,
    status !== "complete" && `This experiment is unfinished (${status}): ${reason}. What follows is its state so far.`,
    withheld && describeWithheld(withheld),
  ];
  return { record, isDamaged, alerts: alerts.filter((alert) => typeof alert === "string") };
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
