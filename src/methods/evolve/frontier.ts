import { textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import { rounded } from "../../record/pair-statistics.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import type { Task } from "../../tasks/task.js";
import type { SearchEnding } from "./decisions.js";
import { summaryOf } from "./episodes.js";
import { linesThatFit, type Pool, type Round } from "./pool.js";
import type { Fate } from "./proposals.js";
import { describeTexts } from "./proposer.js";
import { rehearse } from "./rehearse.js";
import type { Contender, SearchStrategy } from "./training.js";

interface Candidate {
  readonly contender: Contender;
  readonly name: string;
  /** Null for the seed. */
  readonly round: number | null;
  readonly about: string;
}

/** The candidates' rates on the tasks of one tag. Null stands for the whole pool. */
interface Standing {
  readonly tag: string | null;
  readonly tasks: readonly Task[];
  readonly rates: Map<Candidate, number>;
  /** Of equals, the earliest. */
  leader: Candidate;
}

/** That of the whole pool comes first. */
type Standings = [Standing, ...Standing[]];

const MAX_TAGS = 20;

/** The free-form baseline: every candidate runs the whole pool, and the proposer may read and build on any of them. */
export class Frontier implements SearchStrategy {
  readonly #candidates: [Candidate, ...Candidate[]];
  #standings: Standings | undefined;

  constructor(private readonly pool: Pool) {
    this.#candidates = [{ contender: pool.seed, name: "C0", round: null, about: "the seed" }];
  }

  get champion(): Contender {
    return this.#standings?.[0].leader.contender ?? this.pool.seed;
  }

  run(): Promise<SearchEnding> {
    return this.pool.search(() =>
      this.champion.failures.length > 0 ? { round: this.#round(), needed: this.pool.tasks.length } : undefined,
    );
  }

  /** For the pool, and the commonest tags that some task lacks. The seed's runs settle which tasks are in the pool. */
  #seedStandings(): Standings {
    const { tasks } = this.pool;
    const [seed] = this.#candidates;
    const standing = (tag: string | null, own: readonly Task[]): Standing => ({
      tag,
      tasks: own,
      rates: new Map([[seed, this.#rate(seed, own)]]),
      leader: seed,
    });
    const tagged = grouped(
      tasks.flatMap((task) => [...new Set(task.settings.tags)].map((tag) => ({ task, tag }))),
      ({ tag }) => tag,
    );
    const telling = [...tagged]
      .filter(([, own]) => own.length < tasks.length)
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MAX_TAGS);
    return [
      standing(null, tasks),
      ...telling.map(([tag, own]) =>
        standing(
          tag,
          own.map(({ task }) => task),
        ),
      ),
    ];
  }

  #rate({ contender }: Candidate, tasks: readonly Task[]): number {
    return rounded(mean(tasks.map(({ id }) => contender.rateOn(id, this.pool.track.contract.test.metric))));
  }

  #round(): Round {
    this.#standings ??= this.#seedStandings();
    const { pool } = this;
    const standings = this.#standings;
    const { surfaces, sizes } = pool.track.contract;
    const { blobs } = pool.lab;
    const { tasks } = pool;
    const named = (name: string) => {
      const [, candidate, task] = /^C(\d+)(?:\/T(\d+))?$/.exec(name) ?? [];
      return {
        candidate: this.#candidates[Number(candidate)],
        task: tasks[Number(task) - 1],
        isWhole: task === undefined,
      };
    };
    const filesOf = ({ contender }: Candidate) =>
      describeTexts(textsOf(contender.harness, blobs), surfaces, sizes.harness);
    const failuresOf = (candidate: Candidate) =>
      tasks.flatMap(({ id }, index) =>
        candidate.contender
          .on(id)
          .flatMap((run) =>
            run.outcome === "green" ? [] : `- ${candidate.name}/T${index + 1}: ${summaryOf(run, blobs)}`,
          ),
      );
    const best = standings[0].leader;
    const rows = [...new Set([...standings.map(({ leader }) => leader), ...this.#candidates.toReversed()])].map(
      (each) => {
        const cells = standings.map(
          ({ tag, rates, leader }) => `${tag ?? "all"} ${rates.get(each)?.toFixed(2)}${leader === each ? "*" : ""}`,
        );
        return `- ${each.name}: ${cells.join(", ")}; ${each.about}`;
      },
    );
    const shown = [
      `## Candidates\n\nEach has run the tasks T1 to T${tasks.length}. These are its rates, by tag, with a * where it is the best.\n${linesThatFit(rows, sizes.evidence / 2)}`,
      `## The best, ${best.name}\n\n${filesOf(best)}`,
      `## Failures of ${best.name}\n\n${linesThatFit(failuresOf(best), sizes.evidence / 2)}`,
    ];
    const parentNamed = (name = "") => (name.trim() ? named(name.trim().toUpperCase()).candidate : best);
    return {
      shown: shown.join("\n\n"),
      read(name, size) {
        const { candidate, task, isWhole } = named(name);
        if (candidate && isWhole)
          return `${filesOf(candidate)}\n\nIts failures:\n${linesThatFit(failuresOf(candidate), size)}`;
        const [run] = (task && candidate?.contender.on(task.id)) ?? [];
        return run && `It is ${run.outcome}.\n${pool.detail(run, size)}`;
      },
      taskNamed: (name) => named(name).task?.id,
      parentOf: ({ parent }) => parentNamed(parent)?.contender,
      select: (lab, contender, { parent, hypothesis }, round) => {
        const about = `from ${(parentNamed(parent) ?? best).name}, ${JSON.stringify(hypothesis.slice(0, 160))}`;
        return this.#select(lab, { contender, name: `C${this.#candidates.length}`, round, about }, standings);
      },
    };
  }

  async #select(lab: Lab, candidate: Candidate, standings: Standings): Promise<Fate> {
    const { contender, round } = candidate;
    const { failure } = await rehearse(lab, contender.harness, []);
    if (failure) return { fate: "malformed", detail: { code: "layers-failed", text: failure } };
    await this.pool.run(lab.at("pool"), contender);
    const race = this.pool.contrast(contender, this.champion);
    const overpriced = this.pool.price(contender);
    this.#candidates.push(candidate);
    for (const standing of standings) {
      const rate = this.#rate(candidate, standing.tasks);
      standing.rates.set(candidate, rate);
      // One that costs too much can be read and built on, and is never the best.
      if (!overpriced && rate > leadingRate(standing)) standing.leader = candidate;
    }
    const best = standings.map((standing) => {
      const { tag, leader } = standing;
      return { tag, round: leader.round, harness: leader.contender.ref, rate: leadingRate(standing) };
    });
    await lab.record({ kind: "frontier", best });
    const leads = best.filter((each) => each.round === round).map(({ tag }) => tag);
    if (leads.includes(null)) return { fate: "adopted", detail: null, race };
    return leads.length > 0
      ? { fate: "kept", detail: { code: "best-on", tags: leads.map(String) }, race }
      : { ...(overpriced ?? { fate: "dropped", detail: { code: "best-on-nothing" } }), race };
  }
}

const leadingRate = ({ rates, leader }: Standing): number => rates.get(leader) ?? 0;
