import { listed } from "../../record/words.js";
import { count, oneLine, SIMULATED, table } from "../../report/text.js";
import { contrastRows, costRows, describeP } from "../shared/pair-rows.js";
import type { EvalsResult } from "./evals.js";
import { costFindings, describeGain, headline, tokenWarnings } from "./headline.js";

export function describeEvals(summary: EvalsResult): string[] {
  const { p, units, runsUsed, unpairedRuns, differences, unmatched, a, b } = summary;
  const leftOut = (title: string, ids: readonly string[]) =>
    ids.length > 0 ? [[title, `${count(ids.length, "task")} left out: ${listed(ids)}`]] : [];
  return [
    headline(summary),
    ...(summary.lacksEvidence ? ["Too many runs gave no evidence, so nothing is concluded."] : []),
    ...costFindings(summary),
    ...table([
      ["A", `${a.dir}, head ${a.head.slice(0, 12)}`],
      ["B", `${b.dir}, head ${b.head.slice(0, 12)}`],
      ["from A to B", differences.length > 0 ? listed(differences, 8) : "no setting differs"],
      ["gain", describeGain(summary)],
      ["p", `${describeP(p)}, one-sided, by the exact test`],
      ["evidence", `${count(units, "task")}, ${count(runsUsed, "run")}`],
      ...contrastRows(summary, ["A", "B"]),
      ...costRows(summary, ["A", "B"]),
      ...leftOut("only in A", unmatched.onlyA),
      ...leftOut("only in B", unmatched.onlyB),
      ...leftOut("changed", unmatched.changed),
      ...(unpairedRuns > 0
        ? [["unpaired", `${count(unpairedRuns, "run")} left out, as the other eval has fewer trials`]]
        : []),
    ]),
    ...tokenWarnings(summary).map((warning) => oneLine(`Warning: ${warning}`)),
    "Nothing was run or spent. The evals ran at different moments, which may show in their times.",
    "The test holds only if no one chose these evals, or tuned either side, by looking at results on these tasks.",
    ...(summary.simulated ? [SIMULATED] : []),
  ];
}
