import { quote } from "shell-quote";
import { MAX_NAMES, Reading, type Verdict } from "../../../shell/verdict.js";
import { dataOf } from "../../record/events.js";
import type { RecordOf } from "../../record/record.js";
import { listed } from "../../record/words.js";
import { readOr } from "../../report/source.js";
import { count } from "../../report/text.js";
import type { RunContract } from "./contract.js";

export const NO_TRIPWIRE =
  'No tripwire could be run. That is a failing test which ralph adds, to catch a change that interferes with the test runner. The usual cause is a judge that checks the format first; "ralph doctor" says what to do then.';

/** The limits of a green, in sentences. */
export function limitsOfGreen(
  { evidence, names, skipped, unlisted, tripwire }: Verdict,
  { fix = [], excuse = [], judgeVersion }: RunContract,
): string[] {
  return [
    skipped && `Skipped by the runner: ${listed(names)}${skipped > names.length ? `, of ${skipped} in all` : ""}.`,
    unlisted &&
      `Before the change, the judge stopped short of ${count(unlisted, "test")}${skipped ? ", counting skipped ones" : ""}. So ralph could not know whether there should be more.`,
    judgeVersion > 1 && evidence === "tests" && !tripwire && NO_TRIPWIRE,
    fix.length + excuse.length > 0 &&
      "Failing tests were excused. If one of them fails, the judge's exit code is not looked at.",
  ].flatMap((line) => line || []);
}

/** Advice for a change that fixed some tests, and left only failures that were there before it. */
export function adviceToExcuse({ reason, names }: Verdict, { events, blobs }: RecordOf): string[] {
  const baseline = dataOf(events, "baseline.judged").at(-1);
  if (!baseline || (reason !== "tests-failed" && reason !== "not-loaded") || names.length === 0) return [];
  const before = readOr(
    () => blobs.getDoc(baseline.reading, Reading).report?.results ?? [],
    () => [],
  ).flatMap(({ name, status, kind }) => (status === "fail" && kind !== "group" ? name.slice(0, 200) : []));
  if (names.length >= Math.min(before.length, MAX_NAMES) || !names.every((name) => before.includes(name))) return [];
  const flags = names.map((name) => quote([`--excuse=${name}`]).replace("\\=", "=")).join(" ");
  return [`What still fails also failed before the change. If it is no part of the goal, run again with ${flags}`];
}
