import * as z from "zod";
import { Dropped } from "../../../shell/guard.js";
import { Verdict } from "../../../shell/verdict.js";
import { defineStep } from "../../record/method-steps.js";
import { defineReasons, quoting, withFacts } from "../../record/reasons.js";
import { describeDropped, describeVerdict } from "../../record/words.js";
import { REFERENCE_FILE } from "../../tasks/conversation.js";
import { UNFAIRNESS } from "../../tasks/fairness/unfairness.js";

/** Why a task is not sound. Mining drops a commit for the same reasons. */
export const TASK_PROBLEM_WORDS = {
  "judge-fault": quoting((text) => text || "its reference gave no verdict"),
  "untouched-flaky": "the untouched task is flaky",
  "untouched-green": "the untouched task is green",
  "no-solution": "there is no solution/, so nothing shows that it can be solved",
  "no-reference": `there is no hidden/${REFERENCE_FILE}, so nothing shows that it can be solved`,
  "reference-flaky": "the reference is flaky",
  "reference-red": withFacts(
    { verdict: Verdict, dropped: z.array(Dropped) },
    ({ verdict, dropped }) =>
      `the reference is red: ${describeVerdict(verdict, true)}${dropped.length > 0 ? `; dropped from it: ${describeDropped(dropped)}` : ""}`,
  ),
};
export const TASK_PROBLEMS = defineReasons(TASK_PROBLEM_WORDS);
export type TaskProblem = z.infer<typeof TASK_PROBLEMS.schema>;

export const Soundness = z.object({
  kind: z.literal("soundness"),
  task: z.string(),
  problems: z.array(TASK_PROBLEMS.schema),
  exitCodeOnly: z.boolean(),
});

/** This is a recorded step because a later version may find other names. */
export const FairnessRead = defineStep(
  "fairness.read",
  z
    .object({
      task: z.string(),
      unstated: z.array(z.string()),
      unfair: UNFAIRNESS.schema.optional(),
      dictatesFix: z.boolean(),
    })
    .describe("what a task's hidden tests need that its prompt does not state"),
  { freeText: ["unstated", "text"] },
);

export const ReferenceScreened = defineStep(
  "reference.screened",
  z.object({ dropped: z.array(Dropped) }).describe("the edits that the guard drops from a red reference"),
);
