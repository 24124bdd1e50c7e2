import { sorted } from "../../../shell/tree.js";
import type { Harness } from "../../harness/harness.js";
import type { BlindLab, Lab, Unjudged } from "../../lab/lab.js";
import { costRatio } from "../../record/spend.js";
import { fingerprint } from "../../stats/draws.js";
import { grouped } from "../../stats/grouped.js";
import type { BlindTask } from "../../tasks/blind-task.js";
import type { Task } from "../../tasks/task.js";
import { type BatchResult, costOf, tryProgram } from "./batch.js";
import { behaviourOf } from "./prompts.js";

interface CommittedBatch extends BatchResult {
  readonly number: number;
  readonly initial: Harness;
  readonly maxSamples: number;
  /** The batch's tasks, with and without their hidden files and solutions. */
  readonly tasks: readonly Task[];
  readonly blind: readonly BlindTask[];
  /** The batch's Lab, so that the starting harness shares the batch's model replies. */
  readonly sharing: BlindLab;
}

/** Judges a committed batch and its controls. It returns nothing, so no verdict can influence the evolution. */
export async function judgeAfterCommit(
  lab: Lab,
  { number, tasks, blind, sharing, ...batch }: CommittedBatch,
): Promise<void> {
  const judged = tasks.flatMap((task, index) => (task.settings.judge || task.settings.rule ? { task, index } : []));
  if (judged.length === 0) return;
  const initial =
    batch.programs.find(({ ref }) => ref.doc === sharing.refOf(batch.initial).doc) ??
    (await tryProgram(sharing.at("seed"), batch.initial, blind));
  const n = Math.max(1, Math.min(batch.maxSamples, Math.floor(costRatio(batch.spend, costOf([initial])) || 1)));
  const again = await lab.wave([...Array(n).keys()].slice(1), (sample) =>
    tryProgram(lab.at("best-of-n", sample).blind().sharing(), batch.initial, blind),
  );
  const samples = [initial, ...again];

  const verdicts = new Map<string, ReturnType<Lab["verdict"]>>();
  const isGreen = async (task: Task, result: Unjudged | undefined) => {
    if (!result || result.ending === "guest-failed") return false;
    const key = `${task.id}/${fingerprint(sorted(result.changes))}`;
    const verdict = verdicts.get(key) ?? lab.at("judged", task.id).verdict({ task, changes: result.changes });
    verdicts.set(key, verdict);
    const found = await verdict;
    return "green" in found && found.green;
  };
  const greensOf = async (answers: (index: number) => (Unjudged | undefined)[]) =>
    (await lab.wave(judged, ({ task, index }) => lab.wave(answers(index), (result) => isGreen(task, result)))).filter(
      (own) => own.includes(true),
    ).length;
  const answersOf = (index: number) => samples.flatMap(({ results }) => results[index] ?? []);

  const others = await lab.wave(
    batch.programs.filter((program) => program !== batch.committed),
    async ({ ref, results }) => ({ harness: ref, passed: await greensOf((index) => [results[index]]) }),
  );
  const tasksSeen = await lab.wave(judged, async ({ task, index }) => {
    const [committed = false, incoming = false, own = false] = await lab.wave(
      [batch.committed, batch.incoming, initial],
      ({ results }) => isGreen(task, results[index]),
    );
    return { task: task.id, committed, incoming, seed: own };
  });
  const passedAs = (who: "committed" | "incoming" | "seed") => tasksSeen.filter((each) => each[who]).length;
  const bestOfN = {
    n,
    voted: await greensOf((index) => [votedAmong(answersOf(index))]),
    any: await greensOf(answersOf),
    spend: costOf(samples),
  };
  const faults = (await Promise.all(verdicts.values())).filter((verdict) => "fault" in verdict).length;
  const [missed = null] = others.sort((a, b) => b.passed - a.passed);
  await lab.record({
    kind: "hindsight",
    batch: number,
    judged: judged.length,
    faults,
    committed: passedAs("committed"),
    incoming: passedAs("incoming"),
    seed: passedAs("seed"),
    bestOfN,
    missed,
    tasks: tasksSeen,
  });
}

/** With no labels: of the answers that run, the first with the commonest behaviour. */
function votedAmong(answers: readonly Unjudged[]): Unjudged | undefined {
  const running = answers.filter(({ ending, trace }) => ending === "finished" && trace?.final?.ok !== false);
  const [commonest] = [...grouped(running, behaviourOf).values()].sort((a, b) => b.length - a.length);
  return commonest?.[0] ?? answers[0];
}
