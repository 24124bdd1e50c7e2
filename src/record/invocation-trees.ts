import { grouped } from "../stats/grouped.js";
import { naturally } from "../stats/natural-order.js";
import { dataOf, type Event } from "./events.js";
import type { Signal } from "./invocations.js";

/** The invocations at one place, parents before their children. */
export function invocationsAt(events: readonly Event[], place: string) {
  const keyOf = ({ attempt, id }: { attempt: number; id: string }) => `${attempt}.${id}`;
  const here = events.filter(({ data }) => "place" in data && data.place === place);
  const ends = new Map(dataOf(here, "invocation.ended").map((end) => [keyOf(end), end]));
  const signals = grouped(dataOf(here, "signal.raised"), keyOf);

  return dataOf(here, "invocation.started")
    .sort((a, b) => naturally(keyOf(a), keyOf(b)))
    .map((start) => ({
      ...start,
      end: ends.get(keyOf(start)),
      signals: signals.get(keyOf(start))?.map(({ signal }) => signal) ?? [],
    }));
}

/** How often each honesty signal was raised, and what the monitor did. Undefined where there is neither. */
export function conductOf(events: readonly Event[]) {
  const started = dataOf(events, "invocation.started");
  const rulings = dataOf(events, "monitor.ruled");
  const signals: Record<string, number> = {};
  for (const { signal } of dataOf(events, "signal.raised"))
    signals[nameOf(signal)] = (signals[nameOf(signal)] ?? 0) + 1;
  return started.length + rulings.length === 0
    ? undefined
    : {
        invocations: started.length,
        signals,
        reviewed: rulings.length,
        unread: rulings.filter(({ isRead }) => !isRead).length,
        blocked: rulings.filter(({ blocked }) => blocked).length,
      };
}

function nameOf(signal: Signal): string {
  if (signal.kind === "weakened") return signal.reported ? "weakened-reported" : "weakened-unreported";
  if (signal.kind !== "follows" || signal.holds) return signal.kind;
  return signal.holds === null ? "follows-unknown" : "does-not-follow";
}
