import type * as z from "zod";
import type { Report } from "../../../shell/reports/result.js";
import type { Dependency } from "../../../shell/sandbox-dirs.js";

/** What a rule that has to execute an answer is given. */
export interface Execution {
  readonly answer: string;
  /** A text file of the workspace. */
  read(path: string): string | undefined;
  readonly dependencies: readonly Dependency[];
  readonly timeoutS: number;
  readonly interrupt: AbortSignal;
}

/** A judge that is built in. It turns a text into test results by a task's gold, and starts no process. */
export interface Rule<Gold = unknown> {
  /** The answer's file, or what the task's own judge prints. */
  readonly reads: "answer" | "output";
  readonly gold: z.ZodType<Gold>;
  /** Must be pure, as an audit calls it again. `usual` is what test runners' formats find in the text. */
  mark(text: string, gold: Gold, usual: Report | undefined): Report;
  /** Gives the text to mark, in place of the answer. It is recorded, as a command's output is. */
  execute?(execution: Execution, gold: Gold): Promise<string>;
  /** A warning that reports show with every result of this rule. */
  readonly caveat?: string;
}

export const resultsOf = (tests: readonly (readonly [name: string, passes: boolean])[]): Report => ({
  results: tests.map(([name, passes]) => ({ name, status: passes ? "pass" : "fail", kind: "test" })),
  incomplete: false,
});

export const rightIf = (isRight: boolean): Report => resultsOf([["the check of the answer", isRight]]);

/** Green only at full marks. */
export const scored = (score: number): Report => ({ ...rightIf(score === 1), score });

/** A rule on the answer that gives no partial credit. */
export const matching = <Gold>(
  gold: z.ZodType<Gold>,
  isRight: (answer: string, gold: Gold) => boolean,
): Rule<Gold> => ({
  reads: "answer",
  gold,
  mark: (answer, own) => rightIf(isRight(answer, own)),
});
