import { KNOBS } from "../harness/form.js";
import { describeCredit } from "../methods/cohort/attribution.js";
import { isEvidence, type Outcome } from "../record/outcome.js";
import { tokensOf } from "../record/spend.js";
import type { SummaryOf } from "../record/summary.js";
import { count, MAX_ROWS, oneLine, table } from "./text.js";

export function describeCohort({ arms, attribution, warnings, simulated }: SummaryOf<"cohort">): string[] {
  const rate = ({ passed, total }: { passed: number; total: number }) =>
    total > 0 ? `${(passed / total).toFixed(2)} (${passed}/${total})` : "-";
  const mark = (outcome: Outcome) => (outcome === "green" ? "#" : isEvidence(outcome) ? "." : "?");
  const rows = Object.entries(arms).map(([arm, { counts, cost, lineages }]) => [
    arm,
    rate(counts.early),
    rate(counts.late),
    cost.usd === null ? count(tokensOf(cost), "token") : `$${cost.usd.toFixed(4)}`,
    lineages
      .slice(0, 6)
      .map(({ outcomes }) => outcomes.map(mark).join(""))
      .join(" "),
  ]);
  const rules = ruleRows({ arms });
  return [
    `Green rates in each half of the generations${simulated ? " (simulated)" : ""}:`,
    ...table([["arm", "early", "late", "cost", "lineages (# green, . not, ? no evidence)"], ...rows]),
    "",
    "Knobs, from pairs of runs one knob apart:",
    ...table(KNOBS.map((knob) => [knob, describeCredit(attribution[knob])])),
    ...(rules.length > 0 ? ["", "Rules at the end:", ...table(rules.slice(0, MAX_ROWS))] : []),
    ...(warnings.length > 0 ? ["", ...warnings.map((warning) => oneLine(`Warning: ${warning}`))] : []),
    "",
  ];
}

/** Each lineage's rules at the end. */
export const ruleRows = ({ arms }: Pick<SummaryOf<"cohort">, "arms">): string[][] =>
  Object.entries(arms).flatMap(([arm, { lineages }]) =>
    lineages.flatMap(({ rules }, index) => rules.map(({ text }) => [`${arm}/${index}`, text])),
  );
