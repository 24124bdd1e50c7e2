import * as z from "zod";
import { InputError } from "../../input/error.js";
import type { GateTerms } from "../../lab/certify.js";
import { isCheckMetric } from "../../record/checks.js";
import type { Test } from "../../record/design.js";
import { settingsGroup } from "../../settings/groups.js";
import { betsFor } from "../../stats/betting.js";

/** The settings for comparing two harnesses. Gains and margins are fractions: 0.1 is ten points. */
export const TestSettings = z.strictObject(
  settingsGroup("Evidence", {
    alpha: z.number().min(0.0001).max(0.2).describe("the error rate (default: 0.05)"),
    gain: z
      .number()
      .min(0.01)
      .max(0.9)
      .describe("the gain worth finding, as a fraction; the test is tuned for it (default: 0.1, which is ten points)"),
    margin: z
      .number()
      .min(0.001)
      .max(0.5)
      .describe("a difference that counts as none (default: compare 0.05, evolve and ablate 0.1)"),
    wave: z.int().min(1).max(1024).describe("tasks that run between two looks at the evidence (default: 4)"),
    metric: z
      .string()
      .min(1)
      .describe(
        "what is weighed: `green`, the `score` where a judge gives partial credit, a check by its name, or `all-checks` (default: `green`)",
      ),
  }),
);
export type TestSettings = z.infer<typeof TestSettings>;

/**
 * A gain is what users look for, so nearly all of its alpha is kept for the last task. A loss gets more of it early, so
 * that a bad harness is not run for long. The bets are there to end a sweep, so half of them is on the largest stake.
 */
const EXACT = {
  early: { above: 0.02, below: 0.5 },
  mix: [
    { times: 1, weight: 0.5 },
    { times: 100, weight: 0.5 },
  ],
  futility: 0.05,
};

/** With more tasks than this, the bets find the gain worth finding long before the last one, and so cost less. */
export const MAX_UNITS_FOR_EXACT = 400;

/** `gate` is left out where the number of tasks is fixed, and no sequential test is made. */
export function testOf(
  { alpha = 0.05, gain = 0.1, margin = 0.05, wave = 4, metric }: TestSettings,
  gate?: GateTerms["gate"],
): Test {
  if (!gate && isCheckMetric(metric))
    throw new InputError(
      `--metric: expected green or score, but got ${JSON.stringify(metric)}. A check can be the metric only in a comparison of two harnesses or evals, an ablation or a single evolution.`,
    );
  return {
    alpha,
    gain,
    margin,
    wave,
    ...(gate === "exact" ? EXACT : { mix: [...betsFor(gain).mix], futility: 0.2 }),
    maxMissing: 0.1,
    ...(metric !== undefined && metric !== "green" && { metric }),
  };
}

export const PATIENCE = { worse: 10, equivalent: 60 };
