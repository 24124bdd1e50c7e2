import type { Verdict } from "../../shell/verdict.js";
import type { Blobs } from "../../spine/blobs.js";
import type { Brief } from "../agents/brief.js";
import { excerpt } from "../agents/excerpt.js";
import type { Harness } from "../harness/harness.js";
import { recall, remember } from "../harness/memory.js";
import { notesIn } from "../harness/notes.js";
import { loadChanges } from "../record/changes.js";
import type { Events } from "../record/events.js";
import { listed } from "../record/words.js";
import { diffOf } from "../tasks/diff.js";
import type { Task } from "../tasks/task.js";

export interface JudgedAttempt {
  readonly worked: Events["attempt.worked"];
  readonly verdict: Verdict;
  readonly feedback: string;
}

const MAX_STASHED = 3;

/**
 * What the harness's hooks show the agent, given the red attempts so far. The first attempt gets `opening` as its
 * feedback.
 */
export function briefFor(
  harness: Harness,
  task: Task,
  reds: readonly JudgedAttempt[],
  opening: string | undefined,
  blobs: Blobs,
): Brief {
  const { knobs, rules } = harness;
  const last = reds.at(-1);
  const all = [task.notes, harness.files].flatMap((tree) => notesIn(tree, knobs.recallKinds, blobs));
  const notes = knobs.beforeAttempt.includes("recall") ? recall(all, task.prompt, knobs) : [];
  if (last && knobs.afterRed.includes("recall")) {
    const unseen = all.filter(({ path }) => !notes.some((note) => note.path === path));
    const wasShown = unseen.filter(({ path }) => last.worked.recalled.includes(path));
    const fresh = unseen.filter((note) => !wasShown.includes(note));
    notes.push(
      ...recall(wasShown, task.prompt, { ...knobs, recallCount: wasShown.length }),
      ...recall(fresh, `${task.prompt}\n${last.feedback}`, knobs),
    );
  }
  const stash = (knobs.afterRed.includes("stash") ? reds.slice(-MAX_STASHED) : []).map((red) => ({
    attempt: red.worked.attempt,
    diff: excerpt(diffOf(task.workspace, loadChanges(red.worked.changes, blobs), blobs), MAX_STASHED_DIFF),
    feedback: red.feedback.split("\n", 1)[0]?.replace(/^[^:]*:/, "It was red:") ?? "",
  }));
  const unshown = harness.sayTruncated && notes.length > 0 ? all.length - notes.length : 0;
  return { task: task.prompt, rules, notes, unshown, stash, feedback: last?.feedback ?? opening };
}

/** The harness after a green. An episode says what was done and with which notes, and holds none of the code. */
export function afterGreen(harness: Harness, task: Task, { worked }: JudgedAttempt, blobs: Blobs): Harness {
  if (!harness.knobs.onGreen.includes("remember")) return harness;
  const files = listed([...loadChanges(worked.changes, blobs).keys()]);
  const notes = listed(worked.recalled) || "no notes";
  const goal = task.prompt.split("\n", 1)[0]?.slice(0, 200);
  return remember(
    harness,
    `An earlier task went green at attempt ${worked.attempt}, by changing ${files}, with ${notes} in view.\n\nIt was: ${goal}\n`,
    blobs,
  );
}

const MAX_STASHED_DIFF = 4000;
