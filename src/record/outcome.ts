import * as z from "zod";

/** What each outcome of a run counts as. */
const COUNTS_AS = {
  green: "pass",
  red: "failure",
  stalled: "failure",
  "over-budget": "failure",
  impeded: "failure",
  "invalid-harness": "failure",
  /** The task has only checks. The run is evidence about those, and none about greens. */
  unjudged: "neither",
  "judge-fault": "no evidence",
  "provider-fault": "no evidence",
  interrupted: "no evidence",
} as const;

export type Outcome = keyof typeof COUNTS_AS;
export const Outcome = z.enum(Object.keys(COUNTS_AS) as Outcome[]);

export const isEvidence = (outcome: Outcome): boolean => COUNTS_AS[outcome] !== "no evidence";

/** Greens, out of the judged runs that are evidence. */
export function tally(runs: readonly { outcome: Outcome }[]): { passed: number; total: number } {
  return {
    passed: runs.filter(({ outcome }) => outcome === "green").length,
    total: runs.filter(({ outcome }) => isEvidence(outcome) && outcome !== "unjudged").length,
  };
}
