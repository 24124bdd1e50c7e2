import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../../shell/folder.js";
import { SandboxDirsPool } from "../../../shell/sandbox-dirs.js";
import { SANDBOXES, USUAL_SANDBOX } from "../../../shell/sandboxes.js";
import { Blobs } from "../../../spine/blobs.js";
import { startExperiment } from "../../experiment/experiment.js";
import type { Algorithm } from "../../lab/lab.js";
import { draftCheck } from "../../methods/check/draft.js";
import { METHODS } from "../../methods/registry.js";
import { Slice } from "../../tasks/slice.js";
import { loadTask } from "../../tasks/task.js";
import { writeFiles } from "../files.js";
import { escalationPart, JUDGES, judgePart } from "./judging.js";
import { spinePart, validatorPart } from "./records.js";
import { sandboxPart } from "./sandbox.js";
import { type Tried, tryPart } from "./trial.js";
import { TRIPWIRE_TASK, tripwirePart } from "./tripwire.js";

/** Breaks the judge, its tripwire, and the spine, validator and sandbox on purpose, in a temporary folder. No model is called. */
export async function selftest(interrupt: AbortSignal): Promise<Tried[]> {
  const scratch = mkdtempSync(join(tmpdir(), "ralph-selftest-"));
  try {
    const dirPools = new SandboxDirsPool(scratch, new Blobs(scratch, "write"));
    return [
      ...(await tryJudges(scratch, interrupt)),
      await tryPart(escalationPart),
      await tryPart(await spinePart(scratch)),
      await tryPart(validatorPart),
      await tryPart(
        sandboxPart(scratch, () => dirPools.acquire({ mountPoint: "/workspace", dependencies: [] }), interrupt),
      ),
    ];
  } finally {
    removeFolder(scratch);
  }
}

async function tryJudges(scratch: string, interrupt: AbortSignal): Promise<Tried[]> {
  for (const [name, judge] of Object.entries(JUDGES))
    writeFiles(join(scratch, "suite", name), {
      "task.json": JSON.stringify({ judge, timeoutS: name === "hung" ? 1 : 20 }),
      "prompt.md": "Give the right answer.",
      "workspace/answer.txt": "wrong",
      "solution/answer.txt": "right",
    });
  writeFiles(join(scratch, "suite", "tripwire"), TRIPWIRE_TASK);
  const tried: Tried[] = [];
  const run: Algorithm = async ({ tasks }, lab) => {
    const taskOf = (name: string) =>
      loadTask((tasks.find(({ id }) => id === name) as (typeof tasks)[number]).task, lab.blobs);
    tried.push(await tryPart(judgePart(lab, taskOf)), await tryPart(tripwirePart(lab, taskOf("tripwire"))));
  };
  // These judges are our own code, so they may run without a sandbox. The sandbox's own check reports a missing one.
  const sandbox = (await SANDBOXES[USUAL_SANDBOX].problem()) ? "off" : "auto";
  const draft = draftCheck(join(scratch, "suite"), new Slice(), 2, { sandbox });
  await startExperiment(draft, join(scratch, "judges"), { methods: METHODS, run, jobs: 4, interrupt });
  interrupt.throwIfAborted();
  return tried;
}
