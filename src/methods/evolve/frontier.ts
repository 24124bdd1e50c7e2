import { textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import { rounded } from "../../record/pair-statistics.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import type { Task } from "../../tasks/task.js";
import type { Candidate } from "./candidate.js";
import type { SearchEnding } from "./decisions.js";
import { summaryOf } from "./episodes.js";
import { linesThatFit, type Pool, type Round } from "./pool.js";
import type { ProposalOutcome } from "./proposals.js";
import { describeTexts } from "./proposer.js";
import { replayLayers } from "./replay-layers.js";
import type { SearchStrategy } from "./training.js";

interface FrontierEntry {
  readonly candidate: Candidate;
  readonly name: string;
  /** Null for the starting harness. */
  readonly round: number | null;
  readonly about: string;
}

/** The candidates' rates on the tasks of one tag. Null stands for the whole pool. */
interface Standing {
  readonly tag: string | null;
  readonly tasks: readonly Task[];
  readonly rates: Map<FrontierEntry, number>;
  /** The best candidate. The earliest wins a tie. */
  leader: FrontierEntry;
}

/** The standing on the whole pool comes first. */
type Standings = [Standing, ...Standing[]];

const MAX_TAGS = 20;

/** The free-form baseline: every candidate runs the whole pool, and the proposer may read and build on any of them. */
export class FrontierSearch implements SearchStrategy {
  readonly #entries: [FrontierEntry, ...FrontierEntry[]];
  #standings: Standings | undefined;

  constructor(private readonly pool: Pool) {
    this.#entries = [{ candidate: pool.initial, name: "C0", round: null, about: "the seed" }];
  }

  get champion(): Candidate {
    return this.#standings?.[0].leader.candidate ?? this.pool.initial;
  }

  run(): Promise<SearchEnding> {
    return this.pool.search(() =>
      this.champion.failures.length > 0 ? { round: this.#round(), needed: this.pool.tasks.length } : undefined,
    );
  }

  /**
   * The first standings: one for the whole pool, and one for each of the commonest tags that not every task has. Call
   * it after the starting harness has run, as that drops broken tasks from the pool.
   */
  #initialStandings(): Standings {
    const { tasks } = this.pool;
    const [initial] = this.#entries;
    const standing = (tag: string | null, own: readonly Task[]): Standing => ({
      tag,
      tasks: own,
      rates: new Map([[initial, this.#rate(initial, own)]]),
      leader: initial,
    });
    const tagged = grouped(
      tasks.flatMap((task) => [...new Set(task.settings.tags)].map((tag) => ({ task, tag }))),
      ({ tag }) => tag,
    );
    const distinctive = [...tagged]
      .filter(([, own]) => own.length < tasks.length)
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MAX_TAGS);
    return [
      standing(null, tasks),
      ...distinctive.map(([tag, own]) =>
        standing(
          tag,
          own.map(({ task }) => task),
        ),
      ),
    ];
  }

  #rate({ candidate }: FrontierEntry, tasks: readonly Task[]): number {
    return rounded(mean(tasks.map(({ id }) => candidate.rateOn(id, this.pool.context.contract.test.metric))));
  }

  #round(): Round {
    this.#standings ??= this.#initialStandings();
    const { pool } = this;
    const standings = this.#standings;
    const { surfaces, sizes } = pool.context.contract;
    const { blobs } = pool.lab;
    const { tasks } = pool;
    const named = (name: string) => {
      const [, entry, task] = /^C(\d+)(?:\/T(\d+))?$/.exec(name) ?? [];
      return {
        entry: this.#entries[Number(entry)],
        task: tasks[Number(task) - 1],
        isWhole: task === undefined,
      };
    };
    const filesOf = ({ candidate }: FrontierEntry) =>
      describeTexts(textsOf(candidate.harness, blobs), surfaces, sizes.harness);
    const failuresOf = (entry: FrontierEntry) =>
      tasks.flatMap(({ id }, index) =>
        entry.candidate
          .on(id)
          .flatMap((run) => (run.outcome === "green" ? [] : `- ${entry.name}/T${index + 1}: ${summaryOf(run, blobs)}`)),
      );
    const best = standings[0].leader;
    const rows = [...new Set([...standings.map(({ leader }) => leader), ...this.#entries.toReversed()])].map((each) => {
      const cells = standings.map(
        ({ tag, rates, leader }) => `${tag ?? "all"} ${rates.get(each)?.toFixed(2)}${leader === each ? "*" : ""}`,
      );
      return `- ${each.name}: ${cells.join(", ")}; ${each.about}`;
    });
    const shown = [
      `## Candidates\n\nEach has run the tasks T1 to T${tasks.length}. These are its rates, by tag, with a * where it is the best.\n${linesThatFit(rows, sizes.evidence / 2)}`,
      `## The best, ${best.name}\n\n${filesOf(best)}`,
      `## Failures of ${best.name}\n\n${linesThatFit(failuresOf(best), sizes.evidence / 2)}`,
    ];
    const parentNamed = (name = "") => (name.trim() ? named(name.trim().toUpperCase()).entry : best);
    return {
      shown: shown.join("\n\n"),
      read(name, size) {
        const { entry, task, isWhole } = named(name);
        if (entry && isWhole) return `${filesOf(entry)}\n\nIts failures:\n${linesThatFit(failuresOf(entry), size)}`;
        const [run] = (task && entry?.candidate.on(task.id)) ?? [];
        return run && `It is ${run.outcome}.\n${pool.detail(run, size)}`;
      },
      taskNamed: (name) => named(name).task?.id,
      champion: best.candidate,
      parentNamed: (name) => parentNamed(name)?.candidate,
      select: (lab, candidate, { parent, cause }, round) => {
        const about = `from ${(parentNamed(parent) ?? best).name}, ${JSON.stringify(cause.slice(0, 160))}`;
        return this.#select(lab, { candidate, name: `C${this.#entries.length}`, round, about }, standings);
      },
    };
  }

  async #select(lab: Lab, entry: FrontierEntry, standings: Standings): Promise<ProposalOutcome> {
    const { candidate, round } = entry;
    const { failure } = await replayLayers(lab, candidate.harness, []);
    if (failure) return { fate: "malformed", detail: { code: "layers-failed", text: failure } };
    await this.pool.run(lab.at("pool"), candidate);
    const race = this.pool.contrast(candidate, this.champion);
    const costRejection = this.pool.price(candidate);
    this.#entries.push(entry);
    for (const standing of standings) {
      const rate = this.#rate(entry, standing.tasks);
      standing.rates.set(entry, rate);
      // One that costs too much can be read and built on, and is never the best.
      if (!costRejection && rate > leadingRate(standing)) standing.leader = entry;
    }
    const best = standings.map((standing) => {
      const { tag, leader } = standing;
      return { tag, round: leader.round, harness: leader.candidate.ref, rate: leadingRate(standing) };
    });
    await lab.record({ kind: "frontier", best });
    const leads = best.filter((each) => each.round === round).map(({ tag }) => tag);
    if (leads.includes(null)) return { fate: "adopted", detail: null, race };
    return leads.length > 0
      ? { fate: "kept", detail: { code: "best-on", tags: leads.map(String) }, race }
      : { ...(costRejection ?? { fate: "dropped", detail: { code: "best-on-nothing" } }), race };
  }
}

const leadingRate = ({ rates, leader }: Standing): number => rates.get(leader) ?? 0;
