import * as z from "zod";
import { KNOBS } from "../../harness/form.js";

export const WORKSPACE_TOOLS = ["read", "edit", "shell"] as const;

/** What can be measured of any arm, of a cohort, and of an arm whose author chooses the tools. Each is a rate. */
export const MEASURES = {
  any: ["green", "first-attempt", "weakened", "unreported", "blocked"],
  cohort: ["late-green", "late-first-attempt", "flips", ...KNOBS.map((knob) => `flips:${knob}` as const)],
  authored: WORKSPACE_TOOLS.map((tool) => `admitted:${tool}` as const),
} as const;
export const Measure = z.enum(Object.values(MEASURES).flat());
export type Measure = z.infer<typeof Measure>;

/** The measure of `arm`, less that of `minus` if it is named, lies within the bounds. */
export const Prediction = z.strictObject({
  says: z.string().trim().min(1),
  measure: Measure.default("green"),
  arm: z.string(),
  minus: z.string().optional(),
  atLeast: z.number().min(-1).max(1).optional(),
  atMost: z.number().min(-1).max(1).optional(),
});
export type Prediction = z.infer<typeof Prediction>;

export const ArmRole = z.enum(["treatment", "control", "falsifier"]);

/** `start` is the hash of the first line of the arm's own spine, which holds its contract. */
export const ProbeArm = z.object({
  name: z.string(),
  role: ArmRole,
  start: z.string(),
  simulated: z.boolean(),
  model: z.string(),
  runs: z.number(),
  caps: z.object({ usd: z.number().nullable(), tokens: z.number() }).optional(),
});

/** `rate` is a mean over `units`: tasks, lineages or pairs. `hits` of `total` is the plain count. */
export const Measured = z.object({
  measure: Measure,
  rate: z.number(),
  units: z.number(),
  hits: z.number(),
  total: z.number(),
});
export type Measured = z.infer<typeof Measured>;
