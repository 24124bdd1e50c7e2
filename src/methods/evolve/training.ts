import type { DocRef } from "../../../spine/blobs.js";
import { type Harness, storeHarness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { runValue } from "../../lab/pairs.js";
import type { Run } from "../../lab/results.js";
import type { Test } from "../../record/design.js";
import { isEvidence } from "../../record/outcome.js";
import { costRatio, type Spend, sum } from "../../record/spend.js";
import type { Draws } from "../../stats/draws.js";
import { mean, total } from "../../stats/sums.js";
import type { Task } from "../../tasks/task.js";
import type { SearchEnding } from "./decisions.js";
import type { RunBudget } from "./run-budget.js";

/** A harness in the search, with its runs on train tasks. */
export class Candidate {
  readonly ref: DocRef;
  readonly runs = new Map<string, Run[]>();
  /** Its cost and its time, as multiples of the starting harness's. */
  ratios = { cost: 1, time: 1 };

  constructor(
    readonly harness: Harness,
    lab: Lab,
  ) {
    this.ref = storeHarness(harness, lab.blobs);
  }

  on(task: string): readonly Run[] {
    return this.runs.get(task) ?? [];
  }

  /** A run without evidence counts as a failure. */
  rateOn(task: string, metric?: Test["metric"]): number {
    return mean(this.on(task).map((run) => runValue(run, metric)));
  }

  get allRuns(): Run[] {
    return [...this.runs.values()].flat();
  }

  get greens(): number {
    return this.allRuns.filter(({ outcome }) => outcome === "green").length;
  }

  /** Its latest failure on each task where it has one. */
  get failures(): Run[] {
    return [...this.runs.values()].flatMap((runs) => runs.findLast(isFailure) ?? []);
  }

  /**
   * Its cost and time as multiples of `other`'s, over the tasks that both have run. Tasks on which `other` was invalid
   * are left out, as their cost means nothing.
   */
  against(other: Candidate): Candidate["ratios"] {
    const shared = [...this.runs.keys()].filter(
      (task) => other.runs.has(task) && !other.on(task).some(({ outcome }) => outcome === "invalid-harness"),
    );
    // Each side's sum is scaled by the other's count, so that both stand for the same runs.
    const costs = (own: Candidate, scale: Candidate): Spend =>
      sum(shared.map((task) => scaled(sum(own.on(task).map(({ spend }) => spend)), scale.on(task).length)));
    const time = (own: Candidate) => total(shared.map((task) => mean(own.on(task).map(({ seconds }) => seconds))));
    return {
      cost: costRatio(costs(this, other), costs(other, this)),
      time: time(other) > 0 ? time(this) / time(other) : 1,
    };
  }
}

/** A way to search the train split for a champion. */
export interface SearchStrategy {
  readonly champion: Candidate;
  /** Goes on until something ends it. After an amendment it can be called again. */
  run(): Promise<SearchEnding>;
}

const isFailure = ({ outcome }: Run): boolean => isEvidence(outcome) && outcome !== "green";

const scaled = (spend: Spend, times: number): Spend => ({
  ...spend,
  usd: spend.usd && spend.usd * times,
  inputTokens: spend.inputTokens * times,
  outputTokens: spend.outputTokens * times,
});

/** The train split, and every result on it. The search reaches tasks through this alone. */
export class Training {
  readonly #history = new Map<string, { green: boolean; harness: string }[]>();
  readonly #weights = new Map<string, number>();
  readonly #broken = new Set<string>();

  constructor(
    private readonly all: readonly Task[],
    private readonly recent: number,
    private readonly budget: RunBudget,
  ) {}

  /** The train tasks, without those whose judge failed on their first run. */
  get tasks(): readonly Task[] {
    return this.#broken.size === 0 ? this.all : this.all.filter(({ id }) => !this.#broken.has(id));
  }

  historyOf(task: string): readonly { green: boolean; harness: string }[] {
    return this.#history.get(task) ?? [];
  }

  /** Tasks that are won about half the time say most about a change, so the weight is (p(1-p))^2. */
  draw(draws: Draws): Task | undefined {
    return draws.weighted(this.tasks, ({ id }) => this.#weights.get(id) ?? 1 / 16);
  }

  async run(lab: Lab, entries: readonly { candidate: Candidate; task: Task }[]): Promise<void> {
    const numbered = entries.map((entry, number) => ({ ...entry, number }));
    const done = await lab.wave(numbered, async ({ candidate, task, number }) => ({
      candidate,
      run: await lab.at(number).run(candidate.harness, task),
    }));
    for (const { candidate, run } of done) {
      const { id } = run.task;
      this.budget.count(1, run.spend);
      if (!candidate.runs.get(id)?.push(run)) candidate.runs.set(id, [run]);
      if (!isEvidence(run.outcome)) {
        if (!this.#history.has(id)) this.#broken.add(id);
        continue;
      }
      const history = this.#history.get(id) ?? [];
      history.push({ green: run.outcome === "green", harness: candidate.ref.doc });
      this.#history.set(id, history);
      const recent = history.slice(-this.recent);
      const rate = (recent.filter(({ green }) => green).length + 1) / (recent.length + 2);
      this.#weights.set(id, (rate * (1 - rate)) ** 2);
    }
  }
}
