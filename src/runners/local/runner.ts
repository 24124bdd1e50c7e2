import { randomBytes } from "node:crypto";
import { readsBaseline, takeBaseline } from "../../../shell/judge.js";
import { KeptWorkspaces } from "../../../shell/kept-workspaces.js";
import { SandboxDirsPool } from "../../../shell/sandbox-dirs.js";
import { judgeRulesOf } from "../../tasks/judge-rules.js";
import { submissionOf } from "../../tasks/submission.js";
import type { Task } from "../../tasks/task.js";
import type { LocalContext } from "../context.js";
import type { Runner } from "../runner.js";
import { type Reader, readerFor, timeoutOf } from "./reader.js";
import { say } from "./say.js";
import { work } from "./work.js";

/**
 * Does it all on this machine. `repository` is given where all tasks are on the user's own, and `keepWorkspaces` then saves
 * its workspaces for the next experiment.
 */
export function localRunner(
  equipment: Omit<LocalContext, "dirPools" | "incrementalCaches">,
  repository?: string,
): Runner & { keepWorkspaces(): void } {
  const { scratch, blobs } = equipment;
  // With no sandbox, an agent could change what is kept for a judge.
  const keeps = repository !== undefined && equipment.contract.sandbox.kind !== "off";
  const poolFor = (role: "agent" | "judge") =>
    new SandboxDirsPool(scratch, blobs, keeps ? new KeptWorkspaces(role, repository, scratch) : undefined);
  const context = {
    ...equipment,
    dirPools: { agent: poolFor("agent"), judge: poolFor("judge") },
    incrementalCaches: keeps ? new Map<string, string>() : undefined,
  };
  const readers = new WeakMap<Task, Reader>();
  const readerOf = (task: Task): Reader => {
    const reader = readers.get(task) ?? readerFor(context, task);
    readers.set(task, reader);
    return reader;
  };
  const read: Runner["read"] = (task, changes) => readerOf(task).read(changes);
  return {
    read,
    keepWorkspaces() {
      for (const pool of Object.values(context.dirPools)) pool.close();
    },
    work: (assignment) => work(context, assignment),
    say: (question) => say(context, question),
    baseline: (task) =>
      takeBaseline(
        () => read(task, task.solution),
        ({ silence, output }) =>
          silence === "timed out"
            ? ` (the limit is ${timeoutOf(context, task)} s)`
            : `: ${blobs.text(output).trim().slice(-300)}`.replace(/: $/, ""),
      ),
    judge(task, baseline, changes) {
      const { contract } = context;
      const reader = readerOf(task);
      const own = { task, grader: reader.grader, store: blobs, policy: contract.policy };
      return judgeRulesOf(contract).judge(
        baseline,
        (which, planted) => reader.read(readsBaseline(which) ? task.solution : changes, planted),
        submissionOf(own, changes, randomBytes(5).toString("hex")),
      );
    },
  };
}
