import { withFactRows } from "../../report/document.js";
import type { Finding } from "../../report/method.js";
import { count } from "../../report/text.js";
import type { checkSummary } from "./summary.js";

/** What a check of tasks does and does not show. */
export const SOUNDNESS_LIMITS = {
  sure: "A sound task was red untouched and green with its reference, each time that it was judged.",
  unshown: "That the prompts say enough to solve the tasks, or that a wrong change can't pass.",
};

export function reportCheck({ total, sound, tasks }: ReturnType<typeof checkSummary>): Finding {
  const rows = tasks.flatMap(({ task, problems, exitCodeOnly }) => [
    ...problems.map((problem) => [task, problem]),
    ...(exitCodeOnly ? [[task, "note: its judge gives an exit code and no test report"]] : []),
  ]);
  return {
    found: `${sound} of ${count(total, "task")} sound.`,
    ...SOUNDNESS_LIMITS,
    sections: withFactRows("Problems", rows),
  };
}
