import type { Reading } from "../../../shell/reading.js";
import { EMPTY } from "../../../shell/tree.js";
import type { Lab } from "../../lab/lab.js";
import type { Events } from "../../record/events.js";
import { outputTail } from "../../record/words.js";
import { asTask, loadTask, type Task, type TaskSettings } from "../../tasks/task.js";
import { examine } from "../check/run.js";
import { SETUP_FAILED } from "./candidates.js";

/** `mayPass` marks a cause that can go away by itself, such as a registry that was down. */
type Vetted = { task: Task } | { dropped: string; detail?: string | undefined; mayPass?: boolean };

/** Settles a candidate's judge and the tests to leave out, and then checks it as `ralph tasks check` would. */
export async function vet(lab: Lab, found: Events["candidate.read"], repeats: number): Promise<Vetted> {
  if (!found.task)
    return { dropped: found.dropped ?? "", detail: found.detail, mayPass: found.dropped === SETUP_FAILED };
  const whole = loadTask(found.task, lab.blobs);
  const varied = (task: Task, settings: Partial<TaskSettings>) =>
    asTask({ ...task, settings: { ...task.settings, ...settings } }, lab.blobs);
  const readReference = async (task: Task) => ({ task, reading: await lab.read({ task, changes: task.solution }) });

  const narrow = found.narrowed ? await readReference(varied(whole, { judge: found.narrowed })) : undefined;
  const { task: chosen, reading } =
    narrow && namesOf(narrow.reading, "pass").length > 0 ? narrow : await readReference(whole);
  const failing = namesOf(reading, "fail");
  if (reading.silence || (reading.exitCode !== 0 && (failing.length === 0 || namesOf(reading, "pass").length === 0))) {
    return {
      dropped: reading.silence ? `the judge ${reading.silence}` : "the reference is red",
      detail: outputTail(lab.blobs.text(reading.output)),
    };
  }
  const task = failing.length > 0 ? varied(chosen, { exclude: failing }) : chosen;

  // Many commits fail here, so one look comes before the repeats.
  const first = await lab.at("first").judge({ task, changes: EMPTY });
  if ("green" in first && first.green) return { dropped: "the untouched task is green" };
  const [problem] = (await examine(lab, task, repeats)).problems;
  const [dropped = "", detail] = problem?.split(/: (.*)/s) ?? [];
  return problem ? { dropped, detail } : { task };
}

const namesOf = ({ report }: Reading, status: "pass" | "fail"): string[] =>
  (report?.results ?? [])
    .filter((result) => result.status === status && (status === "fail" || result.kind === "test"))
    .map(({ name }) => name);
