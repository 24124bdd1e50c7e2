import { KNOBS } from "../../harness/form.js";
import type { Turn } from "../../record/decisions.js";
import { decisionsOf } from "../../record/events.js";
import { tally } from "../../record/outcome.js";
import { cohortPlace } from "../../record/places.js";
import type { ExperimentRecord } from "../../record/record.js";
import type { RunState } from "../../record/runs.js";
import type { SummaryOf } from "../../record/summary.js";
import { ruleRows } from "../../report/cohort.js";
import { charted, ratePoint, tabled } from "../../report/document.js";
import type { Finding } from "../../report/sections/finding.js";
import { ceilingWarnings } from "../../report/sections/warnings.js";
import { count, describeCost } from "../../report/text.js";
import { grouped } from "../../stats/grouped.js";
import { describeCredit } from "./attribution.js";
import { classOf, GREEN_CLASSES } from "./green-classes.js";

/** The arms that those with a gate are set beside. `fixed` is a reference, and may be at its ceiling on purpose. */
const CONTROLS = ["fresh", "ungated"];

export function cohortFinding(
  summary: SummaryOf<"cohort">,
  record: ExperimentRecord,
  runs: readonly RunState[],
  taught: readonly RunState[],
): Finding {
  const { contract, events } = record;
  const turns = decisionsOf(events, "turn");
  const arms = Object.entries(summary.arms);
  const ofArm = (arm: string) => turns.filter((turn) => turn.arm === arm);
  const share = ({ passed, total }: { passed: number; total: number }) => `${passed} of ${total}`;
  const late = arms.filter(([, arm]) => arm.late !== null).sort(([, a], [, b]) => (b.late ?? 0) - (a.late ?? 0));
  const classes = classesOf(turns, runs, new Set(taught));
  const curves = arms.map(([arm]) => ({
    title: arm,
    x: "generation",
    y: "green rate" as const,
    isCurve: true,
    points: [...grouped(ofArm(arm), ({ generation }) => generation)].flatMap(([x, own]) => ratePoint(x, tally(own))),
  }));
  return {
    found:
      late.length > 0
        ? `Greens in the late half: ${late.map(([arm, { counts }]) => `${arm} ${share(counts.late)}`).join(", ")}.`
        : "No generation of the late half has run.",
    sure: `These are counts from ${count(arms[0]?.[1].lineages.length ?? 0, "lineage")} an arm, with no test of significance.`,
    unshown: "That a difference between arms is more than chance.",
    warnings: [
      ...summary.warnings,
      ...arms.flatMap(([arm, own]) => (CONTROLS.includes(arm) ? ceilingWarnings(`The arm ${arm}`, own.late) : [])),
    ],
    sections: [
      ...tabled(
        "Arms",
        ["arm", "early half", "late half", ...Object.keys(GREEN_CLASSES), "cost"],
        arms.map(([arm, { counts, cost }]) => [
          arm,
          share(counts.early),
          share(counts.late),
          ...Object.keys(GREEN_CLASSES).map((name) =>
            String(ofArm(arm).filter((turn) => classes.get(turn) === name).length),
          ),
          describeCost(cost),
        ]),
        `Greens, classed by what the agent was shown. ${Object.entries(GREEN_CLASSES)
          .map(([name, meaning]) => `${name[0]?.toUpperCase()}${name.slice(1)}: ${meaning}.`)
          .join(" ")}`,
      ),
      ...charted("Learning curves", curves, "Over the lineages, with 95% intervals. Each generation has another task."),
      ...tabled(
        "Knob attribution",
        ["knob", "evidence"],
        KNOBS.map((knob) => [knob, describeCredit(summary.attribution[knob])]),
        "From pairs of runs on one task that were one knob apart.",
      ),
      ...tabled("Rules at the end", ["lineage", "rule"], ruleRows(summary)),
      ...tabled(
        "Rejected rules",
        ["run", "rule", "why"],
        turns.flatMap((turn) =>
          turn.rejectedRules.map(({ text, reason }) => [{ place: cohortPlace(turn) }, text, reason]),
        ),
      ),
      ...tabled(
        "Prediction ledger",
        ["prediction"],
        contract.method === "cohort" ? contract.predictions.map((text) => [text]) : [],
        "Frozen before the first run. A cohort does not mark them; a probe does.",
      ),
    ],
  };
}

function classesOf(turns: readonly Turn[], runs: readonly RunState[], taught: ReadonlySet<RunState>) {
  const byPlace = new Map(runs.map((run) => [run.place, run]));
  const earlier = new Map(turns.map((turn) => [cohortPlace({ ...turn, generation: turn.generation + 1 }), turn]));
  return new Map(
    turns.map((turn) => {
      const run = byPlace.get(cohortPlace(turn));
      return [turn, run?.outcome === "green" && classOf(turn, earlier.get(run.place), run, taught.has(run))];
    }),
  );
}
