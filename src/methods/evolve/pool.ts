import { fenced } from "../../agents/excerpt.js";
import type { Lab } from "../../lab/lab.js";
import type { Run } from "../../lab/results.js";
import { episodeOf } from "../../record/episode.js";
import { total } from "../../stats/sums.js";
import type { Task } from "../../tasks/task.js";
import type { Candidate } from "./candidate.js";
import type { Pooling } from "./contract.js";
import type { ProposalDecision, SearchEnding } from "./decisions.js";
import { describeEpisode } from "./episodes.js";
import { example } from "./evidence.js";
import { askPoolProposer, type PoolProposal, type PoolProposerInput } from "./pool-proposer.js";
import type { ProposalLog, ProposalOutcome } from "./proposals.js";
import { costRejection, type SearchContext } from "./race.js";

/** The parts of a round that differ between the screen and the frontier. */
export interface Round extends Pick<PoolProposerInput, "shown" | "read"> {
  /** The task that a name in `read` stands for. */
  taskNamed(name: string): string | undefined;
  parentOf(proposal: PoolProposal): Candidate | undefined;
  /** Decides on a candidate that has passed the guards. */
  select(lab: Lab, child: Candidate, proposal: PoolProposal, round: number): Promise<ProposalOutcome>;
}

/** What the screen and the frontier share: runs on the whole train split, and a round from proposal to record. */
export class Pool {
  #initialWaves = 0;

  constructor(
    readonly lab: Lab,
    readonly context: SearchContext,
    readonly pooling: Pooling,
    private readonly proposals: ProposalLog,
    readonly initial: Candidate,
  ) {}

  get tasks(): readonly Task[] {
    return this.context.training.tasks;
  }

  run(lab: Lab, candidate: Candidate, tasks = this.tasks): Promise<void> {
    return this.context.training.run(
      lab,
      tasks.map((task) => ({ candidate, task })),
    );
  }

  /** Runs rounds until something ends the search. `needed` is the most runs that the next round could take. */
  async search(next: () => { round: Round; needed: number } | undefined): Promise<SearchEnding> {
    const { contract, budget } = this.context;
    for (let idle = 0; idle < contract.recipe.patience; ) {
      const { rounds = 0 } = await budget.read();
      if (!(await this.#runInitial())) return "budget";
      const planned = next();
      if (!planned) return "no-failures";
      if (this.proposals.round >= rounds) return "rounds";
      if (budget.spare < planned.needed) return "budget";
      idle = (await this.#runRound(planned.round)).race ? 0 : idle + 1;
    }
    return "no-ideas";
  }

  /** Records a candidate's cost and time ratios, and returns a rejection if either is too high. */
  price(child: Candidate): ProposalOutcome | undefined {
    child.ratios = child.against(this.initial);
    return costRejection(child, this.context.contract);
  }

  /** A child's results beside another's, on the tasks that the child has run. */
  contrast(child: Candidate, other: Candidate): NonNullable<ProposalDecision["race"]> {
    const tasks = [...child.runs.keys()].map((task) => ({ task, difference: child.rateOn(task) - other.rateOn(task) }));
    return { runs: tasks.length, score: total(tasks.map(({ difference }) => difference)), tasks };
  }

  detail(run: Run, size: number): string {
    const episode = !run.task.settings.environment && episodeOf(run, this.lab.blobs);
    if (!episode) return example(run, size, this.lab.blobs);
    return `Its calls:\n${fenced(describeEpisode({ ...episode, task: "" }, size / 2))}\n${example(run, size / 2, this.lab.blobs)}`;
  }

  /**
   * Runs the starting harness on the pool, or returns false if the budget cannot pay. The first few runs give the price
   * of the rest.
   */
  async #runInitial(): Promise<boolean> {
    const { contract, budget } = this.context;
    for (const most of [contract.recipe.pilot, Infinity]) {
      const due = this.tasks.filter(({ id }) => !this.initial.runs.has(id)).slice(0, most);
      if (due.length === 0) break;
      if (budget.spare < due.length) return false;
      await this.run(this.lab.at("scout", this.#initialWaves++), this.initial, due);
    }
    return true;
  }

  async #runRound(own: Round): Promise<ProposalDecision> {
    const { contract } = this.context;
    const { proposals } = this;
    const { round, earlier } = proposals;
    const lab = this.lab.at("search", round);
    const answer = await askPoolProposer(lab, { contract, pooling: this.pooling, earlier, ...own });
    const proposal = answer.ok ? answer.value : { read: [], layer: "", hypothesis: "", edits: [] };
    const parent = own.parentOf(proposal);
    const outcomeOf = async (): Promise<ProposalOutcome> => {
      if (!answer.ok) return { fate: "malformed", detail: { code: "bad-reply", text: answer.error } };
      if (!parent) return { fate: "malformed", detail: { code: "unknown-parent" } };
      if (proposal.edits.length === 0) return { fate: "abstained", detail: null };
      proposals.guardFailuresOf(parent);
      return proposals.checkAndTry(lab, { parent, edits: proposal.edits }, contract, (child) =>
        own.select(lab, child, proposal, round),
      );
    };
    const { layer, hypothesis: cause, edits } = proposal;
    const evidence = [...new Set(answer.read.flatMap((name) => own.taskNamed(name) ?? []))];
    const stated = { parent: (parent ?? this.initial).ref, layer, cause, edits, evidence, flips: [], risks: [] };
    return proposals.record(lab, stated, await outcomeOf());
  }
}

/** The leading lines that fit, and how many do not. */
export function linesThatFit(lines: readonly string[], size: number): string {
  let room = size;
  const shown = lines.filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
  return [...shown, ...(shown.length < lines.length ? [`and ${lines.length - shown.length} more`] : [])].join("\n");
}
