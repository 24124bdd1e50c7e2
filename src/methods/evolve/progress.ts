import type { Event } from "../../record/events.js";
import { decisionIn } from "../../record/method-steps.js";
import { tokensOf } from "../../record/spend.js";
import type { ProgressState, ProgressView } from "../../report/method.js";
import { withStatus } from "../../report/progress.js";
import { describeForecast } from "../shared/forecast-text.js";
import type { EvolveContract } from "./contract.js";
import { ProposalDecision, Pruned } from "./decisions.js";
import { plannedEvolution } from "./forecast.js";
import { describeDetail } from "./reasons.js";

export function describeSearchDecision(event: Event): string | undefined {
  const pruned = decisionIn(event, Pruned);
  if (pruned) return `${pruned.layer} ${pruned.dropped ? "is switched off" : "stays"}`;
  const proposal = decisionIn(event, ProposalDecision);
  if (!proposal) return undefined;
  const { round, fate, detail } = proposal;
  return `proposal ${round}: ${fate}${detail ? ` (${describeDetail(detail).slice(0, 120)})` : ""}`;
}

export function evolutionProgress(contract: EvolveContract, state: ProgressState): ProgressView {
  let isPriced = false;
  return {
    line(event) {
      if (isPriced || event.type !== "call.started" || event.data.role !== "proposer")
        return withStatus(describeSearchDecision(event), state);
      isPriced = true;
      return contract.model && state.ended > 0 ? repriced(contract, state) : undefined;
    },
  };
}

/** The plan again, at the price of the pilot's runs. */
function repriced(contract: EvolveContract, { ledger: { settled }, ended }: ProgressState): string {
  const estimate = {
    usd: settled.usd && settled.usd / ended,
    tokens: Math.round(tokensOf(settled) / ended),
    measured: true,
  };
  return `after the pilot, the budget ${describeForecast({ ...plannedEvolution(contract), estimate }).rows[0]?.join(" ")}`;
}
