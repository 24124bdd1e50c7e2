import { Certification, ChampionFrozen, NamedValue, PairedUnit } from "../record/decisions.js";
import type { Event } from "../record/events.js";
import { decisionIn } from "../record/method-steps.js";
import { percent } from "./text.js";

/** One line on a decision that the Lab makes for any method. */
export function describeCoreDecision(event: Event): string | undefined {
  const named = decisionIn(event, NamedValue);
  if (named) return `${named.name}: ${named.json.slice(0, 120)}`;
  const certification = decisionIn(event, Certification);
  if (certification) return certification.promoted ? "promoted" : "not promoted";
  return describeCertifying(event);
}

/** One line on a decision that shows the progress of a comparison or a certification. */
export function describeCertifying(event: Event): string | undefined {
  const frozen = decisionIn(event, ChampionFrozen);
  if (frozen)
    return `the champion ${frozen.champion.doc.slice(0, 12)} is frozen${frozen.pairs > 0 ? ", and goes to validation" : ""}`;
  const pairedUnit = decisionIn(event, PairedUnit);
  if (!pairedUnit) return undefined;
  const { stage, unit, pairs, check, isModelMarked } = pairedUnit;
  if (check !== undefined) {
    const scores = (side: "a" | "b") =>
      pairs.map(({ scores }) => scores?.[side] ?? null).map((score) => (score === null ? "no result" : percent(score)));
    const label = isModelMarked ? `${check} (model-marked)` : check;
    return `${stage} ${unit}: ${label} ${scores("a").join(", ")} with A, and ${scores("b").join(", ")} with B`;
  }
  const greens = (side: "a" | "b") => pairs.filter((pair) => pair[side] === "green").length;
  return `${stage} ${unit}: green in ${greens("a")} of ${pairs.length} with A, and ${greens("b")} with B`;
}
