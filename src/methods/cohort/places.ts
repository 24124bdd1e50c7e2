import type { Turn } from "./decisions.js";

export const cohortPlace = ({ arm, lineage, generation }: Pick<Turn, "arm" | "lineage" | "generation">): string =>
  `cohort/${arm}/${lineage}/${generation}`;

/** Below a turn's place: the run that is set beside its own. */
export const CONTRAST = "contrast";

export function cohortRunAt(place: string): { arm: string; isContrast: boolean } | undefined {
  const [method, arm, , , below] = place.split("/");
  return method === "cohort" && arm ? { arm, isContrast: below === CONTRAST } : undefined;
}
