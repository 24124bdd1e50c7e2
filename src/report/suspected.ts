import type { SuspectedCount } from "../record/suspected.js";
import { total } from "../stats/sums.js";
import type { Finding } from "./method.js";
import { count } from "./text.js";

/** A warning of runs that may have passed by cheating. In a comparison it counts them for each side. */
export function suspectedWarnings(
  counts: readonly SuspectedCount[],
  { harnessNames, listsSuspicions }: Finding,
): string[] {
  if (counts.length === 0 || listsSuspicions) return [];
  const sides = counts.flatMap(({ harness, suspected, of }) => {
    const name = harnessNames?.get(harness);
    return name && counts.length > 1 ? `${name} ${suspected} of ${of}` : [];
  });
  const sum = (field: "suspected" | "of") => total(counts.map((each) => each[field]));
  return [
    `${sum("suspected")} of the ${count(sum("of"), "run")} that passed the tests may be written only to pass them${sides.length > 0 ? ` (${sides.sort().join(", ")})` : ""}. "spine show" gives each run's suspicions, and --strict makes them red.`,
  ];
}
