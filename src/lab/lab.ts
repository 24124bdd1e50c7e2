import type * as z from "zod";
import type { Judgement } from "../../shell/judge.js";
import type { TestResult } from "../../shell/reports/result.js";
import type { Changes, Store } from "../../shell/tree.js";
import type { Reading, Verdict } from "../../shell/verdict.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import type { Harness } from "../harness/harness.js";
import type { Contract, Limits, Role } from "../record/contract.js";
import type { Decision, Obstacle } from "../record/decisions.js";
import type { WorkEnding } from "../record/events.js";
import type { StepType } from "../record/method-steps.js";
import type { ExperimentRecord } from "../record/record.js";
import type { Spend } from "../record/spend.js";
import type { Trace } from "../record/trace.js";
import type { BlindTask, Probeable } from "../tasks/blind-task.js";
import type { Task, TaskContent, TaskSettings } from "../tasks/task.js";
import type { NamedHarness } from "./named-harness.js";
import type { WorkCheck } from "./outside.js";
import type { Answer, Question, RunOptions } from "./questions.js";
import type { AnyHarness, AnyTask, Change, InvalidHarness, Run, Submission } from "./results.js";
import type { wave } from "./slots.js";

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };

/**
 * A method's algorithm. It is run again from the top on every resume and replay. So outside a step it reads no clock and
 * no file, it draws only from `Draws`, and it takes results in the order in which it asked for them.
 */
export type Algorithm<C extends Contract = Contract> = (contract: C, lab: Lab) => Promise<void>;

/** What a step's effect may use. */
export interface StepContext {
  /** Aborts with a Stop on Ctrl-C. */
  readonly interrupt: AbortSignal;
  /** The hash of the spine's last event. Undefined in a replay, where no effect runs. */
  readonly head?: (() => string) | undefined;
  /** Takes a child experiment to its end, or throws the Stop that ended it early. */
  readonly runChild?: ((name: string) => Promise<ExperimentRecord>) | undefined;
  /** Asks the user. Undefined when no one can be asked now. */
  readonly approve?: ((diff: string) => Promise<boolean | undefined>) | undefined;
}

export interface WorkOptions {
  /** Replaces the task's prompt. It is not part of the step's key, so it may be reworded. */
  readonly prompt?: string;
  /** Overrides some of the task's settings, such as the files that may be written. */
  readonly settings?: Partial<TaskSettings>;
}

/**
 * All that a method can do to the world. Each effect is a durable step: recorded once, metered, and free on every later
 * pass. So a method needs no code to resume, meter or retry. Built-in methods and users' own get this same Lab.
 */
export interface Lab {
  /** The experiment's folder. */
  readonly dir: string;
  readonly blobs: Blobs;
  /** A Lab for another place. To do the same thing twice, such as a second trial, do it at another place. */
  at(...place: (string | number)[]): Lab;
  /** One of the contract's tasks, by its id. One that is held out for `certify` is refused. */
  task(id: string): Task;

  /** Attempts until the judge says green or a limit is met. A named harness runs at NAME/TASK below this place. */
  run<H extends AnyHarness | InvalidHarness, T extends AnyTask>(
    harness: H,
    task: T,
    options?: RunOptions,
  ): Promise<Run<H, T>>;
  /** One attempt, unjudged. */
  work<T extends AnyTask>(harness: AnyHarness, task: T, options?: WorkOptions): Promise<Submission<T>>;
  /** Whether it is green. Null if the judge was at fault, which is no evidence. */
  judge(change: Change): Promise<boolean | null>;
  /** The same, with all that the judge found. */
  verdict(change: Change): Promise<Verdict | { fault: string }>;
  /** The verdict on the untouched tree, where that is the baseline and the judge gave one. */
  untouched(task: AnyTask): Promise<Verdict | undefined>;
  /** The same with the judge's output, for a method that goes on without a verdict. A resume does not ask the judge again. */
  untouchedOnce(task: AnyTask): Promise<Pick<Judgement, "verdict" | "readings"> | undefined>;
  /** The result of each test in that verdict. */
  untouchedTests(task: AnyTask): Promise<readonly TestResult[]>;
  /** One start of the judge's command, with no baseline, no guard and no verdict: for making tasks, not for scoring. */
  read(change: Change): Promise<TimedReading>;
  /** A Lab at the same place that cannot call the judge. */
  blind(): BlindLab;

  /** One model call. Undefined if the reply does not fit the schema. */
  ask<T>(prompt: string, schema: z.ZodType<T>): Promise<T | undefined>;
  /** The same for any role, with what it cost and why a reply did not fit. */
  askRole<T>(question: Question<T>): Promise<Answer<T>>;

  /** A harness with any of its files changed. Null deletes one. */
  edit(harness: AnyHarness, name: string, files: Readonly<Record<string, string | null>>): NamedHarness;
  /** Compares a champion with the first harness on the validation tasks, once. Call it outside any wave. */
  certify(champion: AnyHarness): Promise<Certified>;

  /** Records a value for the report. A replay computes it again and compares. */
  decide(name: string, value: Json): Promise<void>;
  /** The same for a decision of a kind that the method declares. */
  record<D extends Decision>(decision: D): Promise<void>;
  /** Does anything else once, and records its result: whatever depends on a file, a clock or a library's wording. */
  step<T extends object>(type: StepType<T>, effect: (outside: StepContext) => T | Promise<T>): Promise<T>;
  /** The limits, as a step, so that raising one changes what comes after it and nothing before. */
  limits(): Promise<Limits>;

  /** Does them at once, and gives the results in the items' order. Use it in place of `Promise.all`. */
  wave<T, R>(items: readonly T[], each: (item: T) => Promise<R>): Promise<R[]>;
  /** What the finished steps have cost. Between waves, a replay sees the same. */
  spent(): Spend;
}

export type TimedReading = Reading & { readonly seconds: number };

export interface Certified {
  readonly promoted: boolean;
  /** Why it is not promoted. */
  readonly obstacles: readonly Obstacle[];
  /** The bounds of its gain, as fractions. */
  readonly interval: readonly [number, number];
}

export interface Unjudged {
  readonly changes: Changes;
  readonly ending: WorkEnding;
  readonly said: string;
  readonly trace: Trace | undefined;
  readonly spend: Spend;
}

/** A Lab that has no judge, and accepts only tasks whose hidden files and solution were removed. */
export interface BlindLab {
  readonly store: Store;
  at(...place: (string | number)[]): BlindLab;
  /** A Lab in which runs on the same task share the reply to an identical request. */
  sharing(): BlindLab;
  solve(harness: Harness, task: BlindTask): Promise<Unjudged>;
  /**
   * Runs a role as an agent with tools, on a task that was built for it. The step's key is only its place, so the
   * prompt may be reworded. A brief that is a function is built only if the step is not on record. Where the contract
   * has the role outside, the pass stops until it has done work that `problemWith` accepts.
   */
  employ(
    role: Role,
    brief: TaskContent | (() => TaskContent),
    probeable: Probeable,
    problemWith?: WorkCheck,
  ): Promise<Unjudged>;
  refOf(harness: Harness): DocRef;
  wave: typeof wave;
  record: Lab["record"];
  step: Lab["step"];
}
