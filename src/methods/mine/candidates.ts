import { fileEntry, isExecutable, overlay, type Tree, textOf } from "../../../shell/tree.js";
import type { Blobs } from "../../../spine/blobs.js";
import { secretKeys, withoutKeys } from "../../models/credentials.js";
import { modelsOf } from "../../record/contract.js";
import type { ResultOf } from "../../record/method-steps.js";
import { fromCommit, narrowedJudge } from "../../tasks/mining/commit.js";
import { blanked } from "../../tasks/mining/functions.js";
import { describeCommit, History } from "../../tasks/mining/history.js";
import { Installer, sandboxForSetUp } from "../../tasks/set-up.js";
import { BLANK_TASK, storeTask, type TaskContent, type TaskSettings } from "../../tasks/task.js";
import type { Candidate, MineContract } from "./contract.js";
import type { CandidateRead } from "./decisions.js";

/** Reads a candidate from the repository as a task, with its dependencies installed. Nothing is judged yet. */
export function candidateReader(contract: MineContract, settings: TaskSettings, blobs: Blobs) {
  const { repository, suite, sandbox } = contract;
  const keys = secretKeys(modelsOf(contract));
  const history = new History(repository, blobs, keys);
  const installer = new Installer(suite, blobs);

  return async ({ id, commit, blank }: Candidate, interrupt: AbortSignal): Promise<ResultOf<typeof CandidateRead>> => {
    const { message, time } = await describeCommit(repository, commit);
    const child = await history.treeAt(commit);
    const parent = blank ? child : await history.treeAt(`${commit}^`);
    if (!child || !parent) return { time, dropped: { code: "too-large" } };
    const template = { ...BLANK_TASK, id, prompt: withoutKeys(message, keys), settings };
    const task = blank ? withBlank(template, child, blank, blobs) : fromCommit(template, parent, child, blobs);
    if (task.prompt === "") return { time, dropped: { code: "no-message" } };
    if (task.solution.size === 0) return { time, dropped: { code: "only-protected" } };

    const installed = await installer.install(task, sandboxForSetUp(sandbox), interrupt);
    if ("failure" in installed) return { time, dropped: { code: "setup-failed" }, detail: installed.failure };
    return { time, task: storeTask({ ...task, ...installed }, blobs), narrowed: narrowedJudge(task, blobs) };
  };
}

function withBlank(
  template: TaskContent,
  tree: Tree,
  blank: NonNullable<Candidate["blank"]>,
  blobs: Blobs,
): TaskContent {
  const { path, name } = blank;
  const entry = tree.get(path);
  const file = blobs.put(blanked(path, textOf(entry, blobs) ?? "", blank));
  return {
    ...template,
    prompt: `The body of \`${name}\` in \`${path}\` is missing. Write it, so that the project's tests pass.`,
    workspace: overlay(tree, new Map([[path, fileEntry(file, isExecutable(entry))]])),
    solution: new Map([[path, entry ?? null]]),
  };
}
