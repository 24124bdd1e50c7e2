import * as z from "zod";
import { BlobRef, DocRef } from "../../spine/blobs.js";

/** Answers that were made elsewhere, in place of an agent. */
export const Answers = z.object({
  /** Those of each task, in the tasks' order: a document of `Given`. */
  given: DocRef,
  counts: z.array(z.number()),
  /** The tasks with no answer, the answers to no task of the suite, and the task of each patch that does not apply. */
  unanswered: z.number(),
  unmatched: z.number(),
  unapplied: z.array(z.string()),
  /** The conversations that were paired by the checks that they list, and not by their ids. */
  renumbered: z.number().optional(),
});
export type Answers = z.infer<typeof Answers>;

export const GivenAnswers = z.array(z.array(z.object({ said: BlobRef, changes: DocRef.optional() })));
