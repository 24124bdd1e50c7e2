import type { Run } from "../../lab/results.js";
import { isEvidence } from "../../record/outcome.js";
import { rounded } from "../../record/pair-statistics.js";
import { mean, total } from "../../stats/sums.js";
import type { Candidate } from "./candidate.js";

/**
 * How many more of the child's reds came nearer to a green than the champion's reds on the same task, than stayed
 * further from one. Only the direction counts, as one test in a thousand may be all that a task is about.
 */
export const nearerReds = (child: Candidate, champion: Candidate): number =>
  total(
    [...child.runs].flatMap(([task, runs]) => {
      const before = sharesOfReds(champion.on(task));
      return before.length === 0 ? [] : sharesOfReds(runs).map((share) => Math.sign(rounded(share - mean(before))));
    }),
  );

const sharesOfReds = (runs: readonly Run[]): number[] =>
  runs.filter(({ outcome }) => outcome !== "green" && isEvidence(outcome)).map(shareOf);

/** A run that changes nothing keeps the tests that passed before it, and must not look better than one that tries. */
function shareOf({ last, changes }: Run): number {
  if (!last || changes.size === 0 || last.verdict.reason !== "tests-failed") return 0;
  const { score, passed, total: tests } = last.verdict;
  return score ?? (tests > 0 ? passed / tests : 0);
}
