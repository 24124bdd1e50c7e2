import type { UnreachedCount } from "../harness/reach.js";
import type { Event } from "./events.js";

/** The harness files that did not reach the agent, counted over this experiment's attempts and not its children's. */
export function unreachedIn(events: readonly Event[]): UnreachedCount[] {
  const attempts = new Map<string, number>();
  const counts = new Map<string, UnreachedCount>();

  for (const { type, data } of events) {
    if (type !== "attempt.worked") continue;
    const harness = data.harness.doc;
    attempts.set(harness, (attempts.get(harness) ?? 0) + 1);
    for (const each of data.unreached ?? []) {
      const key = `${harness} ${each.reason} ${each.path}`;
      counts.set(key, { harness, ...each, attempts: (counts.get(key)?.attempts ?? 0) + 1, of: 0 });
    }
  }
  const own = [...counts].sort(([a], [b]) => (a < b ? -1 : 1));
  return own.map(([, count]) => ({ ...count, of: attempts.get(count.harness) ?? 0 }));
}
