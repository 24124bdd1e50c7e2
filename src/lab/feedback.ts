import type { Judgement } from "../../shell/judge.js";
import { failuresIn } from "../../shell/reports/result.js";
import type { Reading } from "../../shell/verdict.js";
import type { Blobs } from "../../spine/blobs.js";
import { essentials, excerpt, fenced } from "../agents/excerpt.js";
import { loadChanges } from "../record/changes.js";
import type { Events } from "../record/events.js";
import { describeDropped, describeVerdict, listed, WORK_ENDINGS } from "../record/words.js";
import { feedbackOf, type Task } from "../tasks/task.js";
import type { Context } from "./context.js";
import { failuresFirst } from "./failures-first.js";

/** How much of the judge's output a red shows, and how much of the agent's own closing words, in characters. */
export const MAX_FEEDBACK = 6000;
const MAX_SAID = 600;

interface RedAttempt {
  readonly worked: Events["attempt.worked"];
  readonly unjudged: readonly string[];
  readonly changedNothing: boolean;
  /** The judge's reading without the hidden tests, at the level `visible`. */
  readonly visible: Reading | undefined;
}

/** What a red tells the agent. Below `full`, nothing that the judge printed or named with the hidden tests is in it. */
export function feedbackFor(
  { blobs, contract: { policy } }: Pick<Context, "blobs" | "contract">,
  task: Task,
  { verdict, readings }: Judgement,
  { worked, unjudged = [], changedNothing, visible }: Partial<RedAttempt> = {},
): string {
  const level = feedbackOf(task);
  const reading = readings.at(-1);
  const passesVisible = visible?.exitCode === 0 && failuresIn(visible).length === 0;
  const shown = level === "full" ? reading : passesVisible ? undefined : visible;
  const output = shown ? blobs.text(shown.output) : "";
  const shortened = policy.inRepository
    ? failuresFirst(output, MAX_FEEDBACK)
    : excerpt(essentials(output), MAX_FEEDBACK);
  const subject = worked
    ? task.settings.environment
      ? "The environment has been reset, as your last attempt was red"
      : changedNothing
        ? "Your last attempt changed no file, and the judge is still red"
        : "Your last attempt is in the workspace, and it is red"
    : "The judge is red before any change";
  return [
    level === "none" && reading ? `${subject}.` : `${subject}: ${describeVerdict(verdict, level === "full")}.`,
    passesVisible &&
      verdict.reason === "tests-failed" &&
      "The tests that you can see pass. Hidden tests of the same requirements fail, so read the requirements again.",
    worked &&
      worked.ending !== "finished" &&
      worked.ending !== verdict.reason &&
      `In that attempt, ${WORK_ENDINGS[worked.ending]}.`,
    worked && worked.dropped.length > 0 && `These edits were dropped: ${describeDropped(worked.dropped)}.`,
    unjudged.length > 0 &&
      `The judge does not see new test files, so the code must not need these: ${listed(unjudged)}.`,
    ...(worked && policy.inRepository ? notesOn(worked, blobs) : []),
    (level === "full" || shown) && task.settings.judge && `The judge runs: ${task.settings.judge}`,
    shortened && fenced(shortened),
  ]
    .filter(Boolean)
    .join("\n");
}

/** The next attempt starts with a fresh context, and could otherwise try the same again. */
function notesOn({ changes, said }: Events["attempt.worked"], blobs: Blobs): string[] {
  const files = listed([...loadChanges(changes, blobs).keys()], 10);
  const words = excerpt(essentials(blobs.text(said)), MAX_SAID);
  return [files && `Changed so far: ${files}.`, words && `That attempt ended with these words:\n${fenced(words)}`];
}
