import { EMPTY } from "../../shell/tree.js";
import { type Harness, NO_HARNESS, storeHarness } from "../harness/harness.js";
import { loadChanges, storeChanges } from "../record/changes.js";
import type { Role } from "../record/contract.js";
import type { Events } from "../record/events.js";
import { Trace } from "../record/trace.js";
import { type Samples, samplesAt } from "../runners/local/samples.js";
import type { Assignment } from "../runners/local/work.js";
import { blinded } from "../tasks/blind-task.js";
import type { Task } from "../tasks/task.js";
import { keyOf, placeBelow } from "./context.js";
import { briefFor } from "./hooks.js";
import type { BlindLab, Lab, Unjudged } from "./lab.js";
import { changesFromOutside, type WorkCheck } from "./outside.js";
import { wave } from "./slots.js";
import { noWork, type RunnerSteps } from "./steps.js";

export function blindLab(steps: RunnerSteps, place: string, labAt: (place: string) => Lab, shared?: Samples): BlindLab {
  const { blobs, runner, contract, dir } = steps.context;
  const { record, step } = labAt(place);

  function work(key: string, harness: Harness, task: Task, more: Pick<Assignment, "samples" | "role">) {
    const brief = briefFor(harness, task, [], undefined, blobs);
    return runner.work({ key, place, attempt: 1, harness, task, taskJudge: undefined, brief, from: EMPTY, ...more });
  }

  async function workOutside(
    role: Role,
    brief: Task,
    problemWith: WorkCheck | undefined,
  ): Promise<Events["attempt.worked"]> {
    const changes = await changesFromOutside({ dir, place, role, brief, store: blobs, problemWith });
    return {
      ...noWork(blobs),
      place,
      harness: storeHarness(NO_HARNESS, blobs),
      prompt: blobs.put(brief.prompt),
      ending: "finished",
      changes: storeChanges(changes, blobs),
      unjudged: brief.ref,
      outside: role,
    };
  }

  async function attempt(key: string, effect: () => Promise<Events["attempt.worked"]>): Promise<Unjudged> {
    const { changes, ending, said, trace, spend } = await steps.attempt(key, effect);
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
    solve(harness, task) {
      const key = `${keyOf(place, storeHarness(harness, blobs), task)}/1`;
      const samples = shared && { ...shared, place: `${shared.place}/${task.id}` };
      return attempt(key, () => work(key, harness, task, { samples }));
    },
    employ(name, brief, probeable, problemWith) {
      const key = `${place}/1`;
      return attempt(key, () => {
        const task = blinded(typeof brief === "function" ? brief() : brief, blobs);
        return contract.outside?.includes(name)
          ? workOutside(name, task, problemWith)
          : work(key, NO_HARNESS, task, { role: { name, probeable } });
      });
    },
  };
}
