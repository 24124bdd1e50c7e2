import { basename } from "node:path";
import { guard } from "../../../shell/guard.js";
import { type Changes, difference, EMPTY, overlay } from "../../../shell/tree.js";
import type { Verdict } from "../../../shell/verdict.js";
import type { ExperimentDraft } from "../../experiment/experiment.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { NO_HARNESS } from "../../harness/harness.js";
import type { Lab, Method } from "../../lab/lab.js";
import type { ContractOf } from "../../record/contract.js";
import { describeDropped, describeVerdict } from "../../record/words.js";
import { REFERENCE_FILE, referenceOf } from "../../tasks/conversation.js";
import type { Slice } from "../../tasks/slice.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import { loadTask, protectionsOf, type Task } from "../../tasks/task.js";

/** A sound task is red untouched and green with its reference, every time. */
export const check: Method<ContractOf<"check">> = async ({ tasks, repeats }, lab) => {
  await lab.wave(tasks, async ({ id, task }) => {
    const here = lab.at("check", id);
    await here.decide({ kind: "soundness", task: id, ...(await examine(here, loadTask(task, lab.blobs), repeats)) });
  });
};

export async function examine(
  lab: Lab,
  task: Task,
  repeats: number,
): Promise<{ problems: string[]; exitCodeOnly: boolean }> {
  const judgeOften = (name: string, changes: Changes) =>
    lab.wave([...Array(repeats).keys()], (repeat) => lab.at(name, repeat).judge({ task, changes }));
  // The reference is handed in as an agent would, so that one which needs a protected file shows up.
  const solved = difference(task.workspace, overlay(task.workspace, task.solution));
  const said = task.settings.environment && referenceOf(task.hidden, lab.blobs);
  const play = async (repeat: number) => {
    const { last, reason } = await lab
      .at("reference", repeat)
      .run(NO_HARNESS, task, { answer: { said: said ?? "", changes: EMPTY } });
    return last?.verdict ?? { fault: reason ?? "its reference gave no verdict" };
  };
  const results = [
    await judgeOften("untouched", EMPTY),
    said
      ? await lab.wave([...Array(repeats).keys()], play)
      : task.solution.size > 0
        ? await judgeOften("reference", solved)
        : [],
  ];
  const fault = results.flat().find((result) => "fault" in result);
  if (fault) return { problems: [fault.fault], exitCodeOnly: false };

  const [untouched = [], reference = []] = results.map((each) => each.filter((result) => "green" in result));
  const { dropped } = guard(protectionsOf(task), task.workspace, task.hidden, lab.blobs).screen(solved);
  const [red] = reference.filter(({ green }) => !green);
  const problems = [
    varies(untouched) ? "the untouched task is flaky" : untouched[0]?.green && "the untouched task is green",
    reference.length === 0 &&
      `there is no ${task.settings.environment ? `hidden/${REFERENCE_FILE}` : "solution/"}, so nothing shows that it can be solved`,
    varies(reference) && "the reference is flaky",
    red &&
      !varies(reference) &&
      `the reference is red: ${describeVerdict(red, true)}${dropped.length > 0 ? `; dropped from it: ${describeDropped(dropped)}` : ""}`,
  ];
  return {
    problems: problems.filter((problem) => typeof problem === "string"),
    exitCodeOnly: reference[0]?.evidence === "exit-code",
  };
}

const varies = (verdicts: readonly Verdict[]): boolean =>
  new Set(verdicts.map(({ green, passed, names }) => JSON.stringify([green, passed, names.toSorted()]))).size > 1;

export function draftCheck(suite: string, slice: Slice, repeats: number, settings: Settings): ExperimentDraft {
  const source = locateSuite(suite);
  const name = `check-${basename(source)}`;
  return {
    name,
    async draw(context) {
      const common = await freeze(
        { name, settings, agent: null, attempts: 1, source, tasks: readSuite(source, context.blobs, slice) },
        context,
      );
      return { method: "check", ...common, repeats };
    },
  };
}
