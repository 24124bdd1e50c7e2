import type * as z from "zod";
import { matcher } from "../../../shell/guard.js";
import { TEST_FILES } from "../../../shell/protected.js";
import { pairOff } from "../../../shell/reports/result.js";
import { Stop } from "../../../shell/stop.js";
import { type Changes, overlay, type Store, textOf } from "../../../shell/tree.js";
import { declaredName } from "../../../shell/tripwires/plant.js";
import type { Verdict } from "../../../shell/verdict.js";
import type { Harness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { storeChanges } from "../../record/changes.js";
import { describeVerdict } from "../../record/words.js";
import { diffOf } from "../../tasks/diff.js";
import { asTask, type Task } from "../../tasks/task.js";
import type { RunContract } from "./contract.js";
import { DRAFT_FLAWS, type DraftFlaw, type NoTests } from "./decisions.js";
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
  const giveUp = async (outcome: "impeded" | "over-budget", reason: z.infer<typeof NoTests>["reason"]) =>
    void (await lab.at("draft").record({ kind: "no-tests", outcome, reason }));
  const isProtected = matcher(task.settings.protect ?? []);
  let flaw: DraftFlaw | undefined;
  for (let draft = 1; draft <= limits.attempts; draft += 1) {
    const settings = { write: TEST_FILES, allow: TEST_FILES };
    const drafted = await lab.at("draft", draft).work(harness, task, { prompt: draftingPrompt(task, flaw), settings });
    const tests = new Map([...drafted.changes].filter(([path]) => !isProtected(path)));
    const tested = asTask({ ...task, workspace: overlay(task.workspace, tests) }, lab.blobs);
    const verdict = tests.size > 0 ? await lab.untouched(tested) : undefined;
    flaw = tests.size > 0 ? flawOf(verdict, before, onlyAdds(task, tests, lab.blobs)) : "no-test-file";
    if (verdict && !flaw) {
      if (!(await approved(lab, task, tests, verdict))) return giveUp("impeded", { code: "turned-down" });
      return judgeVersion === 1 ? tested : expectingEarlierTests(lab, task, tested, tests);
    }
    const { ending } = drafted;
    if (ending !== "finished" && ending !== "no-answer")
      return giveUp(ending === "over-budget" ? ending : "impeded", { code: "agent-stopped", ending });
  }
  return giveUp("impeded", { code: "out-of-tries", tries: limits.attempts, flaw: flaw ?? "no-test-file" });
}

/**
 * A draft that does not compile or load hides tests that passed before it. They must still pass, unless the draft
 * itself took their names out.
 */
async function expectingEarlierTests(lab: Lab, before: Task, tested: Task, tests: Changes): Promise<Task> {
  const passed = (await lab.untouchedTests(before)).filter(({ kind, status }) => kind === "test" && status === "pass");
  const reached = (await lab.untouchedTests(tested)).map(({ name }) => name);
  const [oldText = "", newText = ""] = [before, tested].map(({ workspace }) =>
    [...tests.keys()].map((path) => textOf(workspace.get(path), lab.blobs)).join("\n"),
  );
  const isTakenOut = (part: string) => oldText.includes(part) && !newText.includes(part);
  const expect = pairOff(passed, reached)
    .left.filter((test) => ![declaredName(test), ...test.name.split(" > ")].some(isTakenOut))
    .map(({ name }) => name);
  return expect.length > 0 ? asTask({ ...tested, settings: { ...tested.settings, expect } }, lab.blobs) : tested;
}

function flawOf(verdict: Verdict | undefined, before: Verdict, isAddition: boolean): DraftFlaw | undefined {
  if (!verdict) return "no-verdict";
  if (verdict.green) return "not-failing";
  // A runner that stops at the first failure runs fewer tests too.
  return verdict.reason === "tests-failed" && verdict.total < before.total && !isAddition ? "fewer-tests" : undefined;
}

const onlyAdds = ({ workspace }: Task, tests: Changes, store: Store): boolean =>
  [...tests].every(([path, entry]) => {
    const [before, after] = [workspace.get(path), entry].map((each) => textOf(each, store)?.split("\n") ?? []);
    const kept = new Set(after);
    return before?.every((line) => kept.has(line));
  });

const draftingPrompt = ({ prompt, settings }: Task, flaw: DraftFlaw | undefined): string =>
  `Write tests for the goal below, beside the project's tests and in their style. Do not carry the goal out. In this \
one job the usual rule is reversed: changes to test files are kept, and no others. The tests must fail now, and pass once the goal is met. They are run by: ${settings.judge}
${flaw ? `\nAn earlier draft was thrown away, because ${DRAFT_FLAWS[flaw]}.\n` : ""}
## Goal

${prompt}`;

async function approved(lab: Lab, task: Task, tests: Changes, verdict: Verdict): Promise<boolean> {
  const caution =
    verdict.reason === "tests-failed"
      ? ""
      : "\nNo new test ran. That is right if they import what does not exist yet, but a mistake in them looks the same.";
  const review = await lab.at("draft").step(TestsReviewed, async ({ approve, interrupt }) => {
    const answer = await approve?.(
      `${diffOf(task.workspace, tests, lab.blobs)}\nThe judge says: ${describeVerdict(verdict, true)}.${caution}`,
    );
    interrupt.throwIfAborted();
    if (answer === undefined) throw new Stop("interrupted", AWAITING_APPROVAL);
    return { approved: answer, tests: storeChanges(tests, lab.blobs) };
  });
  return review.approved;
}
