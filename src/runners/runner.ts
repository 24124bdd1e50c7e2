import type { Judgement } from "../../shell/judge.js";
import type { Changes } from "../../shell/tree.js";
import type { Reading } from "../../shell/verdict.js";
import type { Writer } from "../../spine/writer.js";
import type { ExperimentBudget } from "../models/experiment-budget.js";
import type { Events } from "../record/events.js";
import type { Ledger } from "../record/ledger.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Task } from "../tasks/task.js";
import type { Pass } from "./context.js";
import type { Reply, RoleQuestion } from "./local/say.js";
import type { Assignment } from "./local/work.js";

/**
 * All that starts a process or calls a model. The loop, the verdicts' record and the decisions stay with the Lab, which
 * makes a step of each result. A Stop is thrown.
 */
export interface Runner {
  work(assignment: Assignment): Promise<Events["attempt.worked"]>;
  say(question: RoleQuestion): Promise<Reply>;
  /** One start of the judge, with these changes and hidden/ laid over the workspace. */
  read(task: Task, changes: Changes): Promise<Reading>;
  baseline(task: Task): Promise<Reading>;
  /** The changes must have passed the guard. A control is read on the machine that gave no verdict. */
  judge(task: Task, baseline: Reading, changes: Changes): Promise<Judgement>;
}

const forbidden = () => Promise.reject(new Error("A replay runs nothing."));

export const NO_RUNNER: Runner = {
  work: forbidden,
  say: forbidden,
  read: forbidden,
  baseline: forbidden,
  judge: forbidden,
};

/** What a runner is given for one pass. */
export interface Coordination extends Pass {
  readonly record: ExperimentRecord;
  readonly ledger: Ledger;
  readonly experimentBudget: ExperimentBudget;
  readonly writer: Writer;
}

/** `close` is called when the method has ended, and resolves once nothing more will be appended. */
export type OpenRunner = (coordination: Coordination) => Promise<Runner & { close(): Promise<void> }>;
