import { EMPTY } from "../../../shell/tree.js";
import { givesAway } from "../../harness/rules.js";
import type { RunState } from "../../record/runs.js";
import { listed } from "../../record/words.js";
import { answerOf, loadTask } from "../../tasks/task.js";
import type { Experiment } from "../experiments.js";
import { readOr } from "../source.js";
import { count } from "../text.js";

/** The greens that came after feedback which quoted the task's reference, where neither prompt nor workspace does. */
export function greensAfterLeakIn({ record: { contract, blobs }, runs }: Experiment): RunState[] {
  const tasks = new Map(contract.tasks.map(({ id, task }) => [id, task]));
  const known = new Map<string, boolean>();
  return runs.filter(({ task, outcome, attempts }) => {
    const stored = tasks.get(task);
    if (outcome !== "green" || !stored) return false;
    return attempts.slice(0, -1).some(({ judged }) => {
      if (!judged) return false;
      const teaches = () =>
        givesAway(
          blobs.text(judged.feedback),
          answerOf({ ...loadTask(stored, blobs), hidden: new Map() }, EMPTY, blobs),
        );
      const key = `${stored.doc} ${judged.feedback.blob}`;
      known.set(key, known.get(key) ?? readOr(teaches, () => false));
      return known.get(key);
    });
  });
}

export function feedbackLeakWarnings(experiments: readonly Experiment[], taught: readonly RunState[]): string[] {
  const cannotTell = ({ record, runs }: Experiment) =>
    record.blobs.isWithheld(record.contract.harness.doc) &&
    runs.some(({ outcome, attempts }) => outcome === "green" && attempts.length > 1);
  if (experiments.some(cannotTell))
    return [
      "This copy can't tell whether feedback taught an answer, so it may class as inherited, given or blind a green that the original classes as acquired.",
    ];
  const tasks = listed([...new Set(taught.map(({ task }) => task))]);
  return taught.length > 0
    ? [
        `The judge's feedback teaches the answer: it quoted the reference before ${count(taught.length, "green")}, on ${tasks}. Set "feedback" to "counts" in those tasks.`,
      ]
    : [];
}
