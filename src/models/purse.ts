import { type Amount, Budget, type WorstCase } from "../../shell/budget.js";
import { Stop } from "../../shell/stop.js";
import type { Contract } from "../record/contract.js";
import type { Ledger } from "../record/ledger.js";
import { type Spend, tokensOf } from "../record/spend.js";

export interface Grant {
  readonly outputLimit: number;
  /** Whose cap lowered the output limit, if one did. */
  readonly loweredBy: "run" | "experiment" | undefined;
  settle(spend: Spend): void;
}

/** A run's own caps. For `ralph run`, those are the only ones. */
export function runCap({ method, limits }: Contract): Amount {
  return method === "run" ? cap(limits.maxUsd, limits.maxTokens) : cap(limits.runMaxUsd, limits.runMaxTokens);
}

/** The experiment's budget, and each run's own beneath it. Both start from what the spine says was spent. */
export class Purse {
  readonly #experiment: Budget;
  readonly #runs = new Map<string | undefined, Budget>();

  constructor(
    private readonly contract: Contract,
    private readonly ledger: Ledger,
  ) {
    const { method, limits } = contract;
    this.#experiment = new Budget(
      method === "run" ? cap(null, null) : cap(limits.maxUsd, limits.maxTokens),
      amountOf(ledger.total()),
    );
  }

  /** Undefined when the run's own cap cannot pay for the call. When the experiment's cannot, the method stops. */
  async reserve(place: string, call: WorstCase): Promise<Grant | undefined> {
    const own = await this.#budgetOf(place).reserve(call);
    if (!own) return undefined;
    const shared = await this.#experiment.reserve({ ...call, outputLimit: own.outputLimit });
    if (!shared) {
      own.settle({ usd: 0, tokens: 0 });
      throw this.spent();
    }
    return {
      outputLimit: shared.outputLimit,
      loweredBy:
        shared.outputLimit < own.outputLimit ? "experiment" : own.outputLimit < call.outputLimit ? "run" : undefined,
      settle(spend) {
        shared.settle(amountOf(spend));
        own.settle(amountOf(spend));
      },
    };
  }

  affords(place: string, calls: readonly WorstCase[]): boolean {
    return this.#budgetOf(place).affords(calls);
  }

  #budgetOf(place: string): Budget {
    // All that `ralph run` does, drafting tests included, is one run's work under one cap.
    const owner = this.contract.method === "run" ? undefined : place;
    const budget = this.#runs.get(owner) ?? new Budget(runCap(this.contract), amountOf(this.ledger.total(owner)));
    this.#runs.set(owner, budget);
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

const cap = (usd: number | null, tokens: number | null): Amount => ({
  usd: usd ?? Infinity,
  tokens: tokens ?? Infinity,
});

const amountOf = (spend: Spend): Amount => ({ usd: spend.usd ?? 0, tokens: tokensOf(spend) });
