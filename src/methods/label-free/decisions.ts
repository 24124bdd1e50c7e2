import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { PROGRAM_FILE } from "../../harness/guests.js";
import { defineStep } from "../../record/method-steps.js";
import { defineReasons, quoting, withFacts } from "../../record/reasons.js";
import { Spend } from "../../record/spend.js";

/** Why a proposed program may not run. */
export const PROGRAM_PROBLEMS = defineReasons({
  "no-program": `it left no new ${PROGRAM_FILE}`,
  "too-long": withFacts({ characters: z.number() }, ({ characters }) => `it is over ${characters} characters`),
  tried: "it is a program that has been tried",
  "not-loading": quoting((error) => `it does not load: ${error}`),
  leak: "it names a task, or copies its prompt",
});
export type ProgramProblem = z.infer<typeof PROGRAM_PROBLEMS.schema>;

/** Why the selector role made no valid choice. */
export const CHOICE_PROBLEMS = defineReasons({
  "no-children": "no child came through, so there was nothing to choose",
  "bad-choice": quoting((error) => `the selector made no valid choice: ${error}`),
  "no-candidate": "the selector named no candidate",
});

/** One proposal of a batch. With no harness, its parent stays. */
export const Child = z.object({
  kind: z.literal("child"),
  batch: z.number(),
  round: z.number(),
  branch: z.number(),
  parent: DocRef,
  harness: DocRef.nullable(),
  problem: PROGRAM_PROBLEMS.schema.nullable(),
});

/** The selector role's choice, made with no verdict. `spend` counts a shared reply once. */
export const Commit = z.object({
  kind: z.literal("commit"),
  batch: z.number(),
  incoming: DocRef,
  committed: DocRef,
  /** In the order in which the selector role saw them. */
  candidates: z.array(DocRef),
  /** The selector role's reason, as it wrote it. */
  evidence: z.string(),
  /** What the committed program failed with, where it broke on a task. */
  failure: z.string().nullable(),
  problem: CHOICE_PROBLEMS.schema.nullable(),
  spend: Spend,
});

/** A batch's greens, of its `judged` tasks. They are worked out after its commit, and nothing acts on them. */
export const BatchJudged = z.object({
  kind: z.literal("hindsight"),
  batch: z.number(),
  judged: z.number(),
  faults: z.number(),
  committed: z.number(),
  incoming: z.number(),
  seed: z.number(),
  /**
   * The control: `n` samples of the starting harness, for the batch's cost. `voted` picks one by majority, and `any`
   * counts a task if any sample is green.
   */
  bestOfN: z.object({ n: z.number(), voted: z.number(), any: z.number(), spend: Spend }),
  tasks: z.array(z.object({ task: z.string(), committed: z.boolean(), incoming: z.boolean(), seed: z.boolean() })),
  /** The best of the candidates that were not committed. */
  missed: z.object({ harness: DocRef, passed: z.number() }).nullable(),
});

/** This is a recorded step because the program is loaded under a time limit. */
export const ProgramChecked = defineStep(
  "program.checked",
  z.object({ problem: Child.shape.problem }).describe("whether a proposed program may run"),
  { freeText: ["text"] },
);

export interface ReadChoice extends Pick<z.infer<typeof Commit>, "evidence" | "problem"> {
  readonly chosen?: DocRef | undefined;
}

/** This is a recorded step because a library words what is wrong. The choice itself is read again in every replay. */
export const ChoiceRead = defineStep(
  "choice.read",
  z.object({ problem: Commit.shape.problem }).describe("whether the selector named a candidate"),
  { freeText: ["text"] },
);

export const HarnessWritten = defineStep(
  "harness.written",
  z.object({ harness: DocRef }).describe("the last commit of a label-free evolution"),
);
