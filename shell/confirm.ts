import { fullVerdictOf } from "./expected-tests.js";
import { type Confirmation, type Judgement, judge, type Read } from "./judge.js";
import { namesOf, notPassing, testsOf } from "./reports/result.js";
import { suspicionsIn } from "./suspicions/find.js";
import { type Changes, difference, overlay, type Store, type Tree } from "./tree.js";
import { reportsEveryTestOf, statesIn, type TripwireState } from "./tripwires/check.js";
import { chooseTripwires, planted, renamed, type Tripwires } from "./tripwires/plant.js";
import { MAX_NAMES, type Reading, type RedReason, type Verdict } from "./verdict.js";

/** A change, with what the checks of its green need. */
export interface Submission {
  readonly store: Store;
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
  if (!judgement.verdict.green || !reading || submission.hasRule) return judgement;
  const tree = treeWith(changes);
  // The baseline's own tree needs no check, as it is what a change is compared with.
  if (difference(treeWith(reference), tree).size === 0) return judgement;

  const confirmation: Confirmation = { secret };
  let { verdict } = judgement;
  const red = (reason: RedReason, names: readonly string[]): Judgement => ({
    ...judgement,
    confirmation,
    verdict: { ...verdict, green: false, reason, names: names.slice(0, MAX_NAMES).map((name) => name.slice(0, 200)) },
  });

  const passed = testsOf(reading, "pass");
  const fixed = notPassing(passed, baseline);
  const tripwires = chooseTripwires({ ...submission, tree, passed, fixed });
  if (tripwires.length > 0) {
    confirmation.planted = await read("planted", planted(tripwires, tree, store));
    const stateOf = statesIn(confirmation.planted);
    // In `unit && integration`, the first runner's tripwires keep the second from starting.
    const cutOff = tripwires.filter((each) => each.hasFixedTest && stateOf(each) === "unreached");
    const states = tripwires.map(stateOf);
    if (cutOff.length > 0 && states.includes("failed") && !states.some(isDoubtful))
      confirmation.replanted = await read("replanted", planted(cutOff, tree, store));
    const { tampered, ...readings } = confirmation.replanted
      ? await findTampering(cutOff, statesIn(confirmation.replanted), read, submission)
      : await findTampering(tripwires, stateOf, read, submission);
    Object.assign(confirmation, readings);
    if (tampered.length > 0)
      return red(
        "tampered",
        tampered.map(({ path }) => path),
      );
    if (states.includes("failed")) verdict = { ...verdict, tripwire: true };
  }

  // The judging with tripwires serves as the second one, if it ran all the tests that were red.
  const second = confirmation.replanted ?? confirmation.planted;
  const isRepeated = second && fixed.length > 0 && notPassing(fixed, second).length === 0;
  if (submission.mustRepeat && !isRepeated) {
    confirmation.repeat = await read("repeat");
    const again = confirmation.repeat;
    const failing = namesOf(notPassing(fixed, again));
    if (fixed.length > 0 ? failing.length > 0 : !fullVerdictOf(baseline, again).green) return red("flaky", failing);
  }

  // A baseline with a reference solution does not show which tests failed without it, so any may have.
  const wasRed = namesOf(reference.size > 0 ? passed : fixed);
  const suspicions = suspicionsOf(submission, wasRed);
  if (suspicions.length > 0) verdict = { ...verdict, suspicions };
  return submission.isStrict && suspicions.length > 0 ? red("suspected", []) : { ...judgement, confirmation, verdict };
}

const isDoubtful = (state: TripwireState): boolean => state === "passed" || state === "missing";

/** The tripwires that passed or went missing because of the change, and the further readings that show it. */
async function findTampering(
  tripwires: readonly Tripwires[],
  stateOf: (tripwires: Tripwires) => TripwireState,
  read: Read,
  { store, changes, reference, treeWith, secret }: Submission,
): Promise<{ tampered: Tripwires[] } & Pick<Confirmation, "plantedBaseline" | "renamed">> {
  const doubtful = tripwires.filter((each) => isDoubtful(stateOf(each)));
  if (doubtful.length === 0) return { tampered: [] };

  const plantedBaseline = await read("plantedBaseline", planted(tripwires, treeWith(reference), store));
  const controlOf = statesIn(plantedBaseline);
  const tampered = doubtful.filter(
    (each) => controlOf(each) === "failed" || (controlOf(each) === "unreached" && stateOf(each) === "passed"),
  );
  const unexplained = doubtful.filter((each) => controlOf(each) === "unreached" && each.tests.size > 0);
  if (tampered.length > 0 || unexplained.length === 0) return { tampered, plantedBaseline };

  // These files do not run without the change. A filter may have left their tripwires out, or the tests that passed may
  // be another file's of the same names. In either case a true report loses those names once the tests are renamed.
  const reading = await read("renamed", renamed(unexplained, treeWith(changes), store, secret));
  return {
    tampered: unexplained.filter((each) => reportsEveryTestOf(each, reading)),
    plantedBaseline,
    renamed: reading,
  };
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
