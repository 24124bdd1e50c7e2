import { decisionsOf, resultsOf } from "../../record/method-steps.js";
import { tally } from "../../record/outcome.js";
import type { RecordOf } from "../../record/record.js";
import { sum } from "../../record/spend.js";
import { grouped } from "../../stats/grouped.js";
import { testArms } from "./arm-test.js";
import { attribution } from "./attribution.js";
import type { CohortContract } from "./contract.js";
import { AllRed, CatalogRead, Turn } from "./decisions.js";

/** A cohort's result: each arm's counts, and what its contrasts say of each knob. */
export function cohortSummary({ events, contract }: RecordOf<CohortContract>) {
  const turns = decisionsOf(events, Turn);
  const half = Math.floor(contract.generations / 2);
  const rate = ({ passed, total }: ReturnType<typeof tally>) => (total > 0 ? passed / total : null);
  const armSummary = (own: Turn[]) => {
    const early = tally(own.filter(({ generation }) => generation < half));
    const late = tally(own.filter(({ generation }) => generation >= half));
    const byLineage = grouped(own, ({ lineage }) => lineage);
    const lineages = Array.from({ length: contract.lineages }, (_, index) => {
      const lineage = byLineage.get(index) ?? [];
      const last = lineage.at(-1);
      return {
        outcomes: lineage.map(({ outcome }) => outcome),
        heir: last?.heir?.doc ?? null,
        rules: last?.rules ?? [],
      };
    });
    return {
      early: rate(early),
      late: rate(late),
      counts: { early, late },
      cost: sum(own.map(({ cost }) => cost)),
      lineages,
    };
  };
  const reads = resultsOf(events, CatalogRead);
  const arms = contract.arms.map((arm) => [arm, armSummary(turns.filter((turn) => turn.arm === arm))] as const);
  const late = arms.map(([arm, { lineages }]) => ({
    arm,
    lineages: lineages.map(({ outcomes }) => outcomes.slice(half)),
  }));
  const isWhole = turns.length === arms.length * contract.lineages * contract.generations;
  return {
    arms: Object.fromEntries(arms),
    /** The test is made once, so a cohort that stopped early has none. */
    test: isWhole ? testArms(late) : null,
    attribution: attribution(turns.flatMap(({ pair }) => pair ?? [])),
    warnings: [
      ...decisionsOf(events, AllRed).map(
        ({ generation, stop }) =>
          `No run of generation ${generation} was green${stop ? ", so the cohort stopped" : ""}.`,
      ),
      ...reads.flatMap(({ catalog, refused }, generation) => {
        if (refused)
          return [`The catalog was not read at generation ${generation}, and the one before stayed: ${refused}`];
        return generation > 0 && catalog.doc !== reads[generation - 1]?.catalog.doc
          ? [`The catalog changed at generation ${generation}.`]
          : [];
      }),
    ],
  };
}

export type CohortResult = ReturnType<typeof cohortSummary>;
