import { type Amount, Budget, type WorstCase } from "../../shell/budget.js";
import type { Contract } from "../record/contract.js";
import type { Ledger } from "../record/ledger.js";
import { type Spend, tokensOf } from "../record/spend.js";
import { Throttle } from "./throttle.js";

/** Permission to send one call. */
export interface Permit {
  /** The call's number on the spine. */
  readonly call: number;
  readonly outputLimit: number;
  /** Must be called once, when the call's end is on the spine. `status` is the reply's, where there was one. */
  settle(spend: Spend, status?: number): void;
}

/** What all the calls of an experiment share, on however many machines they are made. */
export interface ExperimentBudget {
  /** Waits until the provider and the experiment's budget have room. Undefined when the budget cannot pay. */
  admit(baseUrl: string, call: WorstCase): Promise<Permit | undefined>;
  capNeededFor(call: WorstCase): Promise<Amount>;
  /** The model that first answered a role. That is `served`, if none has yet. */
  firstServed(role: string, served: string): Promise<string>;
  /** The addresses that have answered this machine. */
  readonly reached: Set<string>;
}

/** It starts from what the spine says was spent. */
export function openExperimentBudget({ policy, limits }: Contract, ledger: Ledger): ExperimentBudget {
  const own = policy.isSingleRun ? cap(null, null) : cap(limits.maxUsd, limits.maxTokens);
  const budget = new Budget(own, amountOf(ledger.total()));
  const throttles = new Map<string, Throttle>();
  const first = new Map([...ledger.served, ...Object.entries(policy.served ?? {})]);
  let { lastCall } = ledger;
  return {
    reached: new Set(),
    async admit(baseUrl, call) {
      const throttle = throttles.get(baseUrl) ?? new Throttle();
      throttles.set(baseUrl, throttle);
      // The budget first, so that the throttle counts no call that is still waiting for money.
      const reservation = await budget.reserve(call);
      if (!reservation) return undefined;
      const leave = await throttle.enter();
      return {
        call: ++lastCall,
        outputLimit: reservation.outputLimit,
        settle(spend, status = 0) {
          reservation.settle(amountOf(spend));
          leave(status);
        },
      };
    },
    capNeededFor: async (call) => budget.capNeededFor(call),
    async firstServed(role, served) {
      if (!first.has(role)) first.set(role, served);
      return first.get(role) ?? served;
    },
  };
}

export const cap = (usd: number | null, tokens: number | null): Amount => ({
  usd: usd ?? Infinity,
  tokens: tokens ?? Infinity,
});

export const amountOf = (spend: Spend): Amount => ({ usd: spend.usd ?? 0, tokens: tokensOf(spend) });
