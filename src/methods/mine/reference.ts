import { failuresIn, namesOf, testsOf } from "../../../shell/reports/result.js";
import type { Lab, TimedReading } from "../../lab/lab.js";
import { DEFAULT_JUDGE_TIMEOUT_S } from "../../record/contract.js";
import { outputTail } from "../../record/words.js";
import { loadTask, type Task, withSettings } from "../../tasks/task.js";
import type { Reader } from "./candidates.js";
import { CandidateRead, type DropReason } from "./decisions.js";

/** A task whose tests pass with its reference, apart from those that it excludes. */
type Passing = { readonly time: number; readonly hasSetUpFailed?: boolean } & (
  | { task: Task; reading: TimedReading }
  | { dropped: DropReason }
);

/**
 * Reads a candidate, and chooses its set-up, its judge's command and the tests to exclude. If the user's commands do
 * not make its tests pass, it is set up from its own lock file.
 */
export async function withPassingReference(lab: Lab, read: Reader): Promise<Passing> {
  const { hasLockedSetUp, ...asGiven } = await tried(lab, read, false);
  if (!hasLockedSetUp || "task" in asGiven) return asGiven;
  const locked = await tried(lab.at("locked"), read, true);
  const hasSetUpFailed = asGiven.dropped.code === "setup-failed";
  if ("task" in locked) return { ...locked, hasSetUpFailed };
  // Of two failures, the one that got as far as the tests says more.
  if (hasSetUpFailed) return locked.dropped.code === "setup-failed" ? asGiven : { ...locked, hasSetUpFailed };
  if (asGiven.dropped.code !== "reference-fails" || !("text" in locked.dropped)) return asGiven;
  const text = `${asGiven.dropped.text}\nWith a set-up from its own lock file: ${outputTail(locked.dropped.text ?? "")}`;
  return { ...asGiven, dropped: { ...asGiven.dropped, text } };
}

async function tried(lab: Lab, read: Reader, isLocked: boolean): Promise<Passing & { hasLockedSetUp: boolean }> {
  const found = await lab.step(CandidateRead, ({ interrupt }) => read(isLocked, interrupt));
  const { time, hasLockedSetUp = false, dropped = { code: "too-large" }, detail } = found;
  const common = { time, hasLockedSetUp };
  if (!found.task)
    return { ...common, dropped: dropped.code === "setup-failed" ? { ...dropped, text: detail } : dropped };
  const whole = loadTask(found.task, lab.blobs);
  const readReference = async (task: Task) => ({ task, reading: await lab.read({ task, changes: task.solution }) });

  const narrow = found.narrowed ? await readReference(withSettings(whole, { judge: found.narrowed }, lab)) : undefined;
  const { task, reading } = narrow && testsOf(narrow.reading, "pass").length > 0 ? narrow : await readReference(whole);
  const failing = namesOf(failuresIn(reading));
  if (reading.silence || (reading.exitCode !== 0 && (failing.length === 0 || testsOf(reading, "pass").length === 0))) {
    const text = outputTail(lab.blobs.text(reading.output));
    const { silence } = reading;
    return {
      ...common,
      dropped: silence ? { code: "judge-silent", silence, text } : { code: "reference-fails", text },
    };
  }
  if (failing.length === 0) return { ...common, reading, task };
  const report = reading.report && {
    ...reading.report,
    results: reading.report.results.filter(({ status }) => status !== "fail"),
  };
  return {
    ...common,
    reading: { ...reading, report, excused: true },
    task: withSettings(task, { exclude: failing }, lab),
  };
}

/** Faulty code may make the tests loop for ever. They are given this many times their usual time, and at least so long. */
const TIME_LIMIT = { times: 4, leastS: 20 };

export const timeLimitFor = ({ settings }: Task, usual: TimedReading): number =>
  Math.min(
    settings.timeoutS ?? DEFAULT_JUDGE_TIMEOUT_S,
    Math.max(TIME_LIMIT.leastS, Math.ceil(TIME_LIMIT.times * usual.seconds)),
  );
