import { matcher } from "../../../shell/guard.js";
import { TEST_FILES } from "../../../shell/protected.js";
import { namesOf, type TestResult, without } from "../../../shell/reports/result.js";
import { type Changes, overlay, type Store, type Tree, textOf } from "../../../shell/tree.js";
import { declaredName } from "../../../shell/tripwires/plant.js";
import type { Reading, Verdict } from "../../../shell/verdict.js";
import { excerpt } from "../../agents/excerpt.js";
import type { Harness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { describeVerdict } from "../../record/words.js";
import { diffOf } from "../../tasks/diff.js";
import { asTask, type Task } from "../../tasks/task.js";
import { DRAFT_PLACE } from "./contract.js";
import { DRAFT_FLAWS, type DraftFlaw, type NoTestsDrafted } from "./decisions.js";

interface Drafting {
  readonly harness: Harness;
  readonly task: Task;
  /** The verdict with no new test. */
  readonly before: Verdict;
  readonly tries: number;
  /** What the tests are to check, for the prompt. */
  readonly goal: string;
  /** Files that the draft must leave alone. */
  readonly taken?: ReadonlySet<string>;
  /** Undefined if the judge gives none. `lab` is at the draft's place. */
  verdictOn(tested: Task, lab: Lab): Promise<Pick<Draft, "verdict" | "output"> | undefined>;
}

export interface Draft {
  readonly tests: Changes;
  /** The task with the tests in its workspace. */
  readonly tested: Task;
  readonly verdict: Verdict;
  readonly output: Reading["output"] | undefined;
}

/** Has the agent draft tests until some fail. */
export async function draftTests(lab: Lab, drafting: Drafting): Promise<Draft | NoTestsDrafted> {
  const { harness, task, before, tries, taken } = drafting;
  const isProtected = matcher(task.settings.protect ?? []);
  let flaw: DraftFlaw | undefined;
  for (let draft = 1; draft <= tries; draft += 1) {
    const here = lab.at(DRAFT_PLACE, draft);
    const settings = { write: TEST_FILES, allow: TEST_FILES };
    const drafted = await here.work(harness, task, { prompt: draftingPrompt(drafting, flaw), settings });
    const tests = new Map([...drafted.changes].filter(([path]) => !isProtected(path)));
    const tested = asTask({ ...task, workspace: overlay(task.workspace, tests) }, lab.blobs);
    flaw = tests.size === 0 ? "no-test-file" : [...tests.keys()].some((path) => taken?.has(path)) ? "taken" : undefined;
    const judged = flaw ? undefined : await drafting.verdictOn(tested, here);
    flaw ??= flawOf(judged?.verdict, before, onlyAdds(task, tests, lab.blobs));
    if (judged && !flaw) return { tests, tested, ...judged };
    const { ending } = drafted;
    if (ending !== "finished" && ending !== "no-answer")
      return { outcome: ending === "over-budget" ? ending : "impeded", reason: { code: "agent-stopped", ending } };
  }
  return { outcome: "impeded", reason: { code: "out-of-tries", tries, flaw: flaw ?? "no-test-file" } };
}

/**
 * A draft that does not compile or load keeps tests from running that passed before it. These are their names. They
 * must still pass, unless the draft itself took them out.
 */
export function testsCutOff(
  { before, after }: Record<"before" | "after", readonly TestResult[]>,
  workspace: Tree,
  tests: Changes,
  store: Store,
): string[] {
  const passed = before.filter(({ kind, status }) => kind === "test" && status === "pass");
  const [oldText = "", newText = ""] = [workspace, tests].map((files) =>
    [...tests.keys()].map((path) => textOf(files.get(path), store)).join("\n"),
  );
  const isTakenOut = (part: string) => oldText.includes(part) && !newText.includes(part);
  return namesOf(
    without(passed, after).filter((test) => ![declaredName(test), ...test.name.split(" > ")].some(isTakenOut)),
  );
}

const MAX_OUTPUT_SHOWN = 2000;

/** A draft, for the user to approve. */
export function describeDraft(workspace: Tree, { tests, verdict, output }: Draft, store: Store): string {
  const said = output ? excerpt(store.get(output).toString().trim(), MAX_OUTPUT_SHOWN) : "";
  const caution =
    verdict.reason === "tests-failed"
      ? ""
      : `\nNo new test ran. That is right if they import what does not exist yet, but a mistake in them looks the same.${said && ` Its output:\n\n${said}\n`}`;
  return `${diffOf(workspace, tests, store)}\nThe judge says: ${describeVerdict(verdict, true)}.${caution}`;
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

const draftingPrompt = ({ goal, task }: Drafting, flaw: DraftFlaw | undefined): string =>
  `Write tests for the goal below, beside the project's tests and in their style. Do not carry the goal out. In this \
one job the usual rule is reversed: changes to test files are kept, and no others. The tests must fail now, and pass once the goal is met. They are run by: ${task.settings.judge}
${flaw ? `\nAn earlier draft was thrown away, because ${DRAFT_FLAWS[flaw]}.\n` : ""}
## Goal

${goal}`;
