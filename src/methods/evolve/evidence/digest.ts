import type { Store } from "../../../../shell/tree.js";
import type { Blobs } from "../../../../spine/blobs.js";
import { excerpt, fenced } from "../../../agents/excerpt.js";
import type { Run } from "../../../lab/results.js";
import { callsMadeIn } from "../../../record/activity/calls.js";
import { episodeOf } from "../../../record/episode.js";
import { describeDropped } from "../../../record/words.js";
import type { Draws } from "../../../stats/draws.js";
import { grouped } from "../../../stats/grouped.js";
import { diffOf } from "../../../tasks/diff.js";
import type { Candidate } from "../candidate.js";
import type { EvolveContract } from "../contract.js";
import { describeEpisode } from "../episodes.js";
import { describeUnmetChecks, failureCategoryOf, feedbackForProposer, symptomOf } from "../failures.js";
import type { Training } from "../training.js";
import { gistOf } from "./failing-calls.js";

/** What the proposer is shown of the champion's train runs. Tasks go by aliases, so it has no id to copy. */
interface Evidence {
  readonly text: string;
  readonly tasks: ReadonlyMap<string, string>;
}

interface EvidenceOptions {
  readonly training: Training;
  readonly contract: EvolveContract;
  /** In characters. */
  readonly size: number;
  readonly store: Blobs;
  readonly draws: Draws;
}

/** Some of the champion's failures by their category and symptom, the largest cluster first. */
export function clustersOf(
  failures: readonly Run[],
  { champion, training, contract }: { champion: Candidate; training: Training; contract: EvolveContract },
  store: Blobs,
) {
  const titleOf = (run: Run) =>
    `${failureCategoryOf(run, champion, training, contract.profile, store)}: ${symptomOf(run)}`;
  return [...grouped(failures, titleOf)].sort(([, a], [, b]) => b.length - a.length);
}

/** The failures in clusters, the largest first. Each cluster gets an example in full before any gets a second. */
export function gatherEvidence(
  champion: Candidate,
  { training, contract, size, store, draws }: EvidenceOptions,
): Evidence {
  const ordered = clustersOf(draws.shuffled(champion.failures), { champion, training, contract }, store);
  const inTurn = ordered
    .flatMap(([, runs]) => runs.map((run, turn) => ({ run, turn })))
    .sort((a, b) => a.turn - b.turn);

  const tasks = new Map<string, string>();
  const shown = new Map<Run, string>();
  let room = size - ordered.reduce((length, [title]) => length + title.length + 30, 0) - 50;
  const show = (alias: string, run: Run, text: string, reserve: number) => {
    if (room - text.length < reserve) return false;
    tasks.set(alias, run.task.id);
    shown.set(run, text);
    room -= text.length + 2;
    return true;
  };
  const exampleSize = Math.min(MAX_EXAMPLE, size / 4);
  for (const [index, { run }] of inTurn.entries()) {
    const alias = `F${index + 1}`;
    const rate = `${run.unmetChecks.length > 0 ? "passed" : "green"} in ${Math.round(champion.rateOn(run.task.id) * champion.on(run.task.id).length)} of ${champion.on(run.task.id).length} runs`;
    const isWhole =
      index < MAX_EXAMPLES &&
      show(alias, run, `#### ${alias}, ${rate}\n${example(run, exampleSize, contract, store)}`, size / 8);
    if (!isWhole && !show(alias, run, `- ${alias}: ${headline(run, store)}`, size / 16)) break;
  }
  const passing = [...champion.runs].flatMap(([task, runs]) => (champion.rateOn(task) === 1 ? runs.slice(-1) : []));
  const atRisk = passing
    .slice(0, MAX_PASSING)
    .filter((run, index) => show(`P${index + 1}`, run, `- P${index + 1}: ${headline(run, store)}`, 0));

  const parts = (runs: readonly Run[]) => runs.flatMap((run) => shown.get(run) ?? []);
  const text = [
    ...ordered.flatMap(([title, runs]) => [
      `### ${title} (${runs.length} ${runs.length === 1 ? "task" : "tasks"})`,
      ...parts(runs),
    ]),
    ...(atRisk.length > 0 ? ["### Tasks that pass now", parts(atRisk).join("\n")] : []),
  ].join("\n\n");
  return { text, tasks };
}

const MAX_EXAMPLES = 8;
const MAX_EXAMPLE = 3000;
const MAX_PASSING = 20;

/**
 * A task's first line. Tasks with a simulated customer all have the same prompt, so their episode's first message is
 * used.
 */
export const headline = (run: Run, store: Store): string =>
  ((run.task.settings.customer && episodeOf(run, store)?.task) || run.task.prompt).split("\n", 1)[0]?.slice(0, 120) ??
  "";

export function example(run: Run, size: number, contract: EvolveContract, store: Blobs): string {
  const { task, changes, last } = run;
  const part = (title: string, text: string, share: number) =>
    text.trim() ? [`${title}:\n${fenced(excerpt(text.trim(), Math.floor(size * share)))}`] : [];
  const unmet = part("The checks that it did not pass", describeUnmetChecks(run, store), 0.2);
  // An environment's final state may hold what the agent never saw.
  const episode = task.settings.environment && episodeOf(run, store);
  if (episode)
    return [
      ...part("The episode", describeEpisode(episode, 0.85 * size), 1),
      ...part("The judge", feedbackForProposer(run), 0.15),
      ...unmet,
    ].join("\n");
  const calls = callsMadeIn(run.events, store, contract).map(
    ({ text, result, hasFailed }) =>
      `${excerpt(text, 200)}\n  ${hasFailed ? "failed" : "gave"}: ${gistOf(result, hasFailed)}`,
  );
  return [
    ...part("The task", task.prompt, calls.length > 0 ? 0.25 : 0.35),
    ...part("Its calls", calls.join("\n"), 0.35),
    ...part("The agent's last words", last ? store.get(last.said).toString() : "", 0.15),
    ...part("Its change", diffOf(task.workspace, changes, store) || "none", 0.25),
    ...part("Edits that were dropped", describeDropped(last?.dropped ?? []), 0.05),
    ...part("The judge", feedbackForProposer(run), 0.2),
    ...unmet,
  ].join("\n");
}
