import { EMPTY } from "../../../shell/tree.js";
import type { Reading } from "../../../shell/verdict.js";
import type { Lab } from "../../lab/lab.js";
import type { ResultOf } from "../../record/method-steps.js";
import { outputTail } from "../../record/words.js";
import { asTask, loadTask, type Task, type TaskSettings } from "../../tasks/task.js";
import { checkTask } from "../check/run.js";
import type { CandidateRead, DropReason } from "./decisions.js";

/** Chooses a candidate's judge command and the tests to exclude, and then checks it as `ralph tasks check` would. */
export async function checkCandidate(
  lab: Lab,
  found: ResultOf<typeof CandidateRead>,
  repeats: number,
): Promise<{ task: Task } | { dropped: DropReason }> {
  if (!found.task) {
    const { dropped = { code: "too-large" }, detail } = found;
    return { dropped: dropped.code === "setup-failed" ? { ...dropped, text: detail } : dropped };
  }
  const whole = loadTask(found.task, lab.blobs);
  const varied = (task: Task, settings: Partial<TaskSettings>) =>
    asTask({ ...task, settings: { ...task.settings, ...settings } }, lab.blobs);
  const readReference = async (task: Task) => ({ task, reading: await lab.read({ task, changes: task.solution }) });

  const narrow = found.narrowed ? await readReference(varied(whole, { judge: found.narrowed })) : undefined;
  const { task: chosen, reading } =
    narrow && namesOf(narrow.reading, "pass").length > 0 ? narrow : await readReference(whole);
  const failing = namesOf(reading, "fail");
  if (reading.silence || (reading.exitCode !== 0 && (failing.length === 0 || namesOf(reading, "pass").length === 0))) {
    const text = outputTail(lab.blobs.text(reading.output));
    return {
      dropped: reading.silence
        ? { code: "judge-silent", silence: reading.silence, text }
        : { code: "reference-fails", text },
    };
  }
  const task = failing.length > 0 ? varied(chosen, { exclude: failing }) : chosen;

  // Many commits are green untouched, so judge once before paying for the repeats.
  if (await lab.at("first").judge({ task, changes: EMPTY })) return { dropped: { code: "untouched-green" } };
  const [problem] = (await checkTask(lab, task, repeats)).problems;

  return problem ? { dropped: problem } : { task };
}

const namesOf = ({ report }: Reading, status: "pass" | "fail"): string[] =>
  (report?.results ?? [])
    .filter((result) => result.status === status && (status === "fail" || result.kind === "test"))
    .map(({ name }) => name);
