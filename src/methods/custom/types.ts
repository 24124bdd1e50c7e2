import type { ZodType } from "zod";

/** What a user's own method and agent are written against. Nothing here names a type of the rest of the source. */

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json | undefined };
export type Params = Readonly<Record<string, Json>>;

/**
 * Chooses which runs to make. It is run again from the top on every resume and replay, so it must use no clock, no file and no
 * randomness but `Draws`, and must take results in the order in which it asked for them.
 */
export interface Method<P extends Params = Params> {
  readonly name: string;
  /** Raise it when the method decides differently. An experiment goes on only under the version that began it. */
  readonly version?: number;
  /** The defaults of its tunable values, which are frozen in the contract. */
  readonly params?: P;
  /** Set it if the method calls `lab.ask`. */
  readonly asks?: boolean;
  /** In place of the agent that the settings name. It runs in this process, and so not on workers. */
  readonly agent?: Agent;
  /** What it returns is recorded as the experiment's result. */
  run(contract: Contract<P>, lab: Lab): Promise<Json | undefined> | Promise<void>;
}

export interface Contract<P extends Params = Params> {
  readonly harnesses: readonly [Harness, ...Harness[]];
  readonly tasks: readonly Task[];
  readonly params: P;
  readonly seed: number;
}

export interface Harness {
  readonly name: string;
  readonly hash: string;
  /** Its text files, by path. */
  readonly files: Readonly<Record<string, string>>;
}

export interface Task {
  readonly id: string;
  readonly prompt: string;
  readonly tags: readonly string[];
  /** Tasks of one group are one unit of evidence. */
  readonly group: string | undefined;
}

export interface Spend {
  /** Null where a model has no price. */
  readonly usd: number | null;
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly calls: number;
}

export interface Run {
  readonly harness: Harness;
  readonly task: Task;
  /** `judge-fault` is no evidence. Every other outcome but `green` is a failure. */
  readonly outcome: "green" | "red" | "stalled" | "over-budget" | "impeded" | "invalid-harness" | "judge-fault";
  readonly attempts: number;
  /** What the agent was told after each red. */
  readonly feedback: readonly string[];
  readonly spend: Spend;
}

/** One attempt's work, not yet judged. */
export interface Submission {
  readonly task: Task;
  /** The paths that it changed. */
  readonly changed: readonly string[];
}

/** The one door to effects. Each is a durable step: recorded once, metered, and free on every later pass. */
export interface Lab {
  /** A Lab for another place. To do the same thing twice, such as a second trial, do it at another place. */
  at(...place: (string | number)[]): Lab;
  /** Attempts until the judge says green or a limit is met. */
  run(harness: Harness, task: Task): Promise<Run>;
  work(harness: Harness, task: Task): Promise<Submission>;
  /** Whether it is green. Null if the judge was at fault, which is no evidence. */
  judge(submission: Submission): Promise<boolean | null>;
  /** One model call. Undefined if the reply does not fit the schema. */
  ask<T>(prompt: string, schema: ZodType<T>): Promise<T | undefined>;
  /** A harness with these files changed: AGENTS.md, and those under skills/ and notes/. Null deletes one. */
  edit(harness: Harness, name: string, files: Readonly<Record<string, string | null>>): Harness;
  /** Does them at once, and gives the results in the items' order. Use it in place of `Promise.all`. */
  wave<T, R>(items: readonly T[], each: (item: T) => Promise<R>): Promise<R[]>;
  /** Records a decision for the report. A replay computes it again and compares. */
  decide(name: string, value: Json): Promise<void>;
  /** What the finished steps have cost. Between waves, a replay sees the same. */
  spent(): Spend;
}

/**
 * One attempt at a task. It gives what it has to say, which is the answer where a task takes a reply. Like a method it is
 * run again on a resume, so it must await each effect before the next.
 */
export type Agent = (job: Job) => Promise<string>;

/** When a limit is met, these throw, and the work so far is judged. */
export interface Job {
  readonly prompt: string;
  /** The harness's instructions and skills. */
  readonly instructions: string;
  /** One model call, through the gateway. */
  say(messages: readonly { role: "system" | "user" | "assistant"; content: string }[]): Promise<string>;
  /** A text file of the workspace, or a folder's listing. A mistake in these three comes back as "Error: ...". */
  read(path: string): Promise<string>;
  write(path: string, text: string): Promise<string>;
  /** Runs in the sandbox, and gives the output with the exit code. */
  shell(command: string): Promise<string>;
}
