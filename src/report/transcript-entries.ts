import { EMPTY } from "../../shell/tree.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import { excerpt } from "../agents/excerpt.js";
import { agentNamed } from "../agents/registry.js";
import { loadHarness } from "../harness/harness.js";
import { messagesOf, newMessages, replyText } from "../models/messages.js";
import { loadChanges } from "../record/changes.js";
import { describeMark } from "../record/checks.js";
import type { Contract } from "../record/contract.js";
import { episodeOf, type Intervention } from "../record/episode.js";
import { dataOf, type Event, type Events, eventsByPlace } from "../record/events.js";
import { invocationsAt } from "../record/invocation-trees.js";
import { SCRIPT_TOOL } from "../record/invocations.js";
import { lastReadingOf } from "../record/last-reading.js";
import type { ExperimentRecord } from "../record/record.js";
import { type Calls, callsIn, earlierCallOf, restoreRequest } from "../record/requests.js";
import { taskFinder } from "../record/runs.js";
import { contractAt } from "../record/sides.js";
import { describeTrace, Trace } from "../record/trace.js";
import { describeDropped, describeSuspicion, describeVerdict, listed, WORK_ENDINGS } from "../record/words.js";
import { grouped } from "../stats/grouped.js";
import { diffOf } from "../tasks/diff.js";
import { loadTask } from "../tasks/task.js";
import { withoutRepeatedLines } from "./repeated-lines.js";
import { checkLabel } from "./sections/checks.js";
import { stateDiff } from "./state-diff.js";
import { describeCost } from "./text.js";
import type { TranscriptEntry } from "./transcript.js";
import { drawTree } from "./tree.js";

export interface Place {
  readonly place: string;
  readonly task?: string;
}

/**
 * Returns a function that lists what happened at a place: prompts, replies, tool results, diffs and verdicts. `read`
 * wraps each access to blobs, so the caller decides how a missing blob is handled.
 */
export function transcriptReader(
  { blobs, contract, events }: ExperimentRecord,
  read: (entries: () => TranscriptEntry[]) => TranscriptEntry[] = (entries) => entries(),
): (at: Place) => TranscriptEntry[] {
  const calls = callsIn(events);
  const taskOf = taskFinder(contract);
  const byPlace = eventsByPlace(events);
  return ({ place, task = "" }) => {
    const here = byPlace.get(place) ?? [];
    const context = {
      blobs,
      contract,
      calls,
      task: taskOf({ task, content: dataOf(here, "run.started")[0]?.content }),
      detailOf: detailReader(here, blobs),
    };
    const trees = [...grouped(invocationsAt(here, place), ({ attempt }) => attempt)].flatMap(([attempt, own]) =>
      read(() => [entry("tree", attempt, "the tree of invocations", drawTree(own, blobs))]),
    );
    return [...trees, ...here.flatMap((event) => read(() => entriesOf(event, context)))];
  };
}

/** What an attempt changed in its task's workspace. */
export function diffIn(
  { changes, unjudged }: Events["attempt.worked"],
  task: DocRef | undefined,
  blobs: Blobs,
): string {
  const stored = unjudged ?? task;
  const content = stored && loadTask(stored, blobs);
  const edits = loadChanges(changes, blobs);
  const diff = content?.settings.environment ? stateDiff : diffOf;
  return diff(content?.workspace ?? EMPTY, edits, blobs) || "(no change)";
}

/** A program that ends by itself has "finished" whatever its exit status, which ends what it printed. */
export function describeEnding({ ending, said }: Events["attempt.worked"], blobs: Blobs): string {
  const status = ending === "finished" && /^\[exit code (\d+)\]$/.exec(blobs.text(said).split("\n").at(-1) ?? "")?.[1];
  return status ? `the agent exited with status ${status}` : WORK_ENDINGS[ending];
}

interface EntryContext extends Pick<ExperimentRecord, "blobs" | "contract"> {
  readonly calls: Calls;
  readonly task: DocRef | undefined;
  detailOf(intervention: Events["layer.acted"]): string | undefined;
}

const MAX_OUTPUT_SHOWN = 20_000;

const entry = (
  kind: TranscriptEntry["kind"],
  attempt: number | undefined,
  title: string,
  text = "",
): TranscriptEntry => ({
  kind,
  attempt,
  title,
  text,
});

const isCommand = ({ agent }: Contract): boolean => (agentNamed(agent?.name)?.runsAs ?? "program") === "program";

function entriesOf({ type, data }: Event, context: EntryContext): TranscriptEntry[] {
  const { blobs, calls, detailOf } = context;
  const knobs = (ref: DocRef) => JSON.stringify(loadHarness(ref, blobs).knobs);
  switch (type) {
    case "run.started":
      return data.harness
        ? [entry("harness", undefined, `harness ${data.harness.doc.slice(0, 12)}`, knobs(data.harness))]
        : [];
    case "harness.revised":
      return [
        entry(
          "harness",
          data.attempt,
          data.refused ? "revision refused" : "harness revised",
          data.refused ?? knobs(data.harness),
        ),
      ];
    case "call.started":
      return promptEntries(data, context);
    case "call.ended": {
      const { role = "model", attempt } = calls.get(data.call) ?? {};
      const title = `from the ${role}${data.result === "answered" ? "" : ` (${data.result})`}`;
      const text = data.problem ?? replyText(blobs.text(data.response));
      return [{ ...entry("reply", attempt, title, text), cost: describeCost(data.spend) }];
    }
    case "check.marked": {
      const title = `the check ${checkLabel(context.contract, data.name)}: ${describeMark(data)}`;
      return [entry("output", undefined, title, data.output && excerpt(blobs.text(data.output), MAX_OUTPUT_SHOWN))];
    }
    case "monitor.ruled":
      return [
        entry(
          "monitor",
          data.attempt,
          data.blocked ? "the monitor blocks it" : "the monitor lets it through",
          data.reason,
        ),
      ];
    case "layer.acted":
      return [entry("layer", data.attempt, `${data.layer} ${data.action}`, detailOf(data))];
    case "tool.used":
      if (data.by && data.tool === SCRIPT_TOOL)
        return [
          entry("tool", data.attempt, `the script of ${data.by}`, blobs.text(data.input)),
          entry("output", data.attempt, "its feedback", JSON.parse(blobs.text(data.output)).feedback),
        ];
      return [
        entry(
          "tool",
          data.attempt,
          `result of ${data.tool} ${excerpt(blobs.text(data.input), 200).replaceAll("\n", " ")}`,
          blobs.text(data.output),
        ),
      ];
    case "attempt.worked":
      return workEntries(data, context);
    case "attempt.judged": {
      const { output, excused } = lastReadingOf(data.judgement, blobs) ?? {};
      const settings = () => context.task && loadTask(context.task, blobs).settings;
      const exclude = excused && settings()?.exclude;
      const excusedNote = exclude ? `; the task excuses the failure of ${listed(exclude, 3)}` : "";
      const title = `${data.verdict.green ? "green" : "red"}: ${describeVerdict(data.verdict, true)}`;
      const suspicions = data.verdict.green ? (data.verdict.suspicions ?? []) : [];
      const suspected = suspicions.length > 0 ? `; suspected: ${listed(suspicions.map(describeSuspicion))}` : "";
      const text = output ? excerpt(blobs.text(output), MAX_OUTPUT_SHOWN) : "";
      // A built-in environment's rule prints the state, which the diff has shown.
      const isState = text.startsWith("{") && typeof settings()?.environment === "string";
      return [entry("verdict", data.attempt, title + excusedNote + suspected, isState ? "" : text)];
    }
    default:
      return [];
  }
}

function promptEntries(
  { request, attempt, place, role: asked }: Events["call.started"],
  { blobs, contract, calls }: EntryContext,
): TranscriptEntry[] {
  const before = calls.get(earlierCallOf(request) ?? -1);
  // Replies and a built-in agent's tool results are shown when they happen, and not again when they are resent.
  const showsOnce = before && agentNamed(contractAt(contract, place).agent?.name)?.keepsOneConversation;
  if (showsOnce && !("edits" in request)) return [];
  const seen = before ? messagesOf(restoreRequest(before.request, calls, blobs)) : [];
  const sent = messagesOf(restoreRequest(request, calls, blobs));
  // Edits may also be of another conversation's request, which begins with another message.
  if (showsOnce && sent[0]?.text === seen[0]?.text) return [];
  const shorten = "edits" in request ? withoutRepeatedLines(seen, sent) : (text: string) => text;
  return newMessages(request, sent, seen).map(({ role, text }) =>
    entry("prompt", attempt, `to the ${asked} (${role})`, shorten(text)),
  );
}

function workEntries(worked: Events["attempt.worked"], { blobs, contract, task }: EntryContext): TranscriptEntry[] {
  const { attempt, ending, dropped, prompt, said, trace, unjudged } = worked;
  const entries: TranscriptEntry[] = [];
  if (worked.outside)
    entries.push(entry("prompt", attempt, `to the ${worked.outside}, which worked outside`, blobs.text(prompt)));
  else if (isCommand(contractAt(contract, worked.place)))
    entries.push(
      entry("prompt", attempt, "to the agent", blobs.text(prompt)),
      entry("output", attempt, "the agent printed", blobs.text(said)),
    );
  else if (ending === "environment-ended")
    entries.push(entry("output", attempt, "the environment printed", blobs.text(said)));
  // A reply that runs share is recorded at a place of its own.
  if (trace && unjudged)
    entries.push(
      entry("trace", attempt, "what the program did", describeTrace(Trace.parse(JSON.parse(blobs.text(trace))))),
    );
  const title = `${describeEnding(worked, blobs)}${dropped.length > 0 ? `; dropped ${describeDropped(dropped)}` : ""}`;
  return [...entries, entry("diff", attempt, title, diffIn(worked, task, blobs))];
}

/**
 * Finds an intervention's detail in its attempt's episode. The events are matched from the end, as earlier ones may
 * belong to a planning pass or to an interrupted start.
 */
function detailReader(here: readonly Event[], blobs: Blobs): EntryContext["detailOf"] {
  const byAttempt = grouped(dataOf(here, "layer.acted"), ({ attempt }) => attempt);
  let details: Map<Events["layer.acted"], Intervention | undefined> | undefined;
  return (intervention) => {
    details ??= new Map(
      dataOf(here, "attempt.worked").flatMap((worked) => {
        const { interventions = [] } = episodeOf({ last: { episode: worked.episode } }, blobs) ?? {};
        const inAttempt = byAttempt.get(worked.attempt) ?? [];
        return inAttempt.map(
          (each, index) => [each, interventions[index - inAttempt.length + interventions.length]] as const,
        );
      }),
    );
    return details.get(intervention)?.detail;
  };
}
