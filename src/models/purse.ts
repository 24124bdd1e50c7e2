import { type Amount, Budget, type WorstCase } from "../../shell/budget.js";
import { Stop } from "../../shell/stop.js";
import type { Contract } from "../record/contract.js";
import type { Ledger } from "../record/ledger.js";
import { NOTHING } from "../record/spend.js";
import { amountOf, cap, type Permit, type Treasury } from "./treasury.js";

export interface Grant extends Permit {
  /** Whose cap lowered the output limit, if one did. */
  readonly loweredBy: "run" | "experiment" | undefined;
}

/** A run's own caps. For `ralph run`, those are the only ones. */
export function runCap({ method, limits }: Contract): Amount {
  return method === "run" ? cap(limits.maxUsd, limits.maxTokens) : cap(limits.runMaxUsd, limits.runMaxTokens);
}

/** The place whose own cap pays for the calls at `place`. All that `ralph run` does is one run's work under one cap. */
export const payerOf = ({ method }: Contract, place: string): string | undefined =>
  method === "run" ? undefined : place;

/** Each run's own budget, beneath the experiment's. It starts from what the spine says was spent. */
export class Purse {
  readonly #runs = new Map<string | undefined, Budget>();

  constructor(
    private readonly contract: Contract,
    private readonly ledger: Pick<Ledger, "chargedTo">,
    private readonly treasury: Treasury,
  ) {}

  /** Undefined when the run's own cap cannot pay for the call. When the experiment's cannot, the method stops. */
  async reserve(place: string, baseUrl: string, call: WorstCase): Promise<Grant | undefined> {
    const own = await this.#budgetOf(place).reserve(call);
    if (!own) return undefined;
    let shared: Permit | undefined;
    try {
      shared = await this.treasury.admit(baseUrl, { ...call, outputLimit: own.outputLimit });
    } finally {
      if (!shared) own.settle(amountOf(NOTHING));
    }
    if (!shared) throw this.spent();
    const { outputLimit, settle } = shared;
    return {
      ...shared,
      loweredBy: outputLimit < own.outputLimit ? "experiment" : own.outputLimit < call.outputLimit ? "run" : undefined,
      settle(spend, status) {
        settle(spend, status);
        own.settle(amountOf(spend));
      },
    };
  }

  affords(place: string, calls: readonly WorstCase[]): boolean {
    return this.#budgetOf(place).affords(calls);
  }

  #budgetOf(place: string): Budget {
    const payer = payerOf(this.contract, place);
    const budget = this.#runs.get(payer) ?? new Budget(runCap(this.contract), amountOf(this.ledger.chargedTo(payer)));
    this.#runs.set(payer, budget);
    return budget;
  }

  spent(): Stop {
    const { maxUsd, maxTokens } = this.contract.limits;
    return new Stop(
      "budget",
      `the cap of ${maxUsd === null ? "" : `$${maxUsd} and `}${maxTokens} tokens cannot pay for the worst case of another call`,
    );
  }
}
