import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { defineStep } from "../../record/method-steps.js";

export const ChangeDelivered = defineStep(
  "change.delivered",
  z
    .object({
      applied: z.boolean(),
      files: z.array(z.string()),
      conflicts: z.array(z.string()),
      problem: z.string().optional(),
      /** Where it was written, if that is a copy of the contract's repository. */
      copy: z.string().optional(),
    })
    .describe("whether the change was applied"),
  { freeText: ["problem"] },
);

export const TestsReviewed = defineStep(
  "tests.reviewed",
  z.object({ approved: z.boolean(), tests: DocRef }).describe("your answer on drafted tests"),
);

export const LineageSaved = defineStep(
  "lineage.saved",
  z
    .object({ harness: DocRef, rejected: z.array(z.object({ text: z.string(), reason: z.string() })) })
    .describe("the harness that `--learn` handed on"),
  { freeText: ["text"] },
);

/** Why a pass stops while nobody can be asked about drafted tests. */
export const AWAITING_APPROVAL = "the drafted tests wait for your approval: resume in a terminal, or with --approve";
