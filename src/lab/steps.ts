import type { Judgement } from "../../shell/judge.js";
import { Stop } from "../../shell/stop.js";
import { type Changes, EMPTY } from "../../shell/tree.js";
import { Reading, type Verdict } from "../../shell/verdict.js";
import type { Blobs } from "../../spine/blobs.js";
import { type Harness, storeHarness } from "../harness/harness.js";
import { storeChanges } from "../record/changes.js";
import type { Events } from "../record/events.js";
import type { Outcome } from "../record/outcome.js";
import { NOTHING, type Spend, sum } from "../record/spend.js";
import { fingerprint } from "../stats/draws.js";
import { hasOnlyChecks } from "../tasks/checks.js";
import { asTask, type Task } from "../tasks/task.js";
import { withMarks } from "./checks/mark-run.js";
import { type Context, keyOf } from "./context.js";
import { briefFor } from "./hooks.js";
import type { TimedReading, WorkOptions } from "./lab.js";
import { runLoop } from "./loop.js";
import type { RunOptions } from "./questions.js";
import type { InvalidHarness } from "./results.js";
import { Slots } from "./slots.js";
import { openTaskJudge, type TaskJudge } from "./task-judge.js";
import { Transcripts } from "./transcripts.js";
import { runUnjudged } from "./unjudged-run.js";

/** The Lab's steps that need a runner, for one pass. It owns what all places share: the slots, the judges and the spend. */
export class RunnerSteps {
  spent = NOTHING;
  readonly transcripts: Transcripts;
  readonly #slots: Slots;
  readonly #judges = new Map<string, Promise<TaskJudge>>();
  /** The key of the run at each place. */
  readonly #runs = new Map<string, string>();

  constructor(
    readonly context: Context,
    jobs: number,
  ) {
    this.#slots = new Slots(jobs, context.interrupt);
    this.transcripts = new Transcripts(context.events, context.blobs);
  }

  /** Only an effect takes a slot. A recorded step must not wait for one, or a replay would stop at the first gap. */
  readonly inSlot = <T>(effect: () => Promise<T>): Promise<T> => this.#slots.run(effect);

  /** Adds a finished step's cost to `spent`. */
  counted<T extends { spend: Spend }>(step: T): T {
    this.spent = sum([this.spent, step.spend]);
    return step;
  }

  async attempt(key: string, effect: () => Promise<Events["attempt.worked"]>): Promise<Events["attempt.worked"]> {
    return this.counted(await this.context.journal.step("attempt.worked", key, () => this.inSlot(effect)));
  }

  work(place: string, harness: Harness, given: Task, { prompt, settings }: WorkOptions = {}) {
    const { blobs, runner, contract } = this.context;
    const stored = storeHarness(harness, blobs);
    const key = `${keyOf(place, stored, given)}/1`;
    return this.attempt(key, async () => {
      const task = asTask(
        { ...given, prompt: prompt ?? given.prompt, settings: { ...given.settings, ...settings } },
        blobs,
      );
      const taskJudge = await this.#judgeOf(task).catch((error) => {
        if (contract.policy.isSingleRun) throw error;
        return judgeFault(error);
      });
      if (typeof taskJudge === "string") return { ...noWork(blobs), place, harness: stored, fault: taskJudge };
      const brief = briefFor(harness, task, [], undefined, blobs);
      return runner.work({ key, place, attempt: 1, harness, task, taskJudge, brief, from: EMPTY });
    });
  }

  async verdict(place: string, task: Task, changes: Changes): Promise<Verdict | { fault: string }> {
    const { blobs, journal } = this.context;
    const judge = async () => {
      const judgement = await (await this.#judgeOf(task)).judge(changes);
      return { place, verdict: judgement.verdict, judgement: blobs.putDoc(judgement) };
    };
    const { verdict, fault = "" } = await journal.step(
      "tree.judged",
      keyOf(place, storeChanges(changes, blobs), task),
      () => this.inSlot(() => judge().catch((error) => ({ place, fault: judgeFault(error) }))),
    );
    return verdict ?? { fault };
  }

  untouched(task: Task): Promise<Judgement | undefined> {
    return this.#judgeOf(task).then(
      ({ untouched }) => untouched,
      (error) => void judgeFault(error),
    );
  }

  /** A baseline with no verdict leaves no step, so that a resume tries it again. Here that fault is recorded, and stands. */
  async untouchedOnce(place: string, task: Task): Promise<Judgement | undefined> {
    const { blobs, journal } = this.context;
    const key = `${keyOf(place, storeChanges(EMPTY, blobs), task)}/no-baseline`;
    const judge = journal.isRecorded(key) ? "" : await this.#judgeOf(task).catch(judgeFault);
    if (typeof judge !== "string") return judge.untouched;
    await journal.step("tree.judged", key, async () => ({ place, fault: judge }));
    return undefined;
  }

  async read(place: string, task: Task, changes: Changes): Promise<TimedReading> {
    const { blobs, journal, runner } = this.context;
    const key = `${keyOf(place, storeChanges(changes, blobs), task)}/reading`;
    const { reading, seconds = 0 } = await journal.step("tree.read", key, () =>
      this.inSlot(async () => {
        const began = performance.now();
        const read = await runner.read(task, changes);
        return { reading: blobs.putDoc(read), seconds: Math.round(performance.now() - began) / 1000 };
      }),
    );
    return { ...blobs.getDoc(reading, Reading), seconds };
  }

  async run(place: string, harness: Harness | InvalidHarness, task: Task, options: RunOptions | undefined) {
    const { context } = this;
    const { blobs, journal, contract } = context;
    const { isSingleRun, inRepository, editsSharePlaces } = contract.policy;
    const stored = "invalid" in harness ? null : storeHarness(harness, blobs);
    const base = keyOf(place, stored, task);
    if (!editsSharePlaces && (this.#runs.get(place) ?? base) !== base)
      throw new Error(`The place ${place} holds another run already. Give each run its own, with lab.at().`);
    this.#runs.set(place, base);

    // A single run's key includes its limits. So after a raise the loop runs again, and reuses the recorded attempts.
    const key = isSingleRun ? `${base}/ended-${fingerprint(contract.limits)}` : `${base}/ended`;
    const unfinished = (outcome: Outcome, reason: string): Events["run.ended"] => ({
      place,
      task: task.id,
      outcome,
      reason,
      attempts: 0,
      executed: stored,
      revised: false,
      changes: storeChanges(EMPTY, blobs),
      spend: NOTHING,
    });
    const effect = async (): Promise<Events["run.ended"]> => {
      await journal.step("run.started", `${base}/started`, async () => ({
        place,
        task: task.id,
        content: inRepository ? task.ref : undefined,
        harness: stored,
      }));
      if ("invalid" in harness) return unfinished("invalid-harness", harness.invalid);
      try {
        const run = { ...options, key: base, place, task };
        const ended = hasOnlyChecks(task.settings)
          ? await runUnjudged(context, run, harness)
          : await runLoop(context, { ...run, taskJudge: await this.#judgeOf(task) }, harness);
        return await withMarks(context, { key: base, task, harness, ended, transcripts: this.transcripts });
      } catch (error) {
        if (!(error instanceof Stop)) throw error;
        // One broken task must not hold up a suite. A single run has nothing else to get on with.
        if (error.kind === "judge-fault" && !isSingleRun) return unfinished(error.kind, error.message);
        const outcome = error.kind === "budget" || error.kind === "fleet-fault" ? "interrupted" : error.kind;
        await journal.note("run.stopped", { place, outcome, reason: error.message });
        throw error;
      }
    };
    const ended = this.counted(await journal.step("run.ended", key, () => this.inSlot(effect)));
    if (ended.checkSpend) this.counted({ spend: ended.checkSpend });
    context.onRun?.({ key, place, harness, task, options, ended });
    return { key, ended };
  }

  #judgeOf(task: Task): Promise<TaskJudge> {
    const judge = this.#judges.get(task.ref.doc) ?? openTaskJudge(this.context, task);
    this.#judges.set(task.ref.doc, judge);
    return judge;
  }
}

export function noWork(blobs: Blobs): Omit<Events["attempt.worked"], "place" | "harness"> {
  const nothing = blobs.put("");
  const changes = storeChanges(EMPTY, blobs);
  return {
    attempt: 1,
    prompt: nothing,
    recalled: [],
    said: nothing,
    ending: "impeded",
    caps: "",
    changes,
    dropped: [],
    spend: NOTHING,
  };
}

/** The reason of a judge's fault. Any other error is thrown again. */
function judgeFault(error: unknown): string {
  if (error instanceof Stop && error.kind === "judge-fault") return error.message;
  throw error;
}
