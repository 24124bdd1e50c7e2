import { Stop } from "../../../shell/stop.js";
import type { Changes } from "../../../shell/tree.js";
import type { Harness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { loadChanges, storeChanges } from "../../record/changes.js";
import { count } from "../../report/text.js";
import { type Draft, describeDraft, draftTests } from "../run/draft-tests.js";
import { AWAITING_APPROVAL } from "../run/steps.js";
import { type FrozenPlan, placeOfStory } from "./contract.js";
import type { StoryEnding } from "./decisions.js";
import { visiblePartOf } from "./hide.js";
import { savePatch } from "./patches.js";
import { draftingGoal } from "./prompts.js";
import { DraftSplit, DraftsReviewed } from "./steps.js";
import type { Story } from "./story.js";
import { describeSilence, projectTask, readAsIs, type Tip, verdictOfReading } from "./tip.js";

export interface StoryTests extends Draft {
  readonly story: Story;
  /** What the agent gets in place of `tests`. */
  readonly visible: Changes;
  readonly hiddenTests: number;
}

/**
 * Drafts the tests of each story that has no judge, and asks about them all before any work, so that nobody need stay
 * for the night. By story, it gives the tests or why there are none.
 */
export async function approvedDrafts(
  lab: Lab,
  { plan, tip, harness, tries }: { plan: FrozenPlan; tip: Tip; harness: Harness; tries: number },
): Promise<Map<number, StoryTests | StoryEnding>> {
  const found = new Map<number, StoryTests | StoryEnding>();
  const wanted = plan.stories.filter(({ isTicked, judge }) => !isTicked && !judge);
  if (wanted.length === 0) return found;
  const task = projectTask(tip, lab);
  const reading = await readAsIs(lab.at("drafts"), task);
  const before = verdictOfReading(reading);
  const drafts: StoryTests[] = [];
  for (const story of wanted) {
    if (!before) {
      found.set(story.number, {
        outcome: "judge-fault",
        reason: { code: "no-verdict", text: describeSilence(reading, lab) },
      });
      continue;
    }
    const here = lab.at(...placeOfStory(story.number));
    await here.at("tests").record({ kind: "story-begun", story: story.number, stage: "tests" });
    const draft = await draftTests(here, {
      harness,
      task,
      before,
      tries,
      goal: draftingGoal(story, plan, drafts, task.workspace, lab.blobs),
      taken: new Set(drafts.flatMap(({ tests }) => [...tests.keys()])),
      async verdictOn(tested, at) {
        const withDraft = await readAsIs(at, tested);
        const verdict = verdictOfReading(withDraft);
        return verdict && { verdict, output: withDraft.output };
      },
    });
    if ("reason" in draft) found.set(story.number, draft);
    else drafts.push(await split(here, story, draft, tip));
  }

  const approved = drafts.length > 0 ? await review(lab, drafts, tip) : [];
  for (const draft of drafts) {
    const { number } = draft.story;
    found.set(number, approved.includes(number) ? draft : { outcome: "impeded", reason: { code: "turned-down" } });
  }
  return found;
}

async function split(lab: Lab, story: Story, draft: Draft, { task: { workspace } }: Tip): Promise<StoryTests> {
  const { visible, hiddenTests } = await lab.step(DraftSplit, async () => {
    await savePatch(lab, story, "tests", workspace, draft.tests);
    const part = await visiblePartOf(draft.tests, workspace, lab.blobs);
    return { ...part, visible: storeChanges(part.visible, lab.blobs) };
  });
  return { ...draft, story, hiddenTests, visible: loadChanges(visible, lab.blobs) };
}

async function review(lab: Lab, drafts: readonly StoryTests[], { task }: Tip): Promise<number[]> {
  const { approved } = await lab.at("drafts").step(DraftsReviewed, async ({ approve, interrupt }) => {
    const answers: (boolean | undefined)[] = [];
    // Where nobody can answer, every draft is still shown.
    for (const draft of drafts) {
      const { story, hiddenTests } = draft;
      const hidden =
        hiddenTests > 0
          ? `The agent that does the work will not see ${count(hiddenTests, "test")} of these.`
          : "No part of these could be hidden from the agent that does the work.";
      answers.push(
        await approve?.(
          `Story ${story.number}: ${story.title}\n\n${describeDraft(task.workspace, draft, lab.blobs)}\n${hidden}`,
        ),
      );
      interrupt.throwIfAborted();
    }
    if (answers.includes(undefined)) throw new Stop("interrupted", AWAITING_APPROVAL);
    return { approved: drafts.filter((_, index) => answers[index]).map(({ story }) => story.number) };
  });
  return approved;
}
