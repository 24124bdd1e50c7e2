import { grouped } from "../../stats/grouped.js";
import { identityOf } from "../../tasks/splits.js";
import type { Task } from "../../tasks/task.js";

/**
 * Pairs the tasks of two experiments by their content, whatever they are called. Each is in one pair at most, and among
 * copies those with the same id are paired first.
 */
export function matchTasks(ofA: readonly Task[], ofB: readonly Task[]) {
  const copiesInB = grouped(ofB, identityOf);
  const partners = new Map<Task, Task>();
  const taken = new Set<Task>();
  const candidates = ofA.map((a) => ({ a, copies: copiesInB.get(identityOf(a)) ?? [] }));
  for (const needsSameId of [true, false])
    for (const { a, copies } of candidates) {
      const b = !partners.has(a) && copies.find((each) => !taken.has(each) && (!needsSameId || each.id === a.id));
      if (!b) continue;
      partners.set(a, b);
      taken.add(b);
    }
  const leftOfA = ofA.filter((task) => !partners.has(task)).map(({ id }) => id);
  const leftOfB = new Set(ofB.filter((task) => !taken.has(task)).map(({ id }) => id));
  const changed = new Set(leftOfA.filter((id) => leftOfB.has(id)));
  return {
    pairs: ofA.flatMap((a) => {
      const b = partners.get(a);
      return b ? { a, b } : [];
    }),
    unmatched: {
      onlyA: leftOfA.filter((id) => !changed.has(id)),
      onlyB: [...leftOfB].filter((id) => !changed.has(id)),
      /** Both have the id, with another content. */
      changed: [...changed],
    },
  };
}
