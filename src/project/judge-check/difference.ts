import { among, namesOf, testsOf, without } from "../../../shell/reports/result.js";
import { verdictOf } from "../../../shell/verdict.js";
import { isRefusedWrite, missingIn } from "./clues.js";
import type { Observed } from "./readings.js";

export const isGreen = (reading: Observed): boolean => !reading.silence && verdictOf(reading, reading).green;

/** The tests that pass outside and fail in the sandbox, and those that the sandbox does not even report. */
export function brokenBySandbox(inside: Observed, outside: Observed): string[] {
  const unexplained = without(testsOf(inside, "fail"), testsOf(outside, "fail"));
  const failing = among(unexplained, testsOf(outside, "pass"));
  const reported = testsOf(inside, "pass", "fail", "skip");
  // A missing test that fails outside matters only if nothing fails in the sandbox, as the agent would then have
  // nothing to fix.
  const ran = testsOf(inside, "fail").length > 0 ? testsOf(outside, "pass") : testsOf(outside, "pass", "fail");
  // If both runs have equally many tests, an unmatched one merely has a path or the like in its name.
  const areFewer = reported.length < testsOf(outside, "pass", "fail", "skip").length;
  return namesOf([...failing, ...(areFewer ? without(ran, reported) : [])]);
}

export const skippedBySandbox = (inside: Observed, outside: Observed): string[] =>
  namesOf(among(testsOf(inside, "skip"), testsOf(outside, "pass", "fail")));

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
