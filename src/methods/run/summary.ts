import { join } from "node:path";
import type { Dropped } from "../../../shell/guard.js";
import { decisionsOf, resultsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { lastVerdictOf, type RunState, runsOf } from "../../record/runs.js";
import { RUN_PLACE, type RunContract } from "./contract.js";
import { NO_TESTS_REASONS, NoTests } from "./decisions.js";
import { lastWordsOf } from "./last-words.js";
import { repositoryOf } from "./repository.js";
import { ChangeDelivered } from "./steps.js";

export const PATCH_FILE = "change.patch";
export const DROPPED_FILE = "dropped.patch";

export function runSummary({ contract, events, blobs, dir }: RecordOf<RunContract>) {
  const run = runsOf(events).get(RUN_PLACE);
  const [noTests] = decisionsOf(events, NoTests);
  const verdict = run && lastVerdictOf(run);
  const delivery = resultsOf(events, ChangeDelivered).at(-1);
  const worked = run?.attempts.at(-1)?.worked;
  return {
    outcome: run?.outcome ?? noTests?.outcome ?? "interrupted",
    ...(noTests && { reason: NO_TESTS_REASONS.describe(noTests.reason) }),
    attempts: run?.attempts.length ?? 0,
    evidence: verdict?.evidence ?? "none",
    suspicions: verdict?.suspicions ?? [],
    skipped: verdict?.skipped ?? 0,
    said: worked ? lastWordsOf(worked, blobs) : null,
    repository: delivery?.applied ? (delivery.copy ?? contract.repository) : repositoryOf(contract, dir),
    applied: delivery?.applied ?? false,
    files: delivery?.files ?? [],
    conflicts: delivery?.conflicts ?? [],
    problem: delivery?.problem,
    patch: delivery?.files.length ? join(dir, PATCH_FILE) : null,
    droppedPatch: delivery && run?.ended?.droppedChanges ? join(dir, DROPPED_FILE) : null,
    dropped: droppedIn(run?.attempts ?? []),
  };
}

export type RunResult = ReturnType<typeof runSummary>;

/** The edits that were dropped in any of the attempts, one for each path. */
export const droppedIn = (attempts: RunState["attempts"]): Dropped[] => [
  ...new Map(attempts.flatMap(({ worked }) => worked.dropped.map((each) => [each.path, each]))).values(),
];
