import type { Lab } from "../../lab/lab.js";
import type { Run } from "../../lab/results.js";
import { total } from "../../stats/sums.js";
import type { Task } from "../../tasks/task.js";
import type { Candidate } from "./candidate.js";
import { type Pooling, worksInFolder } from "./contract.js";
import type { ProposalDecision, SearchEnding } from "./decisions.js";
import { example } from "./evidence/digest.js";
import { leadOfDigest } from "./evidence/failing-calls.js";
import { askInFolder } from "./folder-proposer.js";
import { askPoolProposer, type PoolProposerInput } from "./pool-proposer.js";
import { ProgressWatch } from "./progress-watch.js";
import { isFinal, type Proposal, type ProposalLog, type ProposalOutcome, type RoundResult } from "./proposals.js";
import { costRejection, type SearchContext } from "./race.js";

/** With no parent named, it builds on the champion. */
type PoolProposal = Proposal & { readonly parent?: string | undefined };

const NO_REPLY = { parent: undefined, layer: "", hypothesis: "", edits: [] };

/** The parts of a round that differ between the screen and the frontier. */
export interface Round extends Pick<PoolProposerInput, "shown" | "read"> {
  readonly champion: Candidate;
  /** The task that a name in `read` stands for. */
  taskNamed(name: string): string | undefined;
  /** The candidate that a proposal says it builds on. */
  parentNamed(name: string | undefined): Candidate | undefined;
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
    const { budget } = this.context;
    const watch = new ProgressWatch(this.context);
    while (!watch.ending) {
      const { rounds = 0 } = await budget.read();
      if (!(await this.#runInitial())) return "budget";
      const planned = next();
      if (!planned) return "no-failures";
      if (this.proposals.round >= rounds) return "rounds";
      if (budget.spare < planned.needed) return "budget";
      const { decision, isDone } = await this.#runRound(planned.round);
      if (decision) watch.saw(decision);
      if (isDone && isFinal(decision)) return "done";
    }
    return watch.ending;
  }

  /** Records a candidate's cost and time ratios, and returns a rejection if either is too high. */
  price(child: Candidate): ProposalOutcome | undefined {
    child.ratios = child.against(this.initial);
    return costRejection(child, this.context.contract, this.context.training);
  }

  /** A child's results beside another's, on the tasks that the child has run. */
  contrast(child: Candidate, other: Candidate): NonNullable<ProposalDecision["race"]> {
    const tasks = [...child.runs.keys()].map((task) => ({ task, difference: child.rateOn(task) - other.rateOn(task) }));
    return { runs: tasks.length, score: total(tasks.map(({ difference }) => difference)), tasks };
  }

  detail(run: Run, size: number): string {
    return example(run, size, this.context.contract, this.lab.blobs);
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

  async #runRound(own: Round): Promise<RoundResult> {
    const { contract } = this.context;
    const { proposals } = this;
    const { round } = proposals;
    const lab = this.lab.at("search", round);
    const proposal = await this.#ask(lab, own);
    const { edits, error, isDone = false } = proposal;
    if (isDone && edits.length === 0) return proposals.endEmptyRound();
    const parent = own.parentNamed(proposal.parent);
    const outcomeOf = async (): Promise<ProposalOutcome> => {
      if (error !== undefined) return { fate: "malformed", detail: { code: "bad-reply", text: error } };
      if (!parent) return { fate: "malformed", detail: { code: "unknown-parent" } };
      if (edits.length === 0) return { fate: "abstained", detail: null };
      proposals.guardFailuresOf(parent);
      return proposals.checkAndTry(lab, { parent, edits }, contract, (child) =>
        own.select(lab, child, proposal, round),
      );
    };
    return { isDone, decision: await proposals.record(lab, parent ?? this.initial, proposal, await outcomeOf()) };
  }

  async #ask(lab: Lab, own: Round): Promise<PoolProposal> {
    const { context, pooling } = this;
    const { contract } = context;
    const { champion } = own;
    const { round, earlier } = this.proposals;
    if (worksInFolder(contract))
      return askInFolder(lab, { ...context, champion, round, earlier, sizes: contract.sizes, isRewrite: false });
    const shown = leadOfDigest(champion, contract, lab.blobs) + own.shown;
    const answer = await askPoolProposer(lab, { contract, pooling, earlier, shown, read: own.read });
    const { parent, layer, hypothesis: cause, edits } = answer.ok ? answer.value : NO_REPLY;
    const evidence = [...new Set(answer.read.flatMap((name) => own.taskNamed(name) ?? []))];
    return { parent, layer, cause, edits, evidence, flips: [], risks: [], error: answer.ok ? undefined : answer.error };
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
