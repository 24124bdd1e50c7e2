import { EMPTY } from "../../shell/tree.js";
import { type Harness, NO_HARNESS, storeHarness } from "../harness/harness.js";
import { loadChanges } from "../record/changes.js";
import { Trace } from "../record/trace.js";
import { type Samples, samplesAt } from "../runners/local/effects.js";
import type { Assignment } from "../runners/local/work.js";
import { blinded } from "../tasks/blind-task.js";
import type { Task } from "../tasks/task.js";
import { keyOf, placeBelow } from "./context.js";
import { briefFor } from "./hooks.js";
import type { BlindLab, Lab, Unjudged } from "./lab.js";
import { wave } from "./slots.js";
import type { RunnerSteps } from "./steps.js";

export function blindLab(steps: RunnerSteps, place: string, labAt: (place: string) => Lab, shared?: Samples): BlindLab {
  const { blobs, runner } = steps.context;
  const { record, step } = labAt(place);

  async function attempt(
    key: string,
    harness: Harness,
    task: Task,
    more: Pick<Assignment, "samples" | "role">,
  ): Promise<Unjudged> {
    const { changes, ending, said, trace, spend } = await steps.attempt(key, () => {
      const brief = briefFor(harness, task, [], undefined, blobs);
      return runner.work({ key, place, attempt: 1, harness, task, taskJudge: undefined, brief, from: EMPTY, ...more });
    });
    return {
      ending,
      spend,
      changes: loadChanges(changes, blobs),
      said: blobs.text(said),
      trace: trace && Trace.parse(JSON.parse(blobs.text(trace))),
    };
  }

  return {
    store: blobs,
    wave,
    record,
    step,
    refOf: (harness) => storeHarness(harness, blobs),
    at: (...parts) => blindLab(steps, placeBelow(place, parts), labAt, shared),
    sharing: () => blindLab(steps, place, labAt, samplesAt(`${place}/samples`)),
    solve: (harness, task) =>
      attempt(`${keyOf(place, storeHarness(harness, blobs), task)}/1`, harness, task, {
        samples: shared && { ...shared, place: `${shared.place}/${task.id}` },
      }),
    employ: (name, brief, probeable) =>
      attempt(`${place}/1`, NO_HARNESS, blinded(brief, blobs), { role: { name, probeable } }),
  };
}
