import { RED_REASONS } from "../../shell/verdict.js";
import { isFailure } from "../record/outcome.js";
import { lastVerdictOf, outcomeOf, type RunState, spendOf } from "../record/runs.js";
import { describeVerdict } from "../record/words.js";
import { naturally } from "../stats/natural-order.js";
import type { RunRow } from "./document.js";
import type { Experiment } from "./experiments.js";
import type { Finding } from "./method.js";
import { readOr } from "./source.js";
import { describeCost } from "./text.js";
import { describeEnding } from "./transcript-entries.js";

/** How the tags begin that every method's runs have. */
export const TAGS = { harness: "harness: ", failure: "failed: ", ending: "failed after: " } as const;

/** Whether a run has neither ended nor been stopped. */
export const isOpen = (run: RunState): boolean => outcomeOf(run) === "interrupted" && run.reason === undefined;

export function runRowsOf(
  experiments: readonly Experiment[],
  { tagsOf, judgedLater }: Finding,
  columnOf: (run: RunState) => string,
  isRunning: boolean,
): RunRow[] {
  const rows = experiments.flatMap(({ runs, record: { blobs } }) =>
    runs.map((run): RunRow => {
      const later = run.task === "" ? judgedLater?.(run) : undefined;
      const outcome = isRunning && isOpen(run) ? "running" : (later?.outcome ?? outcomeOf(run));
      const verdict = lastVerdictOf(run);
      const worked = run.attempts.at(-1)?.worked;
      const hasFailed = outcome !== "running" && isFailure(outcome);
      const why = outcome === "red" && verdict?.reason ? RED_REASONS[verdict.reason] : outcome;
      return {
        place: run.place,
        task: later?.task ?? run.task,
        outcome,
        attempts: run.attempts.length,
        cost: describeCost(spendOf(run)),
        verdict: run.reason ?? (verdict ? describeVerdict(verdict, true) : ""),
        tags: [
          TAGS.harness + columnOf(run),
          ...(hasFailed ? [TAGS.failure + why] : []),
          ...(hasFailed && worked
            ? [
                TAGS.ending +
                  readOr(
                    () => describeEnding(worked, blobs),
                    () => worked.ending,
                  ),
              ]
            : []),
          ...(tagsOf?.(run) ?? []),
        ],
      };
    }),
  );
  return rows.sort((a, b) => naturally(a.place, b.place));
}
