import { type Turn, Weighed } from "./decisions.js";

/** A place names a run within its experiment. What a run is, beyond its task and harness, is read from it here alone. */

/** Orders places and ids as a reader would: 2 comes before 10. */
export const { compare: naturally } = new Intl.Collator("en", { numeric: true });

export const RUN_PLACE = "run";
export const ASK_PLACE = "ask";

export const evalPlace = (task: string, trial: number): string => `eval/${task}/${trial}`;

export const cohortPlace = ({ arm, lineage, generation }: Pick<Turn, "arm" | "lineage" | "generation">): string =>
  `cohort/${arm}/${lineage}/${generation}`;

/** Below a turn's place: the run that is set beside its own. */
export const CONTRAST = "contrast";

export function cohortRunAt(place: string): { arm: string; isContrast: boolean } | undefined {
  const [method, arm, , , below] = place.split("/");
  return method === "cohort" && arm ? { arm, isContrast: below === CONTRAST } : undefined;
}

interface PairedRun {
  readonly stage: Weighed["stage"];
  readonly task: string;
  readonly trial: number;
  readonly side: "a" | "b";
}

export const pairedPlace = ({ stage, task, trial, side }: PairedRun): string => `${stage}/${task}/${trial}/${side}`;

/** The samples of best-of-N lie below their side's place, and belong to it. */
export function pairedRunAt(place: string): PairedRun | undefined {
  const [first, task = "", trial, side] = place.split("/");
  const stage = Weighed.shape.stage.options.find((each) => each === first);
  return stage && (side === "a" || side === "b") ? { stage, task, trial: Number(trial), side } : undefined;
}

/** Of a stage, or of a place. */
export const isHeldOut = (name: string): boolean => /^(scorecard|without-)/.test(name);

/** A probe's report sets each arm's places below the arm's name. */
export const armPrefix = (arm: string): string => `${arm}/`;
export const armAt = (place: string): string => place.slice(0, place.indexOf("/"));
