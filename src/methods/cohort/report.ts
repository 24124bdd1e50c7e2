import { KNOBS } from "../../harness/form.js";
import { decisionsOf } from "../../record/method-steps.js";
import { isEvidence, type Outcome, tally } from "../../record/outcome.js";
import type { RecordOf } from "../../record/record.js";
import type { RunState } from "../../record/runs.js";
import { asFindings, charted, ratePoint, type Section, tabled } from "../../report/document.js";
import type { Finding, ReportedRuns, Summary } from "../../report/method.js";
import { type LineageEntry, lineageSections } from "../../report/sections/lineage.js";
import { count, describeCost } from "../../report/text.js";
import { grouped } from "../../stats/grouped.js";
import { ceilingWarnings } from "../shared/pair-rows.js";
import { RULE_REASONS } from "../shared/rule-extraction.js";
import { describeCredit } from "./attribution.js";
import type { CohortContract } from "./contract.js";
import { Turn } from "./decisions.js";
import { classOf, GREEN_CLASSES } from "./green-classes.js";
import { cohortPlace, cohortRunAt } from "./places.js";
import type { CohortResult } from "./summary.js";

/**
 * The arms that the gated arms are compared with. `fixed` is left out, as it is a reference that may pass everything on
 * purpose.
 */
const CONTROLS = ["fresh", "ungated"];

export function reportCohort(
  summary: Summary<CohortResult>,
  { contract, events, blobs }: RecordOf<CohortContract>,
): Finding {
  const turns = decisionsOf(events, Turn);
  const arms = Object.entries(summary.arms);
  const ofArm = (arm: string) => turns.filter((turn) => turn.arm === arm);
  const late = arms.filter(([, arm]) => arm.late !== null).sort(([, a], [, b]) => (b.late ?? 0) - (a.late ?? 0));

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
        "Green rates",
        ["arm", "early", "late", "cost", "lineages (# green, . not, ? no evidence)"],
        arms.map(([arm, { counts, cost, lineages }]) => [
          arm,
          rateOf(counts.early),
          rateOf(counts.late),
          describeCost(cost),
          lineages
            .slice(0, MAX_LINEAGES)
            .map(({ outcomes }) => outcomes.map(markOf).join(""))
            .join(" "),
        ]),
        `In each half of the generations${summary.simulated ? " (simulated)" : ""}.`,
      ),
      ...tabled(
        "Knob attribution",
        ["knob", "evidence"],
        KNOBS.map((knob) => [knob, describeCredit(summary.attribution[knob])]),
        "From pairs of runs on one task that were one knob apart.",
      ),
      ...tabled("Rules at the end", ["lineage", "rule"], ruleRows(summary)),
    ],
    columnOf({ place }) {
      const run = cohortRunAt(place);
      return run?.isContrast ? "contrasts" : run?.arm;
    },
    appendix: (runs) => [
      ...asFindings(classSections(summary, turns, runs)),
      ...charted("Learning curves", curves, "Over the lineages, with 95% intervals. Each generation has another task."),
      ...tabled(
        "Rejected rules",
        ["run", "rule", "why"],
        turns.flatMap((turn) =>
          turn.rejectedRules.map(({ text, reason }) => [
            { place: cohortPlace(turn) },
            text,
            RULE_REASONS.describe(reason),
          ]),
        ),
      ),
      ...tabled(
        "Prediction ledger",
        ["prediction"],
        contract.predictions.map((text) => [text]),
        "Frozen before the first run. A cohort does not mark them; a probe does.",
      ),
      ...lineageSections(
        blobs,
        ...[...grouped(turns, ({ arm, lineage }) => `${arm}/${lineage}`)].map(lineageEntriesIn),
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

/** Each lineage's rules at the end. */
const ruleRows = ({ arms }: Pick<Summary<CohortResult>, "arms">): string[][] =>
  Object.entries(arms).flatMap(([arm, { lineages }]) =>
    lineages.flatMap(({ rules }, index) => rules.map(({ text }) => [`${arm}/${index}`, text])),
  );

const MAX_LINEAGES = 6;

type Tally = ReturnType<typeof tally>;

const share = ({ passed, total }: Tally): string => `${passed} of ${total}`;

const rateOf = ({ passed, total }: Tally): string =>
  total > 0 ? `${(passed / total).toFixed(2)} (${passed}/${total})` : "-";

const markOf = (outcome: Outcome): string => (outcome === "green" ? "#" : isEvidence(outcome) ? "." : "?");

function classSections({ arms }: CohortResult, turns: readonly Turn[], { all, taught }: ReportedRuns): Section[] {
  const classes = classesOf(turns, all, new Set(taught));
  const meanings = Object.entries(GREEN_CLASSES).map(
    ([name, meaning]) => `${name[0]?.toUpperCase()}${name.slice(1)}: ${meaning}.`,
  );
  return tabled(
    "Arms",
    ["arm", "early half", "late half", ...Object.keys(GREEN_CLASSES), "cost"],
    Object.entries(arms).map(([arm, { counts, cost }]) => [
      arm,
      share(counts.early),
      share(counts.late),
      ...Object.keys(GREEN_CLASSES).map((name) =>
        String(turns.filter((turn) => turn.arm === arm && classes.get(turn) === name).length),
      ),
      describeCost(cost),
    ]),
    `Greens, classed by what the agent was shown. ${meanings.join(" ")}`,
  );
}

/** The harnesses of one lineage. A generation that ran the previous one's harness unchanged adds none. */
const lineageEntriesIn = ([name, turns]: [string, Turn[]]): LineageEntry[] =>
  turns.flatMap(({ generation, origin, outcome, parent, harness, executed, heir }, index) => {
    const before = turns[index - 1];
    if (!harness || (harness.doc === before?.harness?.doc && heir?.doc === before.heir?.doc)) return [];
    return [
      { title: `${name}, generation ${generation}: ${origin}, ${outcome}`, parent, harness },
      ...(executed && executed.doc !== harness.doc
        ? [{ title: "as executed", parent: harness, harness: executed }]
        : []),
    ];
  });
