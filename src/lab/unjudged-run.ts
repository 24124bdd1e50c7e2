import { EMPTY } from "../../shell/tree.js";
import { type Harness, storeHarness } from "../harness/harness.js";
import type { Events } from "../record/events.js";
import type { Task } from "../tasks/task.js";
import type { Context } from "./context.js";
import { briefFor } from "./hooks.js";
import type { RunOptions } from "./questions.js";

/** A run of a task that has only checks. With no judge to give a red, there is one attempt and no loop. */
export async function runUnjudged(
  { blobs, journal, runner }: Context,
  { key, place, task, answer }: RunOptions & { key: string; place: string; task: Task },
  harness: Harness,
): Promise<Events["run.ended"]> {
  const brief = briefFor(harness, task, [], undefined, blobs);
  const assignment = { key: `${key}/1`, place, attempt: 1, harness, task, brief, answer, from: EMPTY };
  const worked = await journal.step("attempt.worked", assignment.key, () =>
    runner.work({ ...assignment, taskJudge: undefined }),
  );
  const { ending, seconds, changes, droppedChanges, spend } = worked;
  const outcome = ending === "guest-failed" ? "invalid-harness" : "unjudged";
  const executed = storeHarness(harness, blobs);
  return {
    place,
    task: task.id,
    outcome,
    attempts: 1,
    executed,
    revised: false,
    seconds,
    changes,
    droppedChanges,
    spend,
  };
}
