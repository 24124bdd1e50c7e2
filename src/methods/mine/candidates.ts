import { languageOf } from "../../../shell/suspicions/tokens.js";
import { overlay, type Tree, textOf } from "../../../shell/tree.js";
import type { Blobs } from "../../../spine/blobs.js";
import { secretKeys, withoutKeys } from "../../models/credentials.js";
import { modelsOf } from "../../record/contract.js";
import type { ResultOf } from "../../record/method-steps.js";
import { MINED, SYNTHETIC } from "../../record/origins.js";
import { fairnessOf } from "../../tasks/fairness/fairness.js";
import { withDescriptions } from "../../tasks/fairness/prompt.js";
import { fromCommit, narrowedJudge } from "../../tasks/mining/commit.js";
import { describeCommit, History } from "../../tasks/mining/history.js";
import { issueReader } from "../../tasks/mining/issues.js";
import { lockedSetUp } from "../../tasks/mining/locked-set-up.js";
import { pinsOf } from "../../tasks/pins.js";
import { Installer, sandboxForSetUp } from "../../tasks/set-up.js";
import { blanking, promptForBlank } from "../../tasks/synthesis/blank.js";
import { changesOf } from "../../tasks/synthesis/fault.js";
import { BLANK_TASK, storeTask, type TaskContent, type TaskSettings } from "../../tasks/task.js";
import type { Candidate, MineContract } from "./contract.js";
import type { CandidateRead } from "./decisions.js";

type Read = ResultOf<typeof CandidateRead>;

const REVERTS_MERGE = /^Revert "Merge (branch |remote-tracking |pull request |\S+ into \S+")/;

/** `isLocked` replaces the user's set-up with one that is made from the commit's lock file. */
export type Reader = (isLocked: boolean, interrupt: AbortSignal) => Promise<Read>;

/** Reads commits from the repository as tasks, with their dependencies installed. Nothing is judged yet. */
export class CandidateReader {
  readonly #keys: string[];
  readonly #history: History;
  readonly #installer: Installer;
  readonly #issuesOf: ReturnType<typeof issueReader>;

  constructor(
    private readonly contract: MineContract,
    private readonly settings: TaskSettings,
    private readonly blobs: Blobs,
  ) {
    this.#keys = secretKeys(modelsOf(contract));
    this.#history = new History(contract.repository, blobs, this.#keys);
    this.#installer = new Installer(contract.suite, blobs);
    this.#issuesOf = issueReader(contract.issues, blobs);
  }

  /** The task of making a commit's change again. */
  ofCommit({ id, commit, blank }: Candidate): Reader {
    return async (isLocked, interrupt) => {
      const { blobs } = this;
      const { message, time } = await describeCommit(this.contract.repository, commit);
      const child = await this.#history.treeAt(commit);
      const parent = blank ? child : await this.#history.treeAt(`${commit}^`);
      if (!child || !parent) return { time, dropped: { code: "too-large" } };
      const template = {
        ...BLANK_TASK,
        id,
        prompt: message,
        settings: { ...this.settings, tags: [blank ? SYNTHETIC : MINED] },
      };
      const bare = blank ? withBlank(template, child, blank, blobs) : fromCommit(template, parent, child, blobs);
      if (bare.prompt === "") return { time, dropped: { code: "no-message" } };
      if (REVERTS_MERGE.test(bare.prompt)) return { time, dropped: { code: "undoes-merge" } };
      if (bare.solution.size === 0) return { time, dropped: { code: "only-protected" } };

      const issues = await this.#issuesOf(withDescriptions(bare, [], blobs));
      const task = { ...bare, prompt: withoutKeys(withDescriptions(bare, issues, blobs), this.#keys) };
      const { unfair } = await fairnessOf(task, blobs);
      return unfair ? { time, dropped: unfair } : { time, ...(await this.#installed(task, isLocked, interrupt)) };
    };
  }

  /** A commit's tree, for faults to be made in. */
  ofTree(commit: string): Reader {
    return async (isLocked, interrupt) => {
      const { time } = await describeCommit(this.contract.repository, commit);
      const workspace = await this.#history.treeAt(commit);
      if (!workspace) return { time, dropped: { code: "too-large" } };
      const task = { ...BLANK_TASK, id: commit.slice(0, 12), workspace, settings: this.settings };
      return { time, ...(await this.#installed(task, isLocked, interrupt)) };
    };
  }

  async #installed(given: TaskContent, isLocked: boolean, interrupt: AbortSignal): Promise<Omit<Read, "time">> {
    const { blobs } = this;
    const { judge = "", setup = "" } = given.settings;
    const locked = lockedSetUp(given.workspace, judge, blobs, setup);
    const hasLockedSetUp = !isLocked && locked !== undefined && locked.setup !== setup;
    const canPin = /\bpip3?\b/.test(setup) && pinsOf(given.workspace, blobs) !== "";
    // The user's set-up may ask for a version that the lock file rules out, so it is also tried as it is.
    const choices = isLocked ? [locked] : [...(canPin ? [{ pinned: true }] : []), {}];
    let detail = "";
    for (const choice of choices) {
      const task = { ...given, settings: { ...given.settings, ...choice } };
      const installed = await this.#installer.install(task, sandboxForSetUp(this.contract.sandbox), interrupt);
      if ("failure" in installed) detail = installed.failure;
      else
        return {
          task: storeTask({ ...task, dependencies: installed.dependencies }, blobs),
          narrowed: narrowedJudge(task, blobs),
          hasLockedSetUp,
        };
    }
    return { dropped: { code: "setup-failed" }, detail, hasLockedSetUp };
  }
}

function withBlank(
  template: TaskContent,
  tree: Tree,
  blank: NonNullable<Candidate["blank"]>,
  blobs: Blobs,
): TaskContent {
  const { path, name } = blank;
  const entry = tree.get(path);
  const edit = blanking(textOf(entry, blobs) ?? "", blank, languageOf(path) ?? "js");
  return {
    ...template,
    prompt: promptForBlank(name, path),
    workspace: overlay(tree, changesOf({ edits: [{ path, ...edit }] }, tree, blobs)),
    solution: new Map([[path, entry ?? null]]),
  };
}
