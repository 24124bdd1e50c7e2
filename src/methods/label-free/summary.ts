import { join } from "node:path";
import { decisionsOf, resultsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { grouped } from "../../stats/grouped.js";
import { total } from "../../stats/sums.js";
import type { LabelFreeContract } from "./contract.js";
import { BatchJudged, CHOICE_PROBLEMS, Child, Commit, HarnessWritten, PROGRAM_PROBLEMS } from "./decisions.js";

/** In a label-free experiment's folder: the last commit, as a harness folder. */
export const COMMITTED_FOLDER = "harness";

/** A label-free evolution's result. It promotes nothing, as nothing in it is a proof. */
export function streamSummary({ events, contract, dir }: RecordOf<LabelFreeContract>) {
  const judgedBatches = decisionsOf(events, BatchJudged);
  const judgedByBatch = new Map(judgedBatches.map((each) => [each.batch, each]));
  const rejected = grouped(
    decisionsOf(events, Child).filter(({ harness }) => !harness),
    ({ batch }) => batch,
  );
  const batches = decisionsOf(events, Commit).map(
    ({ batch, incoming, committed, candidates, evidence, problem, failure, spend }) => {
      const found = judgedByBatch.get(batch);
      return {
        batch,
        tasks: contract.batches[batch] ?? [],
        incoming: incoming.doc,
        committed: committed.doc,
        candidates: candidates.length,
        rejected: (rejected.get(batch) ?? []).map(({ round, branch, problem: why }) => ({
          round,
          branch,
          problem: why ? PROGRAM_PROBLEMS.describe(why) : "",
        })),
        evidence,
        problem: problem && CHOICE_PROBLEMS.describe(problem),
        failure,
        spend,
        greens: found
          ? {
              ...found,
              kind: undefined,
              batch: undefined,
              missed: found.missed && { ...found.missed, harness: found.missed.harness.doc },
            }
          : null,
      };
    },
  );
  const over = (of: (each: (typeof judgedBatches)[number]) => number) => total(judgedBatches.map(of));
  // Leave out the batches that began with the starting harness, as it would be compared with itself.
  const evolved = judgedBatches.filter(({ batch }) => batches[batch]?.incoming !== contract.harness.doc);
  const unseen = (part: "judged" | "incoming" | "seed") => total(evolved.map((each) => each[part]));
  return {
    promoted: null,
    maxSamples: contract.maxSamples,
    unseen: { judged: unseen("judged"), incoming: unseen("incoming"), seed: unseen("seed") },
    seed: contract.harness.doc,
    committed: batches.at(-1)?.committed ?? contract.harness.doc,
    harness: resultsOf(events, HarnessWritten).length > 0 ? join(dir, COMMITTED_FOLDER) : null,
    batches,
    totals: {
      judged: over(({ judged }) => judged),
      faults: over(({ faults }) => faults),
      committed: over(({ committed }) => committed),
      incoming: over(({ incoming }) => incoming),
      seed: over(({ seed }) => seed),
      bestOfN: over(({ bestOfN }) => bestOfN.voted),
      anyOfN: over(({ bestOfN }) => bestOfN.any),
    },
  };
}

export type StreamResult = ReturnType<typeof streamSummary>;
