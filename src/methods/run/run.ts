import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { difference, overlay, type Tree } from "../../../shell/tree.js";
import { Blobs } from "../../../spine/blobs.js";
import { loadHarness } from "../../harness/harness.js";
import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import type { Algorithm, Lab } from "../../lab/lab.js";
import type { Run } from "../../lab/results.js";
import type { ResultOf } from "../../record/method-steps.js";
import { applyChanges, conflictsIn } from "../../tasks/apply.js";
import { patchOf } from "../../tasks/git-patch.js";
import { loadTask } from "../../tasks/task.js";
import { RUN_PLACE, type RunContract } from "./contract.js";
import { withExcusedTests } from "./excuse.js";
import { learn } from "./learn.js";
import { repositoryOf } from "./repository.js";
import { ChangeDelivered } from "./steps.js";
import { DROPPED_FILE, PATCH_FILE } from "./summary.js";
import { withApprovedTests } from "./write-tests.js";

/** The loop, on the user's own working tree. */
export const run: Algorithm<RunContract> = async (contract, lab) => {
  const harness = loadHarness(contract.harness, lab.blobs);
  for (const { task: ref } of contract.tasks) {
    const given = await withExcusedTests(contract, lab, loadTask(ref, lab.blobs));
    const before = await lab.untouched(given);
    if (before?.green && !contract.writeTests) {
      throw new InputError(
        `The judge is already green${given.settings.exclude ? " but for the excused tests" : ""}, so it cannot tell whether the goal is met. Add a test that fails until it is, or pass --write-tests.`,
      );
    }
    if (before?.green === false && contract.writeTests) {
      throw new InputError(
        "The judge is red already, so a new test's failure would prove nothing. Get it green first, excuse its failing tests with --excuse NAME, or leave out --write-tests.",
      );
    }
    // Where the judge gave no verdict, the run reports that fault before any test is paid for.
    const task = contract.writeTests && before ? await withApprovedTests(contract, lab, harness, given, before) : given;
    if (!task) return;

    const ended = await lab.at(RUN_PLACE).run(harness, task);
    const root = repositoryOf(contract, lab.dir);
    await lab.at(ended.key).step(ChangeDelivered, async () => {
      const delivered = await deliver(ended, given.workspace, root, lab);
      return delivered.applied && root !== contract.repository ? { ...delivered, copy: root } : delivered;
    });
    if (contract.learn && ended.outcome === "green") await learn(lab.at(RUN_PLACE), root, ended);
  }
};

/** Applies a green change to the repository, completely or not at all, as a part of it was never judged by itself. */
async function deliver(
  ended: Run,
  original: Tree,
  root: string,
  { dir, blobs }: Lab,
): Promise<ResultOf<typeof ChangeDelivered>> {
  const changes = difference(original, overlay(ended.task.workspace, ended.changes));
  const files = [...changes.keys()].sort();
  if (files.length > 0) writeFileSync(join(dir, PATCH_FILE), await patchOf(original, changes, blobs));
  // Drafted tests are part of the change, and an edit of one is taken after it.
  const { workspace } = ended.task;
  const dropped = difference(workspace, overlay(workspace, ended.droppedChanges));
  if (dropped.size > 0) writeFileSync(join(dir, DROPPED_FILE), await patchOf(workspace, dropped, blobs));
  if (ended.outcome !== "green") return { applied: false, files, conflicts: [] };
  const conflicts = isFolder(root) ? conflictsIn(root, original, changes, new Blobs(dir, "read")) : files;
  if (conflicts.length > 0) return { applied: false, files, conflicts };
  const problem = applyChanges(root, changes, blobs);
  return { applied: !problem, files, conflicts, problem };
}
