import type { Reading } from "../../../shell/verdict.js";
import type { Lab } from "../../lab/lab.js";
import { outputTail } from "../../record/words.js";
import { asTask, loadTask, type Task, type TaskSettings } from "../../tasks/task.js";
import type { Reader } from "./candidates.js";
import { CandidateRead, type DropReason } from "./decisions.js";

/** A task whose tests pass with its reference, apart from those that it excludes. */
type Passing = { readonly time: number } & ({ task: Task; reading: Reading } | { dropped: DropReason });

/**
 * Reads a candidate, and chooses its set-up, its judge's command and the tests to exclude. If the user's commands do
 * not make its tests pass, it is set up from its own lock file.
 */
export async function withPassingReference(lab: Lab, read: Reader): Promise<Passing> {
  const { hasLockedSetUp, ...asGiven } = await tried(lab, read, false);
  if (!hasLockedSetUp || "task" in asGiven) return asGiven;
  const locked = await tried(lab.at("locked"), read, true);
  return "task" in locked ? locked : asGiven;
}

async function tried(lab: Lab, read: Reader, isLocked: boolean): Promise<Passing & { hasLockedSetUp: boolean }> {
  const found = await lab.step(CandidateRead, ({ interrupt }) => read(isLocked, interrupt));
  const { time, hasLockedSetUp = false, dropped = { code: "too-large" }, detail } = found;
  const common = { time, hasLockedSetUp };
  if (!found.task)
    return { ...common, dropped: dropped.code === "setup-failed" ? { ...dropped, text: detail } : dropped };
  const whole = loadTask(found.task, lab.blobs);
  const readReference = async (task: Task) => ({ task, reading: await lab.read({ task, changes: task.solution }) });

  const narrow = found.narrowed ? await readReference(varied(whole, { judge: found.narrowed }, lab)) : undefined;
  const { task, reading } = narrow && namesOf(narrow.reading, "pass").length > 0 ? narrow : await readReference(whole);
  const failing = namesOf(reading, "fail");
  if (reading.silence || (reading.exitCode !== 0 && (failing.length === 0 || namesOf(reading, "pass").length === 0))) {
    const text = outputTail(lab.blobs.text(reading.output));
    const { silence } = reading;
    return {
      ...common,
      dropped: silence ? { code: "judge-silent", silence, text } : { code: "reference-fails", text },
    };
  }
  return { ...common, reading, task: failing.length > 0 ? varied(task, { exclude: failing }, lab) : task };
}

export const varied = (task: Task, settings: Partial<TaskSettings>, { blobs }: Lab): Task =>
  asTask({ ...task, settings: { ...task.settings, ...settings } }, blobs);

export const namesOf = ({ report }: Reading, status: "pass" | "fail"): string[] =>
  (report?.results ?? [])
    .filter((result) => result.status === status && (status === "fail" || result.kind === "test"))
    .map(({ name }) => name);
