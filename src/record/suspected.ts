import { grouped } from "../stats/grouped.js";
import { dataOf, type Event } from "./events.js";

export interface SuspectedCount {
  readonly harness: string;
  /** Runs that ended with a suspicion: greens, or under `strict` reds. */
  readonly suspected: number;
  /** Runs whose last attempt passed the tests, suspected or not. */
  readonly of: number;
}

/** One count for each harness that passed the tests in any run. It is empty if no run is suspected. */
export function suspectedIn(events: readonly Event[]): SuspectedCount[] {
  const harnesses = new Map(dataOf(events, "run.started").map(({ place, harness }) => [place, harness?.doc ?? ""]));
  const lastVerdicts = new Map(dataOf(events, "run.ended").map(({ place, last }) => [place, last?.verdict]));
  const passing = [...lastVerdicts].filter(([, verdict]) => verdict?.green || verdict?.suspicions);
  const counts = [...grouped(passing, ([place]) => harnesses.get(place) ?? "")].map(([harness, runs]) => ({
    harness,
    suspected: runs.filter(([, verdict]) => verdict?.suspicions).length,
    of: runs.length,
  }));
  return counts.some(({ suspected }) => suspected > 0) ? counts.sort((a, b) => (a.harness < b.harness ? -1 : 1)) : [];
}
