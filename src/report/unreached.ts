import type { Unreached, UnreachedCount } from "../harness/reach.js";
import { listed } from "../record/words.js";
import { grouped } from "../stats/grouped.js";
import { total } from "../stats/sums.js";
import type { Finding } from "./method.js";
import { count } from "./text.js";

const WHAT_HAPPENED: Readonly<Record<Unreached["reason"], string>> = {
  absent: "did not reach the agent",
  partial: "reached the agent only in part",
  unreadable: "could not be parsed, and so did not reach the agent",
};

export const describeUnreached = (paths: readonly string[], reason: Unreached["reason"]): string =>
  `${listed([...new Set(paths)], 5)} ${WHAT_HAPPENED[reason]}`;

/**
 * Warnings about harness files that did not reach the agent: one for each reason and, in a comparison, for each side.
 */
export function unreachedWarnings(unreached: readonly UnreachedCount[], { hasSides, harnessNames }: Finding): string[] {
  const sideOf = (harness: string) => (hasSides ? ` of ${harnessNames?.get(harness)}` : "");
  const groups = grouped(unreached, ({ harness, reason }) => `${reason}${sideOf(harness)}`);
  return [...groups.values()].map((group) => {
    const [first] = group;
    const byHarness = [...grouped(group, ({ harness }) => harness).values()];
    const most = (field: "attempts" | "of") =>
      total(byHarness.map((own) => Math.max(...own.map((each) => each[field]))));
    const what = describeUnreached(
      group.map(({ path }) => path),
      first.reason,
    );
    return `${what} in ${most("attempts")} of ${count(most("of"), "attempt")}${sideOf(first.harness)}, so this result is no evidence about what was missing. "ralph doctor" checks what reaches the agent.`;
  });
}
