import * as z from "zod";
import type { Changes } from "../../shell/tree.js";
import { BlobRef, DocRef } from "../../spine/blobs.js";

/** Answers that were made elsewhere, in place of an agent. */
export const Answers = z.object({
  /** Each task's answers, in the order of the tasks: a `GivenAnswers` document. */
  given: DocRef,
  counts: z.array(z.number()),
  /**
   * `unanswered` counts tasks with no answer, and `unmatched` answers with no task. `unapplied` lists the tasks whose
   * patch does not apply.
   */
  unanswered: z.number(),
  unmatched: z.number(),
  unapplied: z.array(z.string()),
  /**
   * How many conversations were matched to a task by the checks that they list, because their id named another task.
   */
  renumbered: z.number().optional(),
});
export type Answers = z.infer<typeof Answers>;

export const GivenAnswers = z.array(z.array(z.object({ said: BlobRef, changes: DocRef.optional() })));

/**
 * An answer that was made elsewhere. `changes` is undefined if the answer is missing, or is a patch that does not
 * apply. For a task with an environment, `said` is a Conversation as JSON.
 */
export interface Recorded {
  readonly said: string;
  readonly changes: Changes | undefined;
}
