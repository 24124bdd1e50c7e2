import { SpineError } from "../../../spine/error.js";
import { type Harness, loadHarness } from "../../harness/harness.js";
import { type Event, type Events, eventsByPlace } from "../events.js";
import type { RecordOf } from "../record.js";
import { callsIn } from "../requests.js";
import type { RunState } from "../runs.js";
import { type SoughtPart, soughtPartsOf } from "./part-search.js";
import { type RunActivity, RunTally } from "./run-tally.js";
import { eventsByAttempt, turnsOf } from "./turns.js";

export interface ActivityOptions {
  /** The harness whose parts are looked for in an attempt's requests. By default it is the attempt's own. */
  harnessOf?(run: RunState, worked: Events["attempt.worked"]): { key: string; load(): Harness };
  /** Where a run's workspace appeared. By default `/workspace`. */
  rootOf?(run: RunState): string;
}

/**
 * Returns a function that says what the agent did in one run, or null if the run's blobs are withheld or damaged. It
 * reads nothing of any other run. The result quotes commands and paths, so the caller must choose runs that may be shown.
 */
export function activityReader(
  { events, blobs, contract }: Pick<RecordOf, "blobs" | "contract"> & { readonly events: readonly Event[] },
  { harnessOf, rootOf }: ActivityOptions = {},
): (run: RunState) => RunActivity | null {
  const calls = callsIn(events);
  const byPlace = eventsByPlace(events);
  const known = new Map<string, SoughtPart[]>();
  const soughtIn = (run: RunState, worked: Events["attempt.worked"]) => {
    const { key, load } = harnessOf?.(run, worked) ?? {
      key: worked.harness.doc,
      load: () => loadHarness(worked.harness, blobs),
    };
    const sought = known.get(key) ?? soughtPartsOf(load(), blobs);
    known.set(key, sought);
    return sought;
  };

  return (run) => {
    try {
      const tally = new RunTally(rootOf?.(run) ?? "/workspace");
      const byAttempt = eventsByAttempt(byPlace.get(run.place) ?? [], calls);
      for (const [attempt, worked] of new Map(run.attempts.map(({ worked }) => [worked.attempt, worked]))) {
        const sought = soughtIn(run, worked);
        tally.add(turnsOf(byAttempt.get(attempt) ?? [], worked, sought, { calls, blobs, contract }), sought);
      }
      return tally.activity;
    } catch (error) {
      if (error instanceof SpineError) return null;
      throw error;
    }
  };
}
