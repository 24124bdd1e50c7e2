import * as z from "zod";
import { BlobRef } from "../../spine/blobs.js";

/** What the record holds of a task's checks. A check is measured beside the judge, and has no part in an outcome. */

/** The metric that is the share of a task's checks that pass. */
export const ALL_CHECKS = "all-checks";

export const isCheckMetric = (metric: string | undefined): metric is string =>
  metric !== undefined && metric !== "green" && metric !== "score";

/** A contract names its checks without their commands and questions, so that a redacted copy still has their rates. */
export const ContractChecks = z.object({
  list: z.array(z.object({ name: z.string(), modelMarked: z.boolean() })),
  /** The check that is compared in place of greens, or `ALL_CHECKS`. */
  metric: z.string().optional(),
});
export type ContractChecks = z.infer<typeof ContractChecks>;

const MARK_CAUSES = {
  idle: "the agent changed nothing and said nothing",
  "timed-out": "the command timed out",
  killed: "the command was killed",
  "cannot-start": "the command could not start",
  "too-long": "the work is too long for the model to read whole",
  "no-answer": "the model gave no yes or no",
} as const;

/** One check's result on one run. */
export const Mark = z.object({
  name: z.string(),
  /** Null is no result, which is no evidence. */
  passed: z.boolean().nullable(),
  cause: z.enum(Object.keys(MARK_CAUSES) as (keyof typeof MARK_CAUSES)[]).optional(),
  /** What the command printed, or the model's reason. */
  output: BlobRef.optional(),
});
export type Mark = z.infer<typeof Mark>;

export const describeMark = ({ passed, cause }: Mark): string =>
  `${passed === null ? "no result" : passed ? "passed" : "failed"}${cause ? `, as ${MARK_CAUSES[cause]}` : ""}`;

export const isInMetric = (name: string, metric: string): boolean => metric === ALL_CHECKS || name === metric;

export const marksFor = (metric: string, marks: readonly Mark[] = []): Mark[] =>
  marks.filter(({ name }) => isInMetric(name, metric));

/** The share of these marks that passed. Null if one of them has no result. */
export const shareOf = (marks: readonly Mark[]): number | null =>
  marks.length === 0 || marks.some(({ passed }) => passed === null)
    ? null
    : marks.filter(({ passed }) => passed).length / marks.length;

/**
 * A run's value where a check is the metric. An agent that does nothing passes most checks of style, so a run that
 * failed its tests is worth 0 whatever its checks say.
 */
export const checkValue = (outcome: string, marks: readonly Mark[] | undefined, metric: string): number | null =>
  outcome === "green" || outcome === "unjudged" ? shareOf(marksFor(metric, marks)) : 0;
