import type { ProposalDecision, SearchEnding } from "./decisions.js";
import type { SearchContext } from "./race.js";

/** Says when a search is getting nowhere. An outside proposer decides that for itself. */
export class ProgressWatch {
  /** Proposals in a row that never ran. */
  #idle = 0;
  /** The races, and the first run, since a proposal was last adopted. */
  #races = 0;
  #firstRun: number;

  constructor(private readonly context: SearchContext) {
    this.#firstRun = context.training.runs.length;
  }

  saw({ fate, race }: ProposalDecision): void {
    this.#idle = race || fate === "adopted" ? 0 : this.#idle + 1;
    this.#races = fate === "adopted" ? 0 : this.#races + Number(race !== null);
    if (fate === "adopted") this.#firstRun = this.context.training.runs.length;
  }

  get ending(): SearchEnding | undefined {
    const { contract, training } = this.context;
    const { patience, giveUp } = contract.recipe;
    if (contract.proposer === "outside") return undefined;
    if (this.#idle >= patience) return "no-ideas";
    if (!giveUp || training.hasScored) return undefined;
    return training.runs.length - this.#firstRun >= giveUp.runs && this.#races >= giveUp.proposals
      ? "no-greens"
      : undefined;
  }
}
