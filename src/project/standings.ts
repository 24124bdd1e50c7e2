import { unitsAt } from "../methods/compare/summary.js";
import { type Contract, modelLabel } from "../record/contract.js";
import type { Weighed } from "../record/decisions.js";
import type { Unit } from "../record/design.js";
import { dataOf, decisionsOf, type Event } from "../record/events.js";
import { isEvidence, type Outcome } from "../record/outcome.js";
import { meanRate } from "../record/pair-statistics.js";
import { type Spend, sum, tokensOf } from "../record/spend.js";
import { grouped } from "../stats/grouped.js";
import { mean } from "../stats/sums.js";

/** How each harness of an experiment did, for setting beside other experiments. */

const MAX_MISSING = 0.1;

interface Scored {
  readonly side: string;
  readonly harness: string;
  /** The outcomes of each unit. */
  readonly outcomes: readonly Outcome[][];
  readonly spend: Spend;
}

/** The standings and the tasks that they rest on, or why there are none. `units` are the whole suite's. */
export function standingsOf(events: readonly Event[], contract: Contract, units: readonly Unit[]) {
  const found = scoredIn(events, contract, units);
  if ("reason" in found) return found;
  const all = found.scored.flatMap(({ outcomes }) => outcomes.flat());
  const missing = all.filter((outcome) => !isEvidence(outcome)).length;
  if (missing > MAX_MISSING * all.length) return { reason: `${missing} of its ${all.length} runs gave no evidence` };
  const standings = found.scored.map(({ side, harness, outcomes, spend }) => {
    // A run without evidence counts as a failure, so that losing a red gains nothing.
    const rates = outcomes.map((own) => mean(own.map((outcome) => Number(outcome === "green"))));
    const runs = outcomes.flat().length;
    return {
      method: contract.method,
      side,
      harness,
      agent: contract.agent?.command ?? contract.agent?.name ?? null,
      model: modelLabel(contract.model),
      attempts: contract.limits.attempts,
      ...meanRate(rates),
      units: rates.length,
      runs,
      usdPerRun: spend.usd && spend.usd / runs,
      tokensPerRun: Math.round(tokensOf(spend) / runs),
    };
  });
  return { standings, tasks: found.tasks };
}

export type Standing = Extract<ReturnType<typeof standingsOf>, { standings: unknown }>["standings"][number];

function scoredIn(
  events: readonly Event[],
  contract: Contract,
  units: readonly Unit[],
): { scored: Scored[]; tasks: string[] } | { reason: string } {
  const paired = (weighed: readonly Weighed[], ...sides: { side: string; harness: string; of: "a" | "b" }[]) => ({
    tasks: weighed.flatMap(({ pairs }) => pairs.map(({ task }) => task)),
    scored: sides.map(({ of, ...named }) => ({
      ...named,
      outcomes: weighed.map(({ pairs }) => pairs.map((pair) => pair[of])),
      spend: sum(weighed.map(({ cost }) => cost[of])),
    })),
  });
  switch (contract.method) {
    case "eval": {
      const runs = dataOf(events, "run.ended");
      const byTask = grouped(runs, ({ task }) => task);
      const outcomes = units.map(({ tasks }) =>
        tasks.flatMap((id) => byTask.get(id)?.map(({ outcome }) => outcome) ?? []),
      );
      return {
        tasks: [...byTask.keys()],
        scored: [{ side: "", harness: contract.harness.doc, outcomes, spend: sum(runs.map(({ spend }) => spend)) }],
      };
    }
    case "compare": {
      const weighed = unitsAt(events, "compare");
      if (weighed.length < contract.units.length)
        return {
          reason: `it stopped after ${weighed.length} of ${contract.units.length} tasks, at a moment that its results chose`,
        };
      return paired(
        weighed,
        { side: "A", harness: contract.harness.doc, of: "a" },
        { side: "B", harness: contract.challenger.doc, of: "b" },
      );
    }
    case "evolve": {
      const [frozen] = decisionsOf(events, "frozen");
      if (!frozen) return { reason: "no proposal was adopted, so it ran no held-out task" };
      const isOpen = decisionsOf(events, "closed").some(({ stage }) => stage === "scorecard");
      const stage = isOpen ? "scorecard" : "validation";
      const weighed = unitsAt(events, stage);
      if (weighed.length < contract.splits[stage].length)
        return { reason: "its validation stopped early, and its scorecard is not open" };
      return paired(
        weighed,
        { side: `seed, ${stage}`, harness: contract.harness.doc, of: "a" },
        { side: `champion, ${stage}`, harness: frozen.champion.doc, of: "b" },
      );
    }
    default:
      return { reason: `its method, ${contract.method}, does not score a harness on a suite` };
  }
}
