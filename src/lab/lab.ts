import { Reading } from "../../shell/reading.js";
import { Stop } from "../../shell/stop.js";
import { type Changes, EMPTY } from "../../shell/tree.js";
import type { Verdict } from "../../shell/verdict.js";
import type { Blobs } from "../../spine/blobs.js";
import { type Harness, loadHarness, storeHarness } from "../harness/harness.js";
import { loadChanges, storeChanges } from "../record/changes.js";
import type { Contract } from "../record/contract.js";
import type { Decision } from "../record/decisions.js";
import type { Events, WorkEnding } from "../record/events.js";
import type { Outcome } from "../record/outcome.js";
import { NOTHING, type Spend, sum } from "../record/spend.js";
import { fingerprint } from "../stats/draws.js";
import type { Task } from "../tasks/task.js";
import { type Answer, ask, type Question } from "./ask.js";
import { type BlindLab, blindLab } from "./blind.js";
import { beneath, type Context, keyOf } from "./context.js";
import { briefFor } from "./hooks.js";
import { type RunOptions, runLoop } from "./loop.js";
import { Slots, wave } from "./slots.js";
import { openTaskJudge, type TaskJudge } from "./task-judge.js";

/** Deterministic given its steps: no clock, and no randomness but from the contract's seed. Its result is its record. */
export type Method<C extends Contract = Contract> = (contract: C, lab: Lab) => Promise<void>;

export interface Submission {
  readonly task: Task;
  readonly changes: Changes;
}

export interface Run extends Submission {
  /** The key of the event that ended it. */
  readonly key: string;
  readonly outcome: Outcome;
  readonly reason?: string | undefined;
  readonly attempts: number;
  /** Undefined for an invalid harness. */
  readonly executed: Harness | undefined;
  readonly revised: boolean;
  /** What the agent was told after each red. */
  readonly feedback: readonly string[];
  readonly last: Events["run.ended"]["last"];
  /** That the agent worked for. */
  readonly seconds: number;
  readonly spend: Spend;
}

type OutsideStep =
  | "limits.read"
  | "catalog.read"
  | "change.delivered"
  | "candidate.read"
  | "suite.updated"
  | "tests.reviewed"
  | "lineage.saved"
  | "layers.rehearsed"
  | "cell.ended"
  | "arm.ended"
  | "table.written"
  | "harness.written";
export type Outside = Pick<Context, "interrupt" | "approve" | "conductCell">;

/** The one door to effects. Each is a durable step, so a method needs no code to resume, meter or retry. */
export interface Lab {
  readonly dir: string;
  readonly blobs: Blobs;
  /** A Lab whose keys lie beneath this place. One place holds at most one run. */
  at(...place: (string | number)[]): Lab;
  /** At the same place, with no way to a verdict. */
  blind(): BlindLab;
  /** One attempt, unjudged. */
  work(harness: Harness, task: Task): Promise<Submission & { ending: WorkEnding }>;
  judge(submission: Submission): Promise<Verdict | { fault: string }>;
  /** The loop over those two. A harness that failed its form ends as `invalid-harness` before the agent spends anything. */
  run(harness: Harness | { invalid: string }, task: Task, options?: RunOptions): Promise<Run>;
  /** The verdict on the untouched tree, where that is the baseline and the judge gave one. */
  untouched(task: Task): Promise<Verdict | undefined>;
  ask<T>(question: Question<T>): Promise<Answer<T>>;
  /** A step that reads or changes the world outside. */
  outside<T extends OutsideStep>(type: T, effect: (outside: Outside) => Promise<Events[T]>): Promise<Events[T]>;
  /** One start of the judge's command, with no baseline, no guard and no verdict: for making tasks, not for scoring. */
  read(submission: Submission): Promise<Reading>;
  /** Runs `each` over the items at once, and gives the results in the items' order. */
  wave<T, R>(items: readonly T[], each: (item: T) => Promise<R>): Promise<R[]>;
  /** Records a decision. A replay computes it again and compares. */
  decide(decision: Decision): Promise<void>;
  /** What the steps consumed so far have cost, so that a replay sees the same. */
  spent(): Spend;
}

export function openLab(context: Context, jobs: number): Lab {
  const { dir, blobs, journal, contract, runner } = context;
  const slots = new Slots(jobs, context.interrupt);
  const taskJudges = new Map<string, Promise<TaskJudge>>();
  const judgeOf = (task: Task): Promise<TaskJudge> => {
    const taskJudge = taskJudges.get(task.ref.doc) ?? openTaskJudge(context, task);
    taskJudges.set(task.ref.doc, taskJudge);
    return taskJudge;
  };
  const slotted = <T>(effect: () => Promise<T>) => slots.run(effect);
  let spent = NOTHING;
  const consumed = <T extends { spend: Spend }>(step: T): T => {
    spent = sum([spent, step.spend]);
    return step;
  };

  const labAt = (place: string): Lab => ({
    dir,
    blobs,
    at: (...parts) => labAt(beneath(place, parts)),
    wave,
    spent: () => spent,
    blind: () => blindLab(context, place, async (effect) => consumed(await slotted(effect))),
    decide: (decision) => journal.decide("decision.made", `${place}/${decision.kind}`, { decision }),
    outside: (type, effect) => journal.step(type, `${place}/${type}`, () => effect(context)),
    async read({ task, changes }) {
      const key = `${keyOf(place, storeChanges(changes, blobs), task)}/reading`;
      const { reading } = await journal.step("tree.read", key, () =>
        slotted(async () => ({ reading: blobs.putDoc(await runner.read(task, changes)) })),
      );
      return blobs.getDoc(reading, Reading);
    },
    ask: async (question) => consumed(await ask(context, place, `${place}/${question.role}`, question, slotted)),
    untouched: (task) =>
      judgeOf(task).then(
        ({ untouched }) => untouched?.verdict,
        (error) => void judgeFault(error),
      ),

    async work(harness, task) {
      const key = `${keyOf(place, storeHarness(harness, blobs), task)}/1`;
      const worked = await slotted(async () => {
        const taskJudge = await judgeOf(task);
        const brief = briefFor(harness, task, [], undefined, blobs);
        const assignment = { key, place, attempt: 1, harness, task, taskJudge, brief, from: EMPTY };
        return journal.step("attempt.worked", key, () => runner.work(assignment));
      });
      return { task, changes: loadChanges(consumed(worked).changes, blobs), ending: worked.ending };
    },

    async judge({ task, changes }) {
      const key = keyOf(place, storeChanges(changes, blobs), task);
      const judged = () => judgeOf(task).then((taskJudge) => taskJudge.judge(changes));
      const { verdict, fault = "" } = await journal.step("tree.judged", key, () =>
        slotted(() =>
          judged().then(
            (judgement) => ({ place, verdict: judgement.verdict, judgement: blobs.putDoc(judgement) }),
            (error) => ({ place, fault: judgeFault(error) }),
          ),
        ),
      );
      return verdict ?? { fault };
    },

    async run(harness, task, options) {
      const stored = "invalid" in harness ? null : storeHarness(harness, blobs);
      const base = keyOf(place, stored, task);
      // Only `ralph run` can amend a run's own limits. The loop is then gone through again, over the same attempts.
      const key = contract.method === "run" ? `${base}/ended-${fingerprint(contract.limits)}` : `${base}/ended`;
      const unfinished = (outcome: Outcome, reason: string): Events["run.ended"] => {
        const changes = storeChanges(EMPTY, blobs);
        return {
          place,
          task: task.id,
          outcome,
          reason,
          attempts: 0,
          executed: stored,
          revised: false,
          changes,
          spend: NOTHING,
        };
      };
      const effect = async (): Promise<Events["run.ended"]> => {
        await journal.step("run.started", `${base}/started`, async () => ({ place, task: task.id, harness: stored }));
        if ("invalid" in harness) return unfinished("invalid-harness", harness.invalid);
        try {
          return await runLoop(
            context,
            { key: base, place, task, taskJudge: await judgeOf(task), ...options },
            harness,
          );
        } catch (error) {
          if (!(error instanceof Stop)) throw error;
          // One broken task must not hold up a suite. For `ralph run` there is nothing else to get on with.
          if (error.kind === "judge-fault" && contract.method !== "run") return unfinished(error.kind, error.message);
          await journal.note("run.stopped", {
            place,
            outcome: error.kind === "budget" || error.kind === "fleet-fault" ? "interrupted" : error.kind,
            reason: error.message,
          });
          throw error;
        }
      };
      return runOf(key, task, consumed(await journal.step("run.ended", key, () => slotted(effect))), blobs);
    },
  });
  return labAt("");
}

function runOf(key: string, task: Task, ended: Events["run.ended"], blobs: Blobs): Run {
  const { outcome, reason, attempts, revised, spend, last, seconds = 0, feedback = [], executed, changes } = ended;
  return {
    ...{ key, task, outcome, reason, attempts, revised, spend, last, seconds },
    feedback: feedback.map((text) => blobs.text(text)),
    executed: executed ? loadHarness(executed, blobs) : undefined,
    changes: loadChanges(changes, blobs),
  };
}

/** The reason of a judge's fault. Any other error goes on its way. */
function judgeFault(error: unknown): string {
  if (error instanceof Stop && error.kind === "judge-fault") return error.message;
  throw error;
}
