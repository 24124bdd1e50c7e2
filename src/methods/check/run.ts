import { type Changes, difference, EMPTY, overlay } from "../../../shell/tree.js";
import type { Verdict } from "../../../shell/verdict.js";
import { NO_HARNESS } from "../../harness/harness.js";
import type { Algorithm, Lab } from "../../lab/lab.js";
import { referenceOf } from "../../tasks/conversation.js";
import { dictatesFix } from "../../tasks/fairness/dictated.js";
import { fairnessOf } from "../../tasks/fairness/fairness.js";
import { guardOf } from "../../tasks/guards.js";
import type { Task } from "../../tasks/task.js";
import type { CheckContract } from "./contract.js";
import { FairnessRead, ReferenceScreened, type TaskProblem } from "./decisions.js";

/** A sound task is red untouched and green with its reference, every time. */
export const check: Algorithm<CheckContract> = async ({ tasks, repeats, version }, lab) => {
  await lab.wave(tasks, async ({ id }) => {
    const here = lab.at("check", id);
    const task = lab.task(id);
    if (version > 1)
      await here.step(FairnessRead, async () => {
        const { unstated, unfair } = await fairnessOf(task, lab.blobs);
        return { task: id, unstated, unfair, dictatesFix: dictatesFix(task, lab.blobs) };
      });
    await here.record({ kind: "soundness", task: id, ...(await checkTask(here, task, repeats)) });
  });
};

/**
 * Judges a task `repeats` times untouched, and as often with its reference. A caller that has already judged it
 * untouched and seen its reference pass gives that verdict as `first`, which saves one repeat of each.
 */
export async function checkTask(
  lab: Lab,
  task: Task,
  repeats: number,
  first?: Verdict,
): Promise<{ problems: TaskProblem[]; exitCodeOnly: boolean }> {
  const judgeOften = (name: string, changes: Changes) =>
    lab.wave([...Array(repeats).keys()].slice(first ? 1 : 0), (repeat) =>
      lab.at(name, repeat).verdict({ task, changes }),
    );
  // Submit the reference as a change, as an agent would, so that a reference which edits a protected file is caught.
  const solved = difference(task.workspace, overlay(task.workspace, task.solution));
  const said = task.settings.environment && referenceOf(task.hidden, lab.blobs);
  const play = async (repeat: number) => {
    const { last, reason } = await lab
      .at("reference", repeat)
      .run(NO_HARNESS, task, { answer: { said: said ?? "", changes: EMPTY } });
    return last?.verdict ?? { fault: reason ?? "" };
  };
  const results = [
    [...(first ? [first] : []), ...(await judgeOften("untouched", EMPTY))],
    said
      ? await lab.wave([...Array(repeats).keys()], play)
      : task.solution.size > 0
        ? await judgeOften("reference", solved)
        : [],
  ];
  const fault = results.flat().find((result) => "fault" in result);
  if (fault) return { problems: [{ code: "judge-fault", text: fault.fault }], exitCodeOnly: false };

  const [untouched = [], reference = []] = results.map((each) => each.filter((result) => "green" in result));

  const [red] = reference.filter(({ green }) => !green);
  const problems: TaskProblem[] = [];
  if (varies(untouched)) problems.push({ code: "untouched-flaky" });
  else if (untouched[0]?.green) problems.push({ code: "untouched-green" });
  if (reference.length === 0) problems.push({ code: task.settings.environment ? "no-reference" : "no-solution" });
  if (varies(reference)) problems.push({ code: "reference-flaky" });
  else if (red) {
    // This is a recorded step because it depends on the judge's globs, which a later version may change.
    const { dropped } = await lab.step(ReferenceScreened, () => ({
      dropped: guardOf(task, lab.blobs).screen(solved).dropped,
    }));
    problems.push({ code: "reference-red", verdict: red, dropped });
  }
  return {
    problems,
    exitCodeOnly: reference[0]?.evidence === "exit-code",
  };
}

const varies = (verdicts: readonly Verdict[]): boolean =>
  new Set(verdicts.map(({ green, passed, names }) => JSON.stringify([green, passed, names.toSorted()]))).size > 1;
