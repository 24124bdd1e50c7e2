import type { Store } from "../../../shell/tree.js";
import { excerpt } from "../../agents/excerpt.js";
import type { Run } from "../../lab/results.js";
import { describeCall, type Episode, episodeOf } from "../../record/episode.js";
import { WORK_ENDINGS } from "../../record/words.js";

/** A run's last episode, for a proposer. It holds what the agent saw, and nothing of the judge's. */

const brief = (text: string, length: number): string =>
  JSON.stringify(text.slice(0, length).replace(/[\ud800-\udbff]$/, ""));

/** On one line: what was asked, how it ended, and the first thing that went wrong. */
export function summaryOf(run: Run, store: Store): string {
  const { task = run.task.prompt, steps = [] } = episodeOf(run, store) ?? {};
  const errors = steps.filter(({ error }) => error);
  const last = steps.at(-1);
  const repeats = steps.filter(
    ({ call }, index) => call && JSON.stringify(call) === JSON.stringify(steps[index - 1]?.call),
  );
  return [
    brief(task, 100),
    `${run.last ? WORK_ENDINGS[run.last.ending] : run.outcome}${last ? ` at turn ${last.turn}` : ""}`,
    errors[0] && `${errors.length} errors, first ${errors[0].call?.name ?? ""} ${brief(errors[0].result, 120)}`,
    repeats.length > 0 && `${repeats.length} repeated calls`,
    last && !last.call && `it said ${brief(last.text, 100)}`,
    run.reason && brief(run.reason, 160),
  ]
    .filter(Boolean)
    .join("; ");
}

/** Turn by turn, in about `size` characters. */
export function describeEpisode({ task, steps, interventions }: Episode, size: number): string {
  const share = Math.max(200, Math.floor(size / (2 * steps.length + 2)));
  const actedAt = (turn: number) =>
    interventions
      .filter((each) => each.turn === turn)
      .map(({ layer, action, detail }) => `(${layer} ${action}: ${excerpt(detail, 200)})`);
  const lines = steps.flatMap(({ turn, text, call, result }, index) => [
    ...(turn === steps[index - 1]?.turn
      ? []
      : [...actedAt(turn), ...(text ? [`${turn}. says: ${excerpt(text, share)}`] : [])]),
    ...(call ? [`${turn}. calls ${excerpt(describeCall(call), share)}`] : []),
    ...(result ? [`   gets: ${excerpt(result, share)}`] : []),
  ]);
  return excerpt([`task: ${excerpt(task, 2 * share)}`, ...actedAt(0), ...lines].join("\n"), size);
}
