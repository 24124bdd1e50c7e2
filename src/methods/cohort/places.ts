import type { Turn } from "./decisions.js";

export const cohortPlace = ({ arm, lineage, generation }: Pick<Turn, "arm" | "lineage" | "generation">): string =>
  `cohort/${arm}/${lineage}/${generation}`;

/** The place, below a turn's, of the run that the turn's own run is compared with. */
export const CONTRAST = "contrast";

export function cohortRunAt(place: string): { arm: string; isContrast: boolean } | undefined {
  const [method, arm, , , below] = place.split("/");
  return method === "cohort" && arm ? { arm, isContrast: below === CONTRAST } : undefined;
}
