import type { ListedTask } from "../lab/listed-task.js";
import type { NamedHarness } from "../lab/named-harness.js";
import type { Run as AnyRun, Submission as AnySubmission } from "../lab/results.js";

/** The Lab's results, for the harnesses and tasks that a user's method is given. */
export type Run = AnyRun<NamedHarness, ListedTask>;
export type Submission = AnySubmission<ListedTask>;
