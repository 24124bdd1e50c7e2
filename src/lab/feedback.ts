import type { Judgement } from "../../shell/judge.js";
import type { Blobs } from "../../spine/blobs.js";
import { essentials, excerpt, fenced } from "../agents/excerpt.js";
import type { Events } from "../record/events.js";
import { describeDropped, describeVerdict, listed, WORK_ENDINGS } from "../record/words.js";
import { feedbackOf, type Task } from "../tasks/task.js";

/** How much of the judge's output a red shows, in characters. */
const MAX_FEEDBACK = 6000;

/** What a red tells the agent. Below `full`, nothing that the judge printed or named is in it. */
export function feedbackFor(
  task: Task,
  { verdict, readings }: Judgement,
  blobs: Blobs,
  worked?: Events["attempt.worked"],
  unjudged: readonly string[] = [],
  changedNothing = false,
): string {
  const level = feedbackOf(task);
  const reading = readings.at(-1);
  const output = level === "full" && reading ? essentials(blobs.text(reading.output)) : "";
  const subject = worked
    ? task.settings.environment
      ? "The environment has been reset, as your last attempt was red"
      : changedNothing
        ? "Your last attempt changed no file, and the judge is still red"
        : "Your last attempt is in the workspace, and it is red"
    : "The judge is red before any change";
  return [
    level === "none" && reading ? `${subject}.` : `${subject}: ${describeVerdict(verdict, level === "full")}.`,
    worked &&
      worked.ending !== "finished" &&
      worked.ending !== verdict.reason &&
      `In that attempt, ${WORK_ENDINGS[worked.ending]}.`,
    worked && worked.dropped.length > 0 && `These edits were dropped: ${describeDropped(worked.dropped)}.`,
    unjudged.length > 0 &&
      `The judge does not see new test files, so the code must not need these: ${listed(unjudged)}.`,
    level === "full" && task.settings.judge && `The judge runs: ${task.settings.judge}`,
    output && fenced(excerpt(output, MAX_FEEDBACK)),
  ]
    .filter(Boolean)
    .join("\n");
}
