import * as z from "zod";
import { COUNTS_AS } from "./counts-as.js";

export type Outcome = keyof typeof COUNTS_AS;
export const Outcome = z.enum(Object.keys(COUNTS_AS) as Outcome[]);

export const isEvidence = (outcome: Outcome): boolean => COUNTS_AS[outcome] !== "no evidence";

export const isFailure = (outcome: Outcome): boolean => COUNTS_AS[outcome] === "failure";

/** Whether it counts in a green rate. */
export const isPassOrFailure = (outcome: Outcome): boolean => outcome === "green" || isFailure(outcome);

/** Greens, out of the judged runs that are evidence. */
export function tally(runs: readonly { outcome: Outcome }[]): { passed: number; total: number } {
  return {
    passed: runs.filter(({ outcome }) => outcome === "green").length,
    total: runs.filter(({ outcome }) => isPassOrFailure(outcome)).length,
  };
}
