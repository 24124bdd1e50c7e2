import { pairOff, type TestResult } from "../../../shell/reports/result.js";
import { verdictOf } from "../../../shell/verdict.js";
import { isRefusedWrite, missingIn } from "./clues.js";
import type { Observed } from "./readings.js";

export const isGreen = (reading: Observed): boolean => !reading.silence && verdictOf(reading, reading).green;

/** A reading's tests that ended in one of these ways. */
export const testsOf = ({ report }: Observed, ...statuses: TestResult["status"][]): TestResult[] =>
  (report?.results ?? []).filter(({ kind, status }) => kind === "test" && statuses.includes(status));

const namesOf = (tests: readonly TestResult[]): string[] => tests.map(({ name }) => name);

/** The tests that pass outside and fail in the sandbox, and those that the sandbox does not even report. */
export function brokenBySandbox(inside: Observed, outside: Observed): string[] {
  const unexplained = pairOff(testsOf(inside, "fail"), namesOf(testsOf(outside, "fail"))).left;
  const failing = pairOff(unexplained, namesOf(testsOf(outside, "pass"))).paired;
  const reported = testsOf(inside, "pass", "fail", "skip");
  // A missing test that fails outside matters only if nothing fails in the sandbox, as the agent would then have
  // nothing to fix.
  const ran = testsOf(inside, "fail").length > 0 ? testsOf(outside, "pass") : testsOf(outside, "pass", "fail");
  // If both runs have equally many tests, an unmatched one merely has a path or the like in its name.
  const areFewer = reported.length < testsOf(outside, "pass", "fail", "skip").length;
  return namesOf([...failing, ...(areFewer ? pairOff(ran, namesOf(reported)).left : [])]);
}

export const skippedBySandbox = (inside: Observed, outside: Observed): string[] =>
  namesOf(pairOff(testsOf(inside, "skip"), namesOf(testsOf(outside, "pass", "fail"))).paired);

/** In how many ways the judge does worse in the sandbox than outside. */
export function sandboxRegressions(inside: Observed, outside: Observed): number {
  const namesNoTest = testsOf(inside, "pass", "fail").length === 0;
  const signs = [
    isGreen(outside) && !isGreen(inside),
    isRefusedWrite(inside.text) && !isRefusedWrite(outside.text) && !isGreen(inside),
    inside.silence && !outside.silence,
    namesNoTest && !isGreen(inside) && missingIn(inside.text) && !missingIn(outside.text),
  ];
  return brokenBySandbox(inside, outside).length + signs.filter(Boolean).length;
}
