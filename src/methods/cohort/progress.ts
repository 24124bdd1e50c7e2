import type { Event } from "../../record/events.js";
import { decisionIn, resultIn } from "../../record/method-steps.js";
import type { ProgressState, ProgressView } from "../../report/method.js";
import { withStatus } from "../../report/progress.js";
import type { CohortContract } from "./contract.js";
import { AllRed, CatalogRead, Turn } from "./decisions.js";

export function describeTurn(event: Event): string | undefined {
  const turn = decisionIn(event, Turn);
  return turn && `${turn.arm}/${turn.lineage}/${turn.generation} ${turn.origin}: ${turn.outcome}`;
}

export const cohortProgress = ({ arms, lineages }: CohortContract, state: ProgressState): ProgressView => ({
  line(event) {
    const refused = resultIn(event, CatalogRead)?.refused;
    if (refused) return `warning: the catalog stays as it was: ${refused}`;
    const allRed = decisionIn(event, AllRed);
    if (allRed) return `warning: no run of generation ${allRed.generation} was green`;
    const turn = decisionIn(event, Turn);
    const isLast = turn && turn.arm === arms.at(-1) && turn.lineage === lineages - 1;
    return isLast ? withStatus(`generation ${turn.generation} done`, state) : undefined;
  },
});
