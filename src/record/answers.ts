import * as z from "zod";
import type { Changes } from "../../shell/tree.js";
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

export const Given = z.array(z.array(z.object({ said: BlobRef, changes: DocRef.optional() })));

/**
 * An answer that was made elsewhere. `changes` is undefined if the answer is missing, or is a patch that does not
 * apply. For a task with an environment, `said` is a Conversation as JSON.
 */
export interface Recorded {
  readonly said: string;
  readonly changes: Changes | undefined;
}
