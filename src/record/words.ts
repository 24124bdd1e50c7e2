import type { Dropped } from "../../shell/guard.js";
import { SUSPICION_KINDS, type Suspicion } from "../../shell/suspicions/kinds.js";
import { RED_REASONS, type Verdict } from "../../shell/verdict.js";
import type { WorkEnding } from "./events.js";

/** Recorded values in plain words, the same for agents and for people. */

export const WORK_ENDINGS: Readonly<Record<WorkEnding, string>> = {
  finished: "the agent finished",
  "timed-out": "the agent ran out of time",
  "over-limit": "the agent was stopped for taking too many processes or too much memory, disk or output",
  "out-of-turns": "the agent ran out of turns",
  "no-answer": RED_REASONS["no-answer"],
  "cut-off": RED_REASONS["cut-off"],
  refused: "the agent's request was refused",
  "cannot-start": "the agent's command could not start",
  "over-budget": "the run's budget was spent",
  "guest-failed": RED_REASONS["guest-failed"],
  impeded: "the agent said that it is impeded",
  "environment-ended": "the environment stopped answering",
};

const DROP_REASONS: Readonly<Record<Dropped["reason"], string>> = {
  protected: "protected",
  "not-writable": "not among the files that may change",
  link: "a link to something out of reach",
  collides: "in the way of a protected file",
  ignored: "ignored by git",
  harness: "part of the harness",
  "too-large": "too large, or one of too many files",
  "bad-name": "its name is not UTF-8",
};

export function listed(items: readonly string[], most = 5): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

export const describeDropped = (dropped: readonly Dropped[]): string =>
  listed(
    dropped.map(({ path, reason }) => `${path} (${DROP_REASONS[reason]})`),
    10,
  );

export const describeSuspicion = ({ file, line, kind }: Suspicion): string =>
  `${file}:${line}: ${SUSPICION_KINDS[kind]}`;

export function describeVerdict(verdict: Verdict, withNames: boolean): string {
  const { reason, passed, total, evidence, names, skipped, suspicions = [] } = verdict;
  const counts = total > 0 ? `${passed} of ${total} tests passed${skipped ? `, ${skipped} skipped` : ""}` : "";
  // These come from the agent's own change and the visible tests, so they give nothing away.
  if (reason === "suspected") return `${RED_REASONS[reason]} (${listed(suspicions.map(describeSuspicion))})`;
  if (!reason) return evidence === "tests" ? counts : "exit code 0, with no test report to check it against";
  const named = withNames && names.length > 0 ? ` (${listed(names, 3)})` : "";
  if (reason === "tests-failed" && counts) return counts + (named && `; failed: ${listed(names, 3)}`);
  return [RED_REASONS[reason] + named, counts].filter(Boolean).join("; ");
}

/** The end of a failed command's output, without the stack frames that would crowd out its error message. */
export const outputTail = (output: string): string =>
  output
    .replaceAll(/^[ \t]+at .*\n?/gm, "")
    .trim()
    .slice(-300);
