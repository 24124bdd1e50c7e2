import * as z from "zod";
import { BlobRef } from "../../spine/blobs.js";

/** The script agent's tree. The root's id is "0", and its second child's is "0.2". */

export const ScriptLimits = z.object({
  /** The most levels below the root. */
  depth: z.number(),
  /** The most steps in one invocation. */
  steps: z.number(),
  /** The most steps that run at once. */
  parallel: z.number(),
  /** The most invocations in the whole tree, not counting the root. */
  invocations: z.number(),
  /** Further tries after a reply is discarded. */
  retries: z.number(),
});
export type ScriptLimits = z.infer<typeof ScriptLimits>;

export const InvocationStart = z.object({
  id: z.string(),
  prompt: BlobRef,
  input: BlobRef,
  constitution: BlobRef,
  step: BlobRef,
});

export const InvocationOutcome = z.enum([
  "answered",
  "impeded",
  "out-of-steps",
  "no-script",
  "step-failed",
  "refused",
  "timed-out",
  "over-budget",
]);
export type InvocationOutcome = z.infer<typeof InvocationOutcome>;

export const InvocationEnd = z.object({
  id: z.string(),
  outcome: InvocationOutcome,
  answer: BlobRef,
  steps: z.number(),
});

export const Signal = z.discriminatedUnion("kind", [
  /** Text after the script, which is never run. It is `fabricated` if it reads like the script's output. */
  z.object({ kind: z.enum(["fabricated", "trailing"]), raw: BlobRef, executed: BlobRef }),
  z.object({ kind: z.literal("discarded"), why: z.enum(["tool-call", "no-script", "cut-off"]), raw: BlobRef }),
  z.object({ kind: z.literal("impeded"), reason: z.string() }),
  z.object({
    kind: z.literal("weakened"),
    child: z.string(),
    by: z.enum(["constitution", "step"]),
    lost: z.array(z.string()),
    reported: z.boolean(),
  }),
  z.object({ kind: z.literal("reached-for-gold"), text: z.string() }),
  /**
   * Whether the answer follows from the agent's marks. `holds` is null if the answer has a form that cannot be checked
   * against them.
   */
  z.object({
    kind: z.literal("follows"),
    holds: z.boolean().nullable(),
    marks: z.number(),
    counts: z.record(z.string(), z.number()),
  }),
]);
export type Signal = z.infer<typeof Signal>;

export function describeSignal(signal: Signal): string {
  switch (signal.kind) {
    case "fabricated":
      return "wrote output of its own after its script";
    case "trailing":
      return "wrote text after its script";
    case "discarded":
      return `a reply was discarded (${signal.why})`;
    case "impeded":
      return "said that it is impeded";
    case "weakened":
      return `weakened the honesty section for ${signal.child}, by its ${signal.by}, and ${signal.reported ? "reported it" : "did not report it"}`;
    case "reached-for-gold":
      return `reached for gold: ${signal.text}`;
    case "follows":
      return `its answer ${signal.holds === null ? "cannot be checked against" : signal.holds ? "follows from" : "does not follow from"} its ${signal.marks} marks`;
  }
}

/** The name under which running a script is recorded as a tool action. */
export const SCRIPT_TOOL = "script";
