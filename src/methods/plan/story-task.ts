import { difference, overlay, type Tree } from "../../../shell/tree.js";
import type { Lab } from "../../lab/lab.js";
import { type Task, withSettings } from "../../tasks/task.js";
import { testsCutOff } from "../run/draft-tests.js";
import type { StoryEnding } from "./decisions.js";
import type { StoryTests } from "./drafts.js";
import { textOfStory } from "./prompts.js";
import type { Story } from "./story.js";
import { describeSilence, projectTask, readAsIs, resultsIn, type Tip, verdictOfReading } from "./tip.js";

/** A story as a task on the tip, if its judge is red there. Otherwise this says how the story ends. */
export async function redTask(
  lab: Lab,
  story: Story,
  tip: Tip,
  draft: StoryTests | undefined,
): Promise<Task | StoryEnding> {
  const own = { id: `story-${story.number}`, prompt: textOfStory(story) };
  const task = draft
    ? withTests({ ...projectTask(tip, lab), ...own }, draft, lab)
    : withSettings({ ...tip.task, ...own }, { judge: story.judge }, lab);
  const reading = await readAsIs(lab.at("before"), task);
  const verdict = verdictOfReading(reading);
  if (!verdict) return { outcome: "judge-fault", reason: { code: "no-verdict", text: describeSilence(reading, lab) } };
  if (verdict.green) return { outcome: "green", reason: { code: "already-green" } };
  if (!draft) return task;

  const before = resultsIn(await readAsIs(lab.at("without-tests"), projectTask(tip, lab)));
  const expect = testsCutOff({ before, after: resultsIn(reading) }, tip.task.workspace, draft.tests, lab.blobs);
  return expect.length > 0 ? withSettings(task, { expect }, lab) : task;
}

/** The tests are protected by name, as a name such as src/a-test.js may otherwise be taken for source. */
function withTests(task: Task, { tests, visible }: StoryTests, lab: Lab): Task {
  const workspace = overlay(task.workspace, visible);
  const hidden: Tree = new Map(
    [...difference(workspace, overlay(task.workspace, tests))].flatMap(([path, entry]) =>
      entry ? [[path, entry]] : [],
    ),
  );
  const protect = [...(task.settings.protect ?? []), ...tests.keys()];
  const feedback = hidden.size > 0 ? "visible" : "full";
  return withSettings({ ...task, workspace, hidden }, { protect, feedback }, lab);
}
