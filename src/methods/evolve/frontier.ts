import { textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import type { SearchEnding } from "../../record/decisions.js";
import { rounded } from "../../record/weighing.js";
import { mean } from "../../stats/paired.js";
import { summaryOf } from "./episodes.js";
import { fitting, type Pool, type Round } from "./pool.js";
import type { Fate } from "./proposals.js";
import { describeTexts } from "./proposer.js";
import { rehearse } from "./rehearse.js";
import type { Runner, Selector } from "./training.js";

interface Candidate {
  readonly runner: Runner;
  /** Null for the seed. */
  readonly round: number | null;
  readonly about: string;
  /** One that costs too much can be read and built on, and is never the best. */
  readonly isAffordable: boolean;
}

const MAX_TAGS = 20;

/** The free-form baseline: every candidate runs the whole pool, and the proposer may read and build on any of them. */
export class Frontier implements Selector {
  readonly #candidates: [Candidate, ...Candidate[]];

  constructor(private readonly pool: Pool) {
    this.#candidates = [{ runner: pool.seed, round: null, about: "the seed", isAffordable: true }];
  }

  get champion(): Runner {
    return this.#bestOn(null).runner;
  }

  run(): Promise<SearchEnding> {
    return this.pool.search(() =>
      this.champion.failures.length > 0 ? { round: this.#round(), needed: this.pool.tasks.length } : undefined,
    );
  }

  /** Null stands for the whole pool. The others are the commonest tags that some task lacks. */
  get #tags(): (string | null)[] {
    const counts = new Map<string, number>();
    for (const { settings } of this.pool.tasks)
      for (const tag of new Set(settings.tags)) counts.set(tag, (counts.get(tag) ?? 0) + 1);
    const telling = [...counts].filter(([, count]) => count < this.pool.tasks.length).sort(([, a], [, b]) => b - a);
    return [null, ...telling.slice(0, MAX_TAGS).map(([tag]) => tag)];
  }

  #rate({ runner }: Candidate, tag: string | null): number {
    const tasks = this.pool.tasks.filter(({ settings }) => tag === null || settings.tags?.includes(tag));
    return rounded(mean(tasks.map(({ id }) => runner.rateOn(id, this.pool.track.contract.test.metric))));
  }

  /** Of equals, the earliest. */
  #bestOn(tag: string | null): Candidate {
    return this.#candidates.reduce((best, each) =>
      each.isAffordable && this.#rate(each, tag) > this.#rate(best, tag) ? each : best,
    );
  }

  #round(): Round {
    const { pool } = this;
    const [{ surfaces, sizes }, { blobs }, tasks, tags] = [pool.track.contract, pool.lab, pool.tasks, this.#tags];
    const nameOf = (candidate: Candidate) => `C${this.#candidates.indexOf(candidate)}`;
    const named = (name: string) => {
      const [, candidate, task] = /^C(\d+)(?:\/T(\d+))?$/.exec(name) ?? [];
      return {
        candidate: this.#candidates[Number(candidate)],
        task: tasks[Number(task) - 1],
        isWhole: task === undefined,
      };
    };
    const filesOf = ({ runner }: Candidate) => describeTexts(textsOf(runner.harness, blobs), surfaces, sizes.harness);
    const failuresOf = (candidate: Candidate) =>
      tasks.flatMap(({ id }, index) =>
        candidate.runner
          .on(id)
          .flatMap((run) =>
            run.outcome === "green" ? [] : `- ${nameOf(candidate)}/T${index + 1}: ${summaryOf(run, blobs)}`,
          ),
      );
    const [best, leaders] = [this.#bestOn(null), tags.map((tag) => this.#bestOn(tag))];
    const rows = [...new Set([...leaders, ...this.#candidates.toReversed()])].map((candidate) => {
      const rates = tags.map(
        (tag, index) =>
          `${tag ?? "all"} ${this.#rate(candidate, tag).toFixed(2)}${leaders[index] === candidate ? "*" : ""}`,
      );
      return `- ${nameOf(candidate)}: ${rates.join(", ")}; ${candidate.about}`;
    });
    const shown = [
      `## Candidates\n\nEach has run the tasks T1 to T${tasks.length}. These are its rates, by tag, with a * where it is the best.\n${fitting(rows, sizes.evidence / 2)}`,
      `## The best, ${nameOf(best)}\n\n${filesOf(best)}`,
      `## Failures of ${nameOf(best)}\n\n${fitting(failuresOf(best), sizes.evidence / 2)}`,
    ];
    const parentNamed = (name = "") => (name.trim() ? named(name.trim().toUpperCase()).candidate : best);
    return {
      shown: shown.join("\n\n"),
      read(name, size) {
        const { candidate, task, isWhole } = named(name);
        if (candidate && isWhole)
          return `${filesOf(candidate)}\n\nIts failures:\n${fitting(failuresOf(candidate), size)}`;
        const [run] = (task && candidate?.runner.on(task.id)) ?? [];
        return run && `It is ${run.outcome}.\n${pool.detail(run, size)}`;
      },
      taskNamed: (name) => named(name).task?.id,
      parentOf: ({ parent }) => parentNamed(parent)?.runner,
      select: (lab, child, { parent, hypothesis }, round) =>
        this.#select(
          lab,
          child,
          round,
          `from ${nameOf(parentNamed(parent) ?? best)}, ${JSON.stringify(hypothesis.slice(0, 160))}`,
        ),
    };
  }

  async #select(lab: Lab, runner: Runner, round: number, about: string): Promise<Fate> {
    const { failure } = await rehearse(lab, runner.harness, []);
    if (failure) return { fate: "malformed", detail: failure };
    await this.pool.run(lab.at("pool"), runner);
    const [race, overpriced] = [this.pool.contrast(runner, this.champion), this.pool.price(runner)];
    this.#candidates.push({ runner, round, about, isAffordable: !overpriced });
    const best = this.#tags.map((tag) => {
      const leader = this.#bestOn(tag);
      return { tag, round: leader.round, harness: leader.runner.ref, rate: this.#rate(leader, tag) };
    });
    await lab.decide({ kind: "frontier", best });
    const leads = best.filter((each) => each.round === round).map(({ tag }) => tag);
    if (leads.includes(null)) return { fate: "adopted", detail: "", race };
    return leads.length > 0
      ? { fate: "kept", detail: `the best on ${leads.join(", ")}`, race }
      : { ...(overpriced ?? { fate: "dropped", detail: "it is the best on nothing" }), race };
  }
}
