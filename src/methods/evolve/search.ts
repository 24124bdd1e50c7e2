import type { Lab } from "../../lab/lab.js";
import { askInOneCall } from "./call-proposer.js";
import type { Candidate } from "./candidate.js";
import { type Recipe, worksInFolder } from "./contract.js";
import type { SearchEnding } from "./decisions.js";
import { askInFolder } from "./folder-proposer.js";
import { ProgressWatch } from "./progress-watch.js";
import { isFinal, type ProposalLog, type ProposalOutcome, type RoundResult } from "./proposals.js";
import { race, type SearchContext } from "./race.js";
import type { SearchStrategy } from "./training.js";

/** The greedy search: find failures, ask for one change, guard it, race it. */
export class RaceSearch implements SearchStrategy {
  champion: Candidate;
  #waves = 0;

  constructor(
    private readonly lab: Lab,
    private readonly context: SearchContext,
    private readonly proposals: ProposalLog,
    initial: Candidate,
  ) {
    this.champion = initial;
  }

  async run(): Promise<SearchEnding> {
    const { contract, budget } = this.context;
    const { recipe, goal } = contract;
    const watch = new ProgressWatch(this.context);
    while (!watch.ending) {
      const { rounds = 0 } = await budget.read();
      if (this.proposals.round >= rounds) return "rounds";
      await this.#collectFailures();
      const terms =
        recipe.races.find(({ search }) => budget.forSearch >= search) ??
        (this.proposals.hasTried ? recipe.races.at(-1) : undefined);
      // A race needs enough runs to reach its adoption score, and a rewrite needs one pair.
      if (terms ? budget.spare < 2 * (terms.adoptAt + recipe.wave) : budget.left() < 2) return "budget";
      if (goal === "better" && this.champion.failures.length === 0) return "no-failures";
      const { decision, isDone } = await this.#round(terms);
      if (!terms && decision?.fate === "adopted") return "rewritten";
      if (decision) watch.saw(decision);
      if (isDone && isFinal(decision)) return "done";
    }
    return watch.ending;
  }

  /** Runs the champion on further train tasks until it has a few failures to show. The first wave is the pilot. */
  async #collectFailures(): Promise<void> {
    const { contract, training, budget } = this.context;
    const { champion } = this;
    const { pilot, failures = pilot } = contract.recipe;
    const wanted = contract.goal === "better" ? failures : 0;
    while (champion.runs.size === 0 || champion.failures.length < wanted) {
      const runBefore = (times: number) => training.tasks.filter(({ id }) => champion.on(id).length === times);
      const due = [...runBefore(0), ...(champion.failures.length === 0 ? runBefore(1) : [])];
      const room = Math.floor(budget.spare);
      // Once there is a failure to go on, most of the search's budget is for races.
      if (due.length === 0 || room < 1 || (champion.failures.length > 0 && room < budget.forSearch / 2)) return;
      const entries = due.slice(0, Math.min(pilot, room)).map((task) => ({ candidate: champion, task }));
      await training.run(this.lab.at("scout", this.#waves++), entries);
    }
  }

  /** With no terms for a race, the proposal is a rewrite, and goes to certification unraced. */
  async #round(terms: Recipe["races"][number] | undefined): Promise<RoundResult> {
    const { context, champion, proposals } = this;
    const { contract } = context;
    const { round, earlier } = proposals;
    const lab = this.lab.at("search", round);
    const { surfaces, profile } = contract;
    const { rewrite } = contract.recipe;
    const sizes = terms
      ? contract.sizes
      : { ...contract.sizes, edits: rewrite * contract.sizes.edits, change: rewrite * contract.sizes.change };
    proposals.guardFailuresOf(champion);

    const turn = { ...context, champion, round, earlier, sizes, isRewrite: !terms };
    const proposal = await (worksInFolder(contract) ? askInFolder : askInOneCall)(lab, turn);
    const { edits, error, layer, isDone = false } = proposal;
    if (isDone && edits.length === 0) return proposals.endEmptyRound();
    const select = async (child: Candidate): Promise<ProposalOutcome> => {
      const raced: ProposalOutcome = terms
        ? await race(lab.at("race"), context, terms, { champion, child, round })
        : { fate: "adopted", detail: { code: "unraced" } };
      if (raced.fate === "adopted") this.champion = child;
      return raced;
    };
    const outcomeOf = async (): Promise<ProposalOutcome> => {
      if (error !== undefined) return { fate: "malformed", detail: { code: "bad-reply", text: error } };
      if (edits.length > 0) return proposals.checkAndTry(lab, { parent: champion, edits }, { surfaces, sizes }, select);
      return worksInFolder(contract) || profile.layers.some(({ name, fixable }) => name === layer && !fixable)
        ? { fate: "abstained", detail: null }
        : { fate: "malformed", detail: { code: "no-edit" } };
    };
    return { isDone, decision: await proposals.record(lab, champion, proposal, await outcomeOf()) };
  }
}
