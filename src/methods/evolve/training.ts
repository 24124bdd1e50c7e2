import type { Lab } from "../../lab/lab.js";
import { runValue } from "../../lab/pairs.js";
import type { Run } from "../../lab/results.js";
import { isEvidence } from "../../record/outcome.js";
import { sum } from "../../record/spend.js";
import type { Draws } from "../../stats/draws.js";
import type { Task } from "../../tasks/task.js";
import type { Candidate } from "./candidate.js";
import type { EvolveContract } from "./contract.js";
import type { SearchEnding } from "./decisions.js";
import type { RunBudget } from "./run-budget.js";

/** A way to search the train split for a champion. */
export interface SearchStrategy {
  readonly champion: Candidate;
  /** Goes on until something ends it. After an amendment it can be called again. */
  run(): Promise<SearchEnding>;
}

/** The train split, and every result on it. The search reaches tasks through this alone. */
export class Training {
  readonly #history = new Map<string, { green: boolean; harness: string }[]>();
  readonly #weights = new Map<string, number>();
  readonly #broken = new Set<string>();
  /** Every run so far, in order, with its harness's hash. */
  readonly runs: { run: Run; harness: string }[] = [];
  /** Whether any run has been worth anything by the metric. */
  hasScored = false;

  constructor(
    readonly all: readonly Task[],
    private readonly contract: Pick<EvolveContract, "recipe" | "test">,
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
      this.budget.count(1, sum([run.spend, run.checkSpend]));
      this.runs.push({ run, harness: candidate.ref.doc });
      this.hasScored ||= runValue(run, this.contract.test.metric) > 0;
      if (!candidate.runs.get(id)?.push(run)) candidate.runs.set(id, [run]);
      if (!isEvidence(run.outcome)) {
        if (!this.#history.has(id)) this.#broken.add(id);
        continue;
      }
      const history = this.#history.get(id) ?? [];
      history.push({ green: run.succeeded, harness: candidate.ref.doc });
      this.#history.set(id, history);
      const recent = history.slice(-this.contract.recipe.recent);
      const rate = (recent.filter(({ green }) => green).length + 1) / (recent.length + 2);
      this.#weights.set(id, (rate * (1 - rate)) ** 2);
    }
  }
}
