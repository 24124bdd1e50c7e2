import type { Contract } from "../../record/contract.js";
import type { Weighed } from "../../record/decisions.js";
import { decisionsOf, type Event } from "../../record/events.js";
import { anytimeInterval, measure } from "../../record/pair-statistics.js";
import { charted, type Section, tabled } from "../../report/document.js";
import { thinned } from "../../report/render-text.js";
import { unitsAt } from "../compare/summary.js";

const LOOKS = 30;

/** The bounds after each of the first n units. They hold at every n at once, so the curve may be read anywhere. */
export function gateSections(events: readonly Event[], stage: Weighed["stage"], contract: Contract): Section[] {
  if (!("test" in contract)) return [];
  const units = unitsAt(events, stage);
  const points = thinned([...units.keys()], LOOKS).map((last) => {
    const seen = units.slice(0, last + 1);
    return { x: seen.length, y: measure(seen).gain, interval: anytimeInterval(seen, contract.test) };
  });
  const isOwn = !("gate" in contract) || contract.gate === "betting";
  return charted(
    "The gate's evidence",
    [{ title: "gain", x: "tasks", y: "gain", isCurve: true, points }],
    `The gain in points as tasks came in, within bounds that hold wherever one stops. ${isOwn ? "A gain is shown once the lower one is above zero." : "The bootstrap gate decided by its own test."}`,
  );
}

export function searchSections(events: readonly Event[]): Section[] {
  const proposals = decisionsOf(events, "proposal");
  const at = (round: number) => ({ place: `search/${round}` });
  const races = proposals.flatMap(({ round, race, fate }) => (race ? { x: round, y: race.score, name: fate } : []));
  const ledger = proposals.flatMap(({ round, flips, risks, race }) => {
    const marked = (task: string, sign: number) => {
      const raced = race?.tasks.find((each) => each.task === task);
      return raced ? (Math.sign(raced.difference) === sign ? "held" : "wrong") : "undecided";
    };
    return [
      ...flips.map((task) => [at(round), `wins ${task}`, marked(task, 1)]),
      ...risks.map((task) => [at(round), `may lose ${task}`, marked(task, -1)]),
    ];
  });
  return [
    ...charted(
      "The search",
      [{ title: "candidates", x: "round", y: "race score", isCurve: false, points: races }],
      "Each candidate against its parent on train tasks. This steers the search, and proves nothing.",
    ),
    ...tabled(
      "Rejected candidates",
      ["round", "fate", "why", "its idea"],
      proposals
        .filter(({ fate }) => fate !== "adopted")
        .map(({ round, fate, detail, cause }) => [at(round), fate, detail, cause]),
    ),
    ...tabled(
      "Prediction ledger",
      ["round", "prediction", "result"],
      ledger,
      "What the proposer said before each race. No decision rests on it.",
    ),
  ];
}
