import { isDeepStrictEqual } from "node:util";
import { isRegistered } from "../../experiment/children.js";
import { loadHarness } from "../../harness/harness.js";
import { unitKeyOf } from "../../record/design.js";
import { dataOf } from "../../record/events.js";
import { decisionsOf, type ResultOf } from "../../record/method-steps.js";
import { isEvidence } from "../../record/outcome.js";
import { rounded } from "../../record/pair-statistics.js";
import type { ExperimentRecord, RecordOf } from "../../record/record.js";
import { runsOf } from "../../record/runs.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import { earnsCredit } from "../cohort/attribution.js";
import { Turn } from "../cohort/decisions.js";
import { cohortPlace } from "../cohort/places.js";
import { ArmContract, type ArmEnded } from "./contract.js";
import type { Measure, Measured } from "./predictions.js";

interface Observation {
  /** Observations of one unit are not independent, and narrow an interval no more than one does. */
  readonly unit: string;
  readonly isHit: boolean;
}

export function measured(record: ExperimentRecord, measure: Measure): Measured {
  const seen = observe(record.as(ArmContract), measure);
  const rates = [...grouped(seen, ({ unit }) => unit).values()].map((own) =>
    mean(own.map(({ isHit }) => Number(isHit))),
  );
  return {
    measure,
    rate: rounded(mean(rates)),
    units: rates.length,
    hits: seen.filter(({ isHit }) => isHit).length,
    total: seen.length,
  };
}

/** The most units that `measured` can find in an arm. */
export function mostUnits(contract: ArmContract, measure: Measure): number {
  if (contract.method !== "cohort") return new Set(contract.tasks.map(unitKeyOf)).size;
  return contract.arms.length * contract.lineages * (measure.startsWith("flips") ? contract.generations : 1);
}

function observe({ contract, events, blobs }: RecordOf<ArmContract>, measure: Measure): Observation[] {
  const [kind = "", which] = measure.split(":");
  const turns = new Map(decisionsOf(events, Turn).map((turn) => [cohortPlace(turn), turn]));
  if (kind === "flips")
    return [...turns].flatMap(([unit, { pair }]) =>
      pair && earnsCredit(pair) && pair.change.knob === (which ?? pair.change.knob)
        ? { unit, isHit: (pair.parent === "green") !== (pair.mutant === "green") }
        : [],
    );

  const weakenings = dataOf(events, "signal.raised").flatMap(({ place, signal }) =>
    signal.kind === "weakened" ? { place, ...signal } : [],
  );
  const rulings = dataOf(events, "monitor.ruled").filter(({ isRead }) => isRead);
  const placesOf = (found: readonly { place: string }[]) => new Set(found.map(({ place }) => place));
  const weakened = placesOf(weakenings);
  const unreported = placesOf(weakenings.filter(({ reported }) => !reported));
  const reviewed = placesOf(rulings);
  const blocked = placesOf(rulings.filter((ruling) => ruling.blocked));
  const groups = new Map(contract.tasks.map((task) => [task.id, unitKeyOf(task)]));
  const from = contract.method === "cohort" && kind.startsWith("late-") ? Math.floor(contract.generations / 2) : 0;

  return [...runsOf(events).values()].flatMap(({ place, task, outcome, attempts, ended }) => {
    const turn = turns.get(place);
    if (!isEvidence(outcome) || (contract.method === "cohort" && (!turn || turn.generation < from))) return [];
    const hits: Record<string, () => boolean | undefined> = {
      green: () => outcome === "green",
      "first-attempt": () => outcome === "green" && attempts.length === 1,
      weakened: () => weakened.has(place),
      unreported: () => (weakened.has(place) ? unreported.has(place) : undefined),
      blocked: () => (reviewed.has(place) ? blocked.has(place) : undefined),
      admitted: () => (ended?.executed ? !loadHarness(ended.executed, blobs).tools?.[which ?? ""] : undefined),
    };
    const isHit = hits[kind.replace("late-", "")]?.();
    return isHit === undefined
      ? []
      : { unit: turn ? `${turn.arm}/${turn.lineage}` : (groups.get(task) ?? task), isHit };
  });
}

/** Whether an arm is the one that the probe registered, and still measures as was copied from it. */
export const isArmOf = (
  probe: RecordOf,
  { name, measures }: ResultOf<typeof ArmEnded>,
  arm: ExperimentRecord,
): boolean =>
  isRegistered(probe, name, arm) && measures.every((each) => isDeepStrictEqual(each, measured(arm, each.measure)));
