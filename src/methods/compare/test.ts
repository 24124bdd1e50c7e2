import * as z from "zod";
import type { Test } from "../../record/design.js";
import { betsFor } from "../../stats/betting.js";

/** What a user may say about how two harnesses are weighed. Gains and margins are fractions: 0.1 is ten points. */
export const TestSettings = z
  .strictObject({
    alpha: z.number().min(0.0001).max(0.2),
    gain: z.number().min(0.01).max(0.9),
    margin: z.number().min(0.001).max(0.5),
    wave: z.int().min(1).max(1024),
    metric: z.enum(["green", "score"]),
  })
  .partial();
export type TestSettings = z.infer<typeof TestSettings>;

export function testOf({ alpha = 0.05, gain = 0.1, margin = 0.05, wave = 4, metric }: TestSettings): Test {
  return {
    alpha,
    gain,
    margin,
    wave,
    mix: [...betsFor(gain).mix],
    futility: 0.2,
    maxMissing: 0.1,
    ...(metric === "score" && { metric }),
  };
}

export const PATIENCE = { worse: 10, equivalent: 60 };
