import * as z from "zod";
import { Contract } from "../../record/contract.js";
import { defineStep } from "../../record/method-steps.js";
import { UNFAIRNESS } from "../../tasks/fairness/unfairness.js";
import { IssueSource } from "../../tasks/mining/issues.js";

export const RewriteContract = Contract.extend({
  method: z.literal("rewrite"),
  /** The folder that holds the tasks' folders. */
  suite: z.string(),
  issues: IssueSource.optional(),
});
export type RewriteContract = z.infer<typeof RewriteContract>;

export const UNFAIR_FOLDER = ".unfair";
export const ORIGINAL_PROMPT = "original-prompt.md";

export const PromptDescribed = defineStep(
  "prompt.described",
  z
    .object({ prompt: z.string(), unfair: UNFAIRNESS.schema.optional() })
    .describe("a prompt with its issues and its changelog"),
  { freeText: ["prompt", "text"] },
);

export const PromptRewritten = defineStep(
  "prompt.rewritten",
  z
    .object({
      task: z.string(),
      result: z.enum(["unchanged", "rewritten", "set-aside", "edited-meanwhile"]),
      /** The names and texts that were added. */
      stated: z.array(z.string()),
      unfair: UNFAIRNESS.schema.optional(),
    })
    .describe("what was done to a task's folder"),
  { freeText: ["stated", "text"] },
);
