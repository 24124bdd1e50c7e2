import type { Blobs } from "../../../../spine/blobs.js";
import { fenced } from "../../../agents/excerpt.js";
import type { Run } from "../../../lab/results.js";
import type { Message } from "../../../lab/transcripts.js";
import { describeCall, type Episode, episodeOf } from "../../../record/episode.js";
import { dataOf } from "../../../record/events.js";
import { describeDropped, WORK_ENDINGS } from "../../../record/words.js";
import { describeCost } from "../../../report/text.js";
import { diffOf } from "../../../tasks/diff.js";
import { feedbackOf } from "../../../tasks/task.js";
import { describeUnmetChecks, feedbackForProposer } from "../failures.js";

/**
 * A run's whole transcript, for a proposer. It is built only from what the agent was sent and what it did. The judge's
 * output, an environment's state and the other roles' prompts are never read, as they may hold the gold.
 */

/** Stores a long text that many runs share, such as a CLI's system prompt, and gives its path. */
type Share = (text: string) => string;

const MAX_INLINE_SYSTEM = 4000;

export function transcriptOf(run: Run, blobs: Blobs, share: Share): string {
  const { task, changes, last, transcript } = run;
  // Full feedback may quote a hidden test, and the agent's prompt holds it.
  const mayQuoteHidden = task.hidden.size > 0 && feedbackOf(task) === "full";
  const attempts = dataOf(run.events, "attempt.worked").flatMap((worked) => {
    const { attempt, ending, dropped } = worked;
    const prompt = blobs.text(worked.prompt).trim();
    const shown = ({ role, text }: Message) => {
      const safe =
        mayQuoteHidden && prompt !== task.prompt.trim()
          ? text.replaceAll(prompt, () => `${task.prompt}\n\n${WITHHELD}`)
          : text;
      return isSystem(role) && safe.length > MAX_INLINE_SYSTEM
        ? [`### ${role}\n\nIt is in ${share(safe)}.`]
        : part(role, safe);
    };
    const messages = transcript.filter((message) => message.attempt === attempt);
    const episode = episodeOf({ last: worked }, blobs);
    const opening = messages.slice(0, messages.findIndex(({ role }) => !isSystem(role)) + 1);
    return [
      `## Attempt ${attempt}`,
      ...(episode ? [...opening.flatMap(shown), ...stepsOf(episode)] : messages.flatMap(shown)),
      ...(episode && ending !== "finished" ? part("its last words", blobs.text(worked.said)) : []),
      `The attempt ended: ${WORK_ENDINGS[ending]}.${dropped.length > 0 ? ` These edits were dropped: ${describeDropped(dropped)}.` : ""}`,
    ];
  });
  return `${[
    `# A run that was ${run.outcome}`,
    `It took ${describeCost(run.spend)} in ${run.spend.calls} model calls.`,
    ...attempts,
    "## The result",
    ...(run.outcome === "invalid-harness" ? part("why the harness is invalid", run.reason ?? "") : []),
    ...(task.settings.environment ? [] : part("its change", diffOf(task.workspace, changes, blobs) || "(none)")),
    ...(last
      ? part("what the agent is told of it", last.verdict.green ? "It is green." : feedbackForProposer(run))
      : []),
    ...part("the checks that it did not pass", describeUnmetChecks(run, blobs)),
  ].join("\n\n")}\n`;
}

const isSystem = (role: string): boolean => role === "system" || role === "developer";

const WITHHELD = "(The rest of this prompt is left out, as the judge's feedback in it may quote hidden tests.)";

const part = (title: string, text: string): string[] => (text.trim() ? [`### ${title}\n\n${fenced(text)}`] : []);

/** The tools agent's turns, with what the layers did. A request shows neither the last result nor a repaired call. */
function stepsOf({ steps, interventions, hasCustomer }: Episode): string[] {
  const before = (turn: number) =>
    interventions
      .filter((each) => each.turn === turn && each.layer !== "h2")
      .flatMap(({ layer, action, detail }) => part(`the layer ${layer} ${action}`, detail));
  const turns = steps.flatMap(({ turn, text, asked, call, result, byLayer, blocked }, index) => {
    const isFirst = turn !== steps[index - 1]?.turn;
    const said = [isFirst && text, asked && `[calls] ${describeCall(asked)}`].filter(Boolean).join("\n");
    const isChanged = call && !byLayer && JSON.stringify(call) !== JSON.stringify(asked);
    return [
      ...(isFirst ? before(turn) : []),
      ...(byLayer ? [] : part(`assistant, turn ${turn}`, said || "(nothing)")),
      ...(isChanged ? part("the layer h2 made this call instead", describeCall(call)) : []),
      ...part(blocked ? "the layer h2 blocked it" : call || !hasCustomer ? "tool" : "customer", result),
    ];
  });
  return [...before(0), ...turns, ...before((steps.at(-1)?.turn ?? 0) + 1)];
}
