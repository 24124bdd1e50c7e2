import { withMethod } from "../experiment/method.js";
import { METHODS } from "../methods/registry.js";
import { modelLabel } from "../record/contract.js";
import type { Unit } from "../record/design.js";
import { isEvidence } from "../record/outcome.js";
import { meanRate } from "../record/pair-statistics.js";
import type { ExperimentRecord } from "../record/record.js";
import { tokensOf } from "../record/spend.js";
import { mean } from "../stats/sums.js";

/** How each harness of an experiment did, for setting beside other experiments. */

const MAX_MISSING = 0.1;

/** The standings and the tasks that they rest on, or why there are none. `units` are the whole suite's. */
export function standingsOf(record: ExperimentRecord, units: readonly Unit[]) {
  const { method, own } = withMethod(METHODS, record);
  const { contract } = own;
  const found = method.policy?.scores?.(own, units) ?? {
    reason: `its method, ${contract.method}, does not score a harness on a suite`,
  };
  if ("reason" in found) return found;
  const all = found.sides.flatMap(({ outcomes }) => outcomes.flat());
  if (all.includes("unjudged")) return { reason: "some of its tasks have no judge, and so no green rate" };
  const missing = all.filter((outcome) => !isEvidence(outcome)).length;
  if (missing > MAX_MISSING * all.length) return { reason: `${missing} of its ${all.length} runs gave no evidence` };
  const standings = found.sides.map(
    ({ side, harness, outcomes, spend, agentAndModel: { agent, model } = contract }) => {
      // A run without evidence counts as a failure, so that losing a red gains nothing.
      const rates = outcomes.map((own) => mean(own.map((outcome) => Number(outcome === "green"))));
      const runs = outcomes.flat().length;
      return {
        method: contract.method,
        side,
        harness,
        agent: agent?.command ?? agent?.name ?? null,
        model: modelLabel(model),
        attempts: contract.limits.attempts,
        ...meanRate(rates),
        units: rates.length,
        runs,
        usdPerRun: spend.usd && spend.usd / runs,
        tokensPerRun: Math.round(tokensOf(spend) / runs),
      };
    },
  );
  return { standings, tasks: found.tasks };
}

export type Standing = Extract<ReturnType<typeof standingsOf>, { standings: unknown }>["standings"][number];
