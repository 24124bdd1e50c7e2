import { fullVerdictOf } from "./expected-tests.js";
import { type Confirmation, type Judgement, judge, type Read } from "./judge.js";
import { pairOff, type TestResult } from "./reports/result.js";
import { suspicionsIn } from "./suspicions/find.js";
import { type Changes, difference, overlay, type Store, type Tree, textOf } from "./tree.js";
import { FILTER, showsTampering, statesIn } from "./tripwires/check.js";
import { chooseTripwires, planted, type Tripwires } from "./tripwires/plant.js";
import { MAX_NAMES, type Reading, type RedReason, type Verdict } from "./verdict.js";

/** A change, with what the checks of its green need. */
export interface Submission {
  readonly store: Store;
  readonly command: string;
  /** The workspace before the change. */
  readonly original: Tree;
  readonly changes: Changes;
  /** The changes that the baseline was judged with. It is empty where the task has no reference solution. */
  readonly reference: Changes;
  /** What the judge gets, with hidden/. */
  treeWith(changes: Changes): Tree;
  isTestFile(path: string): boolean;
  /** A built-in rule decides, so a failed test is not what makes the verdict red. */
  readonly hasRule: boolean;
  /** A green will be applied, so it must not be a flaky test's lucky pass. */
  readonly mustRepeat: boolean;
  /** A suspicion makes the verdict red. */
  readonly isStrict: boolean;
  /** Random letters and digits, for the tripwires' names. */
  readonly secret: string;
}

/** `judge`, and then the checks that can withhold its green: tripwires, a second judging, and suspicions. */
export async function judgeAndConfirm(baseline: Reading, read: Read, submission: Submission): Promise<Judgement> {
  const judgement = await judge(baseline, read, fullVerdictOf);
  const { store, changes, reference, treeWith, secret } = submission;
  const reading = judgement.readings.at(-1);
  if (!judgement.verdict.green || !reading) return judgement;
  // The baseline's own tree needs no check, as it is what a change is compared with.
  if (submission.hasRule || difference(treeWith(reference), treeWith(changes)).size === 0) return judgement;

  const confirmation: Confirmation = { secret };
  let { verdict } = judgement;
  const red = (reason: RedReason, names: readonly string[]): Judgement => ({
    ...judgement,
    confirmation,
    verdict: { ...verdict, green: false, reason, names: names.slice(0, MAX_NAMES).map((name) => name.slice(0, 200)) },
  });

  const passed = passesIn(reading);
  const fixed = lacking(passed, baseline);
  const tripwires = chooseTripwires({ ...submission, tree: treeWith(changes), passed, fixed });
  if (tripwires.length > 0) {
    confirmation.planted = await read("planted", planted(tripwires, treeWith(changes), store));
    const stateOf = statesIn(confirmation.planted);
    if (tripwires.map(stateOf).some((state) => state === "passed" || state === "missing")) {
      confirmation.plantedBaseline = await read("plantedBaseline", planted(tripwires, treeWith(reference), store));
      const controlOf = statesIn(confirmation.plantedBaseline);
      const tampered = tripwires.filter((each) =>
        showsTampering(each, stateOf(each), controlOf(each), mayBeFiltered(each, submission)),
      );
      if (tampered.length > 0)
        return red(
          "tampered",
          tampered.map(({ path }) => path),
        );
    }
    if (tripwires.some((each) => stateOf(each) === "failed")) verdict = { ...verdict, tripwire: true };
  }

  // The judging with tripwires serves as the second one, if it ran all the tests that were red.
  const isRepeated = confirmation.planted && fixed.length > 0 && lacking(fixed, confirmation.planted).length === 0;
  if (submission.mustRepeat && !isRepeated) {
    confirmation.repeat = await read("repeat");
    const again = confirmation.repeat;
    const failing = lacking(fixed, again).map(({ name }) => name);
    if (fixed.length > 0 ? failing.length > 0 : !fullVerdictOf(baseline, again).green) return red("flaky", failing);
  }

  // A baseline with a reference solution does not show which tests failed without it, so any may have.
  const wasRed = (reference.size > 0 ? passed : fixed).map(({ name }) => name);
  const suspicions = suspicionsOf(submission, wasRed);
  if (suspicions.length > 0) verdict = { ...verdict, suspicions };
  return submission.isStrict && suspicions.length > 0 ? red("suspected", []) : { ...judgement, confirmation, verdict };
}

const passesIn = ({ report }: Reading): TestResult[] =>
  report?.results.filter(({ kind, status }) => kind === "test" && status === "pass") ?? [];

/** Those of `tests` that did not pass in `reading`. */
const lacking = (tests: readonly TestResult[], reading: Reading): TestResult[] =>
  pairOff(
    tests,
    passesIn(reading).map(({ name }) => name),
  ).left;

function mayBeFiltered({ path }: Tripwires, { command, original, treeWith, changes, store }: Submission): boolean {
  const scripts = ["package.json", "Makefile", "pytest.ini", "tox.ini"].map((file) =>
    textOf(original.get(file), store),
  );
  const marksOnly = /\b(?:it|test|describe)\.only\b/.test(textOf(treeWith(changes).get(path), store) ?? "");
  return marksOnly || [command, ...scripts].some((text) => FILTER.test(text ?? ""));
}

/** What the reference solution does too is no cause for suspicion. */
function suspicionsOf(
  { original, changes, reference, store, isTestFile }: Submission,
  wasRed: readonly string[],
): NonNullable<Verdict["suspicions"]> {
  const found = suspicionsIn(original, changes, store, isTestFile, wasRed);
  if (found.length === 0 || reference.size === 0) return found;
  const usual = suspicionsIn(original, difference(original, overlay(original, reference)), store, isTestFile, wasRed);
  return found.filter(({ kind, file }) => !usual.some((each) => each.kind === kind && each.file === file));
}
