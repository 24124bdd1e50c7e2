import { Stop } from "../../../shell/stop.js";
import type { Verdict } from "../../../shell/verdict.js";
import type { Harness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { storeChanges } from "../../record/changes.js";
import { type Task, withSettings } from "../../tasks/task.js";
import { DRAFT_PLACE, type RunContract } from "./contract.js";
import type { NoTestsDrafted } from "./decisions.js";
import { type Draft, describeDraft, draftTests, testsCutOff } from "./draft-tests.js";
import { AWAITING_APPROVAL, TestsReviewed } from "./steps.js";

/**
 * Has the agent draft tests until some fail, and the user approve them. They then join the workspace, where the judge
 * protects them like any other. Undefined if there are none to go on with.
 */
export async function withApprovedTests(
  { limits, judgeVersion }: RunContract,
  lab: Lab,
  harness: Harness,
  task: Task,
  before: Verdict,
): Promise<Task | undefined> {
  const giveUp = async (why: NoTestsDrafted) => void (await lab.at(DRAFT_PLACE).record({ kind: "no-tests", ...why }));
  const verdictOn = async (tested: Task, at: Lab) => {
    const judged = await at.untouchedOnce(tested);
    return judged && { verdict: judged.verdict, output: judged.readings.at(-1)?.output };
  };
  const draft = await draftTests(lab, { harness, task, before, tries: limits.attempts, goal: task.prompt, verdictOn });
  if ("reason" in draft) return giveUp(draft);
  if (!(await approved(lab, task, draft))) return giveUp({ outcome: "impeded", reason: { code: "turned-down" } });
  const { tests, tested } = draft;
  if (judgeVersion === 1) return tested;
  const results = { before: await lab.untouchedTests(task), after: await lab.untouchedTests(tested) };
  const expect = testsCutOff(results, task.workspace, tests, lab.blobs);
  return expect.length > 0 ? withSettings(tested, { expect }, lab) : tested;
}

async function approved(lab: Lab, task: Task, draft: Draft): Promise<boolean> {
  const review = await lab.at(DRAFT_PLACE).step(TestsReviewed, async ({ approve, interrupt }) => {
    const answer = await approve?.(describeDraft(task.workspace, draft, lab.blobs));
    interrupt.throwIfAborted();
    if (answer === undefined) throw new Stop("interrupted", AWAITING_APPROVAL);
    return { approved: answer, tests: storeChanges(draft.tests, lab.blobs) };
  });
  return review.approved;
}
