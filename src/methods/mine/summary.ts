import { decisionsOf, resultsOf } from "../../record/method-steps.js";
import { MINED } from "../../record/origins.js";
import type { RecordOf } from "../../record/record.js";
import { grouped } from "../../stats/grouped.js";
import { detectableGain, USUAL_DISAGREEMENT } from "../../stats/power.js";
import { DEFAULT_SHARES } from "../../tasks/splits.js";
import { testOf } from "../shared/test-settings.js";
import type { MineContract } from "./contract.js";
import { CandidateChecked, describeDrop, SuiteUpdated } from "./decisions.js";

export function mineSummary({ events, contract }: RecordOf<MineContract>) {
  const { suite, passedOver, existing, existingGroups, candidates, synthesis } = contract;
  const tried = decisionsOf(events, CandidateChecked);
  const dropped = { ...passedOver };
  const details: { kind: string; id: string; detail: string }[] = [];
  for (const { id, dropped: reason } of tried) {
    if (!reason) continue;
    const { kind, detail } = describeDrop(reason);
    dropped[kind] = (dropped[kind] ?? 0) + 1;
    if (detail) details.push({ kind, id, detail });
  }
  const examples: Record<string, string> = {};
  // Of each kind, the cause that most commits share.
  for (const [{ kind, id, detail }] of [...grouped(details, (each) => each.kind + each.detail).values()].sort(
    (a, b) => b.length - a.length,
  ))
    examples[kind] ??= `${id}: ${detail}`;
  const kept = tried.filter((each) => !each.dropped);
  const tasks = kept.map(({ id }) => id);
  const groups = resultsOf(events, SuiteUpdated).at(-1)?.groups ?? existingGroups ?? null;
  return {
    suite,
    kept: tasks.length,
    total: existing + tasks.length,
    tried: tried.length,
    untried: Math.max(
      0,
      candidates.length + (synthesis?.count ?? 0) - tried.filter(({ fault }) => fault !== "combined").length,
    ),
    made: Object.fromEntries(
      [...grouped(kept, ({ fault }) => fault ?? MINED)].map(([kind, own]) => [kind, own.length]),
    ),
    groups,
    detects: groups === null ? null : detectableGains(groups),
    dropped,
    examples,
    tasks,
  };
}

/** The smallest gains that so many groups show four times in five. Null where even the largest may be missed. */
function detectableGains(groups: number) {
  const test = testOf({}, "exact");
  const gainOn = (units: number, pairs: number) =>
    detectableGain(units, {
      bets: test,
      alpha: test.alpha,
      pairs,
      mean: 0,
      disagreement: USUAL_DISAGREEMENT,
      isExact: true,
    }) ?? null;
  const { train, validation, scorecard } = DEFAULT_SHARES;
  return {
    compare: gainOn(groups, 1),
    evolve: gainOn(Math.floor((groups * validation) / (train + validation + scorecard)), 3),
  };
}
