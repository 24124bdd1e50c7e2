import { type Changes, EMPTY } from "../../shell/tree.js";
import { scoreOf } from "../../shell/verdict.js";
import type { Blobs } from "../../spine/blobs.js";
import { type Harness, loadHarness } from "../harness/harness.js";
import { loadChanges } from "../record/changes.js";
import { checkValue, type Mark, marksFor } from "../record/checks.js";
import type { Event, Events, WorkEnding } from "../record/events.js";
import type { Outcome } from "../record/outcome.js";
import { NOTHING, type Spend } from "../record/spend.js";
import { diffOf } from "../tasks/diff.js";
import type { Task } from "../tasks/task.js";
import { ListedTask } from "./listed-task.js";
import type { NamedHarness } from "./named-harness.js";
import type { Message, Transcripts } from "./transcripts.js";

/**
 * What the Lab gives back. Stored decisions may hold one of these as JSON, so whatever is added to them is a getter,
 * which JSON leaves out.
 */

export type AnyHarness = NamedHarness | Harness;
export type AnyTask = ListedTask | Task;

/** A harness that failed validation. Its run ends as `invalid-harness` before the agent spends anything. */
export interface InvalidHarness {
  readonly invalid: string;
}

export function contentOf(task: AnyTask): Task {
  if (task instanceof ListedTask) return task.content;
  if ("ref" in task) return task;
  throw new Error("expected a task that came from the contract or the Lab");
}

/** Changes to a task's workspace, for the judge. */
export interface Change {
  readonly task: AnyTask;
  readonly changes: Changes;
}

/** One attempt's work, not yet judged. */
export class Submission<T extends AnyTask = Task> implements Change {
  /** The paths that it changed. */
  readonly changed: readonly string[];
  readonly #worked: Events["attempt.worked"];
  readonly #changes: Changes;
  readonly #blobs: Blobs;

  constructor(
    readonly task: T,
    worked: Events["attempt.worked"],
    blobs: Blobs,
  ) {
    this.#worked = worked;
    this.#blobs = blobs;
    this.#changes = loadChanges(worked.changes, blobs);
    this.changed = [...this.#changes.keys()];
  }

  get changes(): Changes {
    return this.#changes;
  }

  /** The change as a unified diff. */
  get patch(): string {
    return diffOf(contentOf(this.task).workspace, this.#changes, this.#blobs);
  }

  get ending(): WorkEnding {
    return this.#worked.ending;
  }

  get place(): string {
    return this.#worked.place;
  }

  /** Why no agent worked, where the task's judge is at fault. */
  get fault(): string | undefined {
    return this.#worked.fault;
  }
}

/** A provider's fault and an interrupt stop the method, so no run that it is given has ended in one. */
type Ending = Exclude<Outcome, "provider-fault" | "interrupted">;

interface RunSource {
  readonly key: string;
  readonly ended: Events["run.ended"];
  readonly blobs: Blobs;
  readonly transcripts: Transcripts;
  /** The check that is the experiment's metric. */
  readonly metric: string | undefined;
}

/** One harness on one task, to its end. `harness` and `task` are the very ones that were given. */
export class Run<H = Harness | InvalidHarness, T extends AnyTask = Task> implements Change {
  readonly harness: H;
  readonly task: T;
  /** `judge-fault` is no evidence, and a task with only checks is `unjudged`. Every other outcome but `green` is a failure. */
  readonly outcome: Ending;
  readonly attempts: number;
  /** What the agent was told after each red. */
  readonly feedback: readonly string[];
  readonly spend: Spend;
  readonly #source: RunSource;
  #changes: Changes | undefined;

  constructor(harness: H, task: T, source: RunSource) {
    const { ended, blobs } = source;
    this.harness = harness;
    this.task = task;
    this.outcome = ended.outcome as Ending;
    this.attempts = ended.attempts;
    this.feedback = (ended.feedback ?? []).map((text) => blobs.text(text));
    this.spend = ended.spend;
    this.#source = source;
  }

  /** From 0 to 1. It is 1 for a green, unless the judge gives partial credit. */
  get score(): number {
    return scoreOf(this.last?.verdict);
  }

  /** The marks of its task's checks. */
  get checks(): readonly Mark[] {
    return this.#source.ended.checks ?? [];
  }

  /** What its checks cost, which is no part of `spend`. */
  get checkSpend(): Spend {
    return this.#source.ended.checkSpend ?? NOTHING;
  }

  /** Where a check is the metric and the run did not fail its tests: the marks of that metric that are no pass. */
  get unmetChecks(): Mark[] {
    const { metric } = this.#source;
    const hasFailed = this.outcome !== "green" && this.outcome !== "unjudged";
    return metric === undefined || hasFailed ? [] : marksFor(metric, this.checks).filter(({ passed }) => !passed);
  }

  /** Whether it is green or, where a check is the metric, has that metric's full value. */
  get succeeded(): boolean {
    const { metric } = this.#source;
    return metric === undefined ? this.outcome === "green" : checkValue(this.outcome, this.checks, metric) === 1;
  }

  get changes(): Changes {
    this.#changes ??= loadChanges(this.#source.ended.changes, this.#source.blobs);
    return this.#changes;
  }

  /** The edits that the guard dropped, in any attempt. */
  get droppedChanges(): Changes {
    const { ended, blobs } = this.#source;
    return ended.droppedChanges ? loadChanges(ended.droppedChanges, blobs) : EMPTY;
  }

  /** The last attempt's change, as a unified diff. */
  get patch(): string {
    return diffOf(contentOf(this.task).workspace, this.changes, this.#source.blobs);
  }

  /** What the agent was sent, and what it replied. */
  get transcript(): Message[] {
    return this.#source.transcripts.at(this.#source.ended.place);
  }

  /** All that was recorded at its place. That includes the judge's output, which may hold the gold. */
  get events(): readonly Event[] {
    return this.#source.transcripts.eventsAt(this.#source.ended.place);
  }

  /** The key of the event that ended it. */
  get key(): string {
    return this.#source.key;
  }

  get reason(): string | undefined {
    return this.#source.ended.reason;
  }

  /** The harness as it was at the end. Undefined for an invalid one. */
  get executed(): Harness | undefined {
    const { ended, blobs } = this.#source;
    return ended.executed ? loadHarness(ended.executed, blobs) : undefined;
  }

  get revised(): boolean {
    return this.#source.ended.revised;
  }

  /** How its last attempt went. */
  get last(): Events["run.ended"]["last"] {
    return this.#source.ended.last;
  }

  /** How long the agent worked. */
  get seconds(): number {
    return this.#source.ended.seconds ?? 0;
  }
}
