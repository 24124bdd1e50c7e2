import * as z from "zod";
import { Answers } from "../../record/answers.js";
import { Contract } from "../../record/contract.js";
import { Spend } from "../../record/spend.js";

export const EvalContract = Contract.extend({
  method: z.literal("eval"),
  trials: z.number(),
  answers: Answers.optional(),
  /** Before each run, an author chooses which tools it gets. */
  authorTools: z.boolean().optional(),
});
export type EvalContract = z.infer<typeof EvalContract>;

export const Score = z.object({ kind: z.literal("score"), passed: z.number(), total: z.number(), spend: Spend });

/** The runs of each task. */
export const trialsOf = ({ tasks, trials, answers }: EvalContract): number[] =>
  answers?.counts ?? tasks.map(() => trials);

export const evalPlace = (task: string, trial: number): string => `eval/${task}/${trial}`;
