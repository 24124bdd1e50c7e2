import type { Lab } from "../../lab/lab.js";
import type { Limits } from "../../record/contract.js";
import { NOTHING, type Spend, sum, tokensOf } from "../../record/spend.js";
import type { EvolveContract } from "./contract.js";
import { heldBackOf, scorecardRuns } from "./forecast.js";

/** The budget in runs, priced from the runs so far. */
export class RunBudget {
  #limits: Limits;
  #reads = 0;
  #runs = 0;
  #ofRuns = NOTHING;

  constructor(
    private readonly contract: EvolveContract,
    private readonly lab: Lab,
  ) {
    this.#limits = contract.limits;
  }

  /** The limits are read as a step, so that an amendment changes what comes after it and nothing before. */
  async read(): Promise<Limits> {
    this.#limits = await this.lab.at("limits", this.#reads++).limits();
    return this.#limits;
  }

  /** Whether the limits have been raised since they were last read. */
  get isAmended(): boolean {
    const sizes = ({ maxUsd, maxTokens, maxRuns, rounds }: Limits) => [maxUsd, maxTokens, maxRuns, rounds].join();
    return sizes(this.#limits) !== sizes(this.contract.limits);
  }

  count(runs: number, spend: Spend): void {
    this.#runs += runs;
    this.#ofRuns = sum([this.#ofRuns, spend]);
  }

  /** The runs that what is left can buy, at `markup` times their price so far. */
  left(markup = 1): number {
    return Math.floor(this.#buys(this.lab.spent(), this.#runs, markup));
  }

  /** The runs that are kept for certification. */
  get heldBack(): number {
    return heldBackOf(this.#buys(NOTHING, 0, 1), this.contract);
  }

  /** The search's share of the whole budget. */
  get forSearch(): number {
    return this.#buys(NOTHING, 0, 1) - this.heldBack;
  }

  /** The runs that the search may still make. */
  get spare(): number {
    return this.left() - this.heldBack;
  }

  #buys(spent: Spend, runs: number, markup: number): number {
    const { maxUsd, maxTokens, maxRuns = 0 } = this.#limits;
    const kept = scorecardRuns(this.contract);
    const buys = (money: number, paid: number) => (paid > 0 ? (money * this.#runs) / (paid * markup) - kept : Infinity);
    return Math.min(
      maxRuns - runs,
      buys(maxTokens - tokensOf(spent), tokensOf(this.#ofRuns)),
      maxUsd === null ? Infinity : buys(maxUsd - (spent.usd ?? 0), this.#ofRuns.usd ?? 0),
    );
  }
}
