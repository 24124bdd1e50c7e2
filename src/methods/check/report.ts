import { listed } from "../../record/words.js";
import { withFactRows } from "../../report/document.js";
import type { Finding } from "../../report/method.js";
import { clipped, count } from "../../report/text.js";
import type { checkSummary } from "./summary.js";

/** What a check of tasks does and does not show. */
export const SOUNDNESS_LIMITS = {
  sure: "A sound task was red untouched and green with its reference, each time that it was judged.",
  unshown: "That a prompt says what behaviour is wanted, or that a wrong change can't pass.",
};

/** The names and texts that a task's hidden tests need. */
export const listedNames = (names: readonly string[]): string =>
  listed(names.map((name) => JSON.stringify(clipped(name, 60))));

export function reportCheck({ total, sound, tasks }: ReturnType<typeof checkSummary>): Finding {
  const rows = tasks.flatMap(({ task, problems, exitCodeOnly }) => [
    ...problems.map((problem) => [task, problem]),
    ...(exitCodeOnly ? [[task, "note: its judge gives an exit code and no test report"]] : []),
  ]);
  const unstated = tasks.filter((each) => each.unstated?.length).length;
  const prompts = tasks.flatMap(({ task, unstated: names = [], unfair, dictatesFix }) => [
    ...(names.length > 0
      ? [[task, unfair ?? `its tests need what only the reference has: ${listedNames(names)}`]]
      : []),
    ...(dictatesFix ? [[task, "its prompt dictates the fix"]] : []),
  ]);
  return {
    found: `${sound} of ${count(total, "task")} sound.`,
    details:
      unstated > 0
        ? [`In ${count(unstated, "task")}, the hidden tests need a name or a text that the prompt does not state.`]
        : [],
    next:
      unstated > 0
        ? ["State those in the prompts, and set aside the tasks where that cannot be done: ralph tasks rewrite SUITE"]
        : [],
    ...SOUNDNESS_LIMITS,
    sections: [...withFactRows("Problems", rows), ...withFactRows("Prompts", prompts)],
  };
}
