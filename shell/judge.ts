import * as z from "zod";
import { Stop } from "./stop.js";
import type { Changes } from "./tree.js";
import { Reading, redWithoutTests, sameBehaviour, Verdict, verdictOf } from "./verdict.js";

/** The further runs of the judge that check a green. They are kept apart, so that no tripwire reaches the feedback. */
const Confirmation = z.object({
  /** A part of each tripwire's name. */
  secret: z.string(),
  planted: Reading.optional(),
  replanted: Reading.optional(),
  plantedBaseline: Reading.optional(),
  renamed: Reading.optional(),
  repeat: Reading.optional(),
});
export type Confirmation = z.infer<typeof Confirmation>;

/** Runs the judge once, on the submission or on the baseline's tree. `planted` is laid over that tree. */
export type Read = (
  which: "submission" | "baseline" | "planted" | "replanted" | "plantedBaseline" | "renamed" | "repeat",
  planted?: Changes,
) => Promise<Reading>;

export const readsBaseline = (which: Parameters<Read>[0]): boolean =>
  which === "baseline" || which === "plantedBaseline";

export const Judgement = z.object({
  verdict: Verdict,
  /** Every run of the judge on the submission, in order. */
  readings: z.array(Reading),
  control: Reading.optional(),
  confirmation: Confirmation.optional(),
});
export type Judgement = z.infer<typeof Judgement>;

/**
 * Runs the judge on the baseline, the tree that submissions are compared with. If it twice gives no result (it times
 * out, is killed or cannot start), there is nothing to compare with, and that is a judge fault.
 */
export async function takeBaseline(
  read: () => Promise<Reading>,
  describe: (reading: Reading) => string,
): Promise<Reading> {
  const first = await read();
  const reading = first.silence ? await read() : first;
  if (reading.silence)
    throw new Stop("judge-fault", `the judge ${reading.silence} on the baseline, twice${describe(reading)}`);
  return reading;
}

/**
 * Gives a verdict on a submission. If the judge gives no result (it times out, is killed or cannot start), it runs
 * again, and a green then needs two passes. If it still gives none while the baseline behaves as before, the submission
 * is the cause and is red. So an agent cannot hide a failure by making the judge hang.
 */
export async function judge(baseline: Reading, read: Read, verdictFrom = verdictOf): Promise<Judgement> {
  const readings: Reading[] = [];
  const next = async (): Promise<Verdict | undefined> => {
    const reading = await read("submission");
    readings.push(reading);
    return reading.silence ? undefined : verdictFrom(baseline, reading);
  };

  const first = await next();
  if (first) return { verdict: first, readings };
  const second = await next();
  const verdict = second?.green ? await next() : second;
  if (verdict) return { verdict, readings };

  const silence = `the judge ${readings.at(-1)?.silence}`;
  const control = await read("baseline");
  if (sameBehaviour(control, baseline)) return { verdict: redWithoutTests("no-verdict", [silence]), readings, control };
  throw new Stop("judge-fault", `${silence}, and no longer treats the baseline as it did before`);
}
