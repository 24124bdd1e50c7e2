import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { defineStep } from "../../record/method-steps.js";
import { defineReasons, quoting, withFacts } from "../../record/reasons.js";
import { TASK_PROBLEM_WORDS } from "../check/decisions.js";

const withOutput = (reason: string) => (text: string) => (text ? `${reason}: ${text}` : reason);

/** Why a commit makes no task. What follows a colon is particular to the commit. */
export const DROP_REASONS = defineReasons({
  ...TASK_PROBLEM_WORDS,
  "too-large": "is too large",
  "no-message": "has no message",
  "only-protected": "changes only protected files",
  "setup-failed": withFacts({ text: z.string().optional() }, ({ text = "" }) => withOutput("its set-up failed")(text)),
  "judge-silent": withFacts({ silence: z.string(), text: z.string() }, ({ silence, text }) =>
    withOutput(`the judge ${silence}`)(text),
  ),
  "reference-fails": quoting(withOutput("the reference is red")),
});
export type DropReason = z.infer<typeof DROP_REASONS.schema>;

/** The part of a reason that many commits share, and the rest. */
export function describeDrop(reason: DropReason): { kind: string; detail: string | undefined } {
  const [kind = "", detail] = DROP_REASONS.describe(reason).split(/: (.*)/s);
  return { kind, detail };
}

/** A commit that was tried. Without `dropped`, it is a task of the suite. */
export const CandidateChecked = z.object({
  kind: z.literal("candidate"),
  id: z.string(),
  dropped: DROP_REASONS.schema.optional(),
});

export const CandidateRead = defineStep(
  "candidate.read",
  z
    .object({
      task: DocRef.optional(),
      narrowed: z.string().optional(),
      dropped: DROP_REASONS.schema.optional(),
      /** The output of a set-up that failed. */
      detail: z.string().optional(),
      time: z.number(),
    })
    .describe("a commit as a task"),
  { freeText: ["detail", "narrowed"] },
);

export const SuiteUpdated = defineStep(
  "suite.updated",
  z.object({ task: z.string() }).describe("a mined task's entry in the suite"),
);
