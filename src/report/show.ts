import { Judgement } from "../../shell/judge.js";
import type { DocRef } from "../../spine/blobs.js";
import { CUSTOM_AGENT, isBuiltIn } from "../agents/agents.js";
import { excerpt } from "../agents/excerpt.js";
import { loadHarness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { loadChanges } from "../record/changes.js";
import { episodeOf, type Intervention } from "../record/episode.js";
import { dataOf, type Event, type Events } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import { restoreRequest } from "../record/requests.js";
import { type RunState, runsOf } from "../record/runs.js";
import { describeTrace, Trace } from "../record/trace.js";
import { invocationsAt } from "../record/trees.js";
import { describeDropped, describeVerdict, listed, WORK_ENDINGS } from "../record/words.js";
import { grouped } from "../stats/grouped.js";
import { diffOf } from "../tasks/diff.js";
import { loadTask } from "../tasks/task.js";
import { messagesOf, replyText } from "./exchange.js";
import { drawTree } from "./tree.js";

/** One thing that happened in a run. */
export interface Scene {
  readonly kind:
    | "harness"
    | "prompt"
    | "reply"
    | "tool"
    | "layer"
    | "tree"
    | "monitor"
    | "trace"
    | "output"
    | "diff"
    | "verdict";
  readonly attempt: number | undefined;
  readonly title: string;
  readonly text: string;
}

/** The runs whose place or task is `name`, or all of them. */
export function selectRuns(record: ExperimentRecord, name: string | undefined): RunState[] {
  const runs = [...runsOf(record.events).values()];
  if (name === undefined) return runs;
  const exact = runs.filter(({ place }) => place === name);
  const found =
    exact.length > 0 ? exact : runs.filter(({ place, task }) => task === name || `/${place}/`.includes(`/${name}/`));
  if (found.length === 0 && !isAskedAt(record, name))
    throw new InputError(`--run: there is no run "${name}". The runs are: ${listed(runs.map(({ place }) => place))}.`);
  return found;
}

/** Whether a role, such as the proposer, was asked something at exactly this place. */
export const isAskedAt = (record: ExperimentRecord, place: string): boolean =>
  dataOf(record.events, "role.answered").some((answer) => answer.place === place);

/** What happened at one place, from start to end: prompts, replies, tool results, diffs and verdicts. */
export const scenesOf = (record: ExperimentRecord, run: Place): Scene[] => sceneReader(record)(run);

export interface Place {
  readonly place: string;
  readonly task?: string;
}

/** For many places of one record. `read` stands around each reading of blobs, and so decides what a missing one does. */
export function sceneReader(
  { blobs, contract, events }: ExperimentRecord,
  read: (scenes: () => Scene[]) => Scene[] = (scenes) => scenes(),
): (run: Place) => Scene[] {
  const calls = new Map(dataOf(events, "call.started").map((call) => [call.call, call]));
  const tasks = new Map(contract.tasks.map(({ id, task }) => [id, task]));
  const byPlace = grouped(events, ({ data }) => ("place" in data ? data.place : undefined));
  return ({ place, task = "" }) =>
    scenesAt(place, byPlace.get(place) ?? [], {
      blobs,
      contract,
      calls,
      read,
      task: contract.method === "run" ? contract.tasks[0]?.task : tasks.get(task),
    });
}

interface Surroundings extends Pick<ExperimentRecord, "blobs" | "contract"> {
  readonly calls: Map<number, Events["call.started"]>;
  readonly task: DocRef | undefined;
  read(scenes: () => Scene[]): Scene[];
}

function scenesAt(
  place: string,
  here: readonly Event[],
  { blobs, contract, calls, task, read }: Surroundings,
): Scene[] {
  const workspaceOf = (own = task) => (own ? loadTask(own, blobs).workspace : new Map());
  const knobs = (ref: DocRef) => JSON.stringify(loadHarness(ref, blobs).knobs);
  const isCommand = !isBuiltIn(contract.agent?.name) && contract.agent?.name !== CUSTOM_AGENT;
  const scene = (kind: Scene["kind"], attempt: number | undefined, title: string, text = ""): Scene => ({
    kind,
    attempt,
    title,
    text,
  });

  // An attempt's last interventions are those of its episode. Any before them are of a plan, or of a start that was cut short.
  const actsIn = grouped(dataOf(here, "layer.acted"), ({ attempt }) => attempt);
  let details: Map<Events["layer.acted"], Intervention | undefined> | undefined;
  const detailOf = (act: Events["layer.acted"]) => {
    details ??= new Map(
      dataOf(here, "attempt.worked").flatMap((worked) => {
        const { interventions = [] } = episodeOf({ last: { episode: worked.episode } }, blobs) ?? {};
        const acts = actsIn.get(worked.attempt) ?? [];
        return acts.map((each, index) => [each, interventions[index - acts.length + interventions.length]] as const);
      }),
    );
    return details.get(act)?.detail;
  };

  const scenesFor = ({ type, data }: Event): Scene[] => {
    switch (type) {
      case "run.started":
        return data.harness
          ? [scene("harness", undefined, `harness ${data.harness.doc.slice(0, 12)}`, knobs(data.harness))]
          : [];
      case "harness.revised":
        return [
          scene(
            "harness",
            data.attempt,
            data.refused ? "revision refused" : "harness revised",
            data.refused ?? knobs(data.harness),
          ),
        ];
      case "call.started": {
        const messages = messagesOf(restoreRequest(data.request, calls, blobs));
        const before = data.request.after && calls.get(data.request.after.call);
        const seen = before ? messagesOf(restoreRequest(before.request, calls, blobs)) : [];
        // Replies and a built-in agent's tool results are shown when they happen, and not again when they are resent.
        const isOwnLoop = !isCommand && contract.agent?.name !== "script" && contract.agent?.name !== "program";
        const fresh = messages.filter(
          ({ role, text }, index) => text !== seen[index]?.text && role !== "assistant" && !(isOwnLoop && before),
        );
        return fresh.map(({ role, text }) => scene("prompt", data.attempt, `to the ${data.role} (${role})`, text));
      }
      case "call.ended": {
        const { role = "model", attempt } = calls.get(data.call) ?? {};
        return [
          scene(
            "reply",
            attempt,
            `from the ${role}${data.result === "answered" ? "" : ` (${data.result})`}`,
            data.problem ?? replyText(blobs.text(data.response)),
          ),
        ];
      }
      case "monitor.ruled":
        return [
          scene(
            "monitor",
            data.attempt,
            data.blocked ? "the monitor blocks it" : "the monitor lets it through",
            data.reason,
          ),
        ];
      case "layer.acted":
        return [scene("layer", data.attempt, `${data.layer} ${data.action}`, detailOf(data))];
      case "tool.used":
        if (data.by && data.tool === "script")
          return [
            scene("tool", data.attempt, `the script of ${data.by}`, blobs.text(data.input)),
            scene("output", data.attempt, `its feedback`, JSON.parse(blobs.text(data.output)).feedback),
          ];
        return [
          scene(
            "tool",
            data.attempt,
            `result of ${data.tool} ${excerpt(blobs.text(data.input), 200).replaceAll("\n", " ")}`,
            blobs.text(data.output),
          ),
        ];
      case "attempt.worked": {
        const { attempt, ending, dropped } = data;
        const said = isCommand
          ? [
              scene("prompt", attempt, "to the agent", blobs.text(data.prompt)),
              scene("output", attempt, "the agent printed", blobs.text(data.said)),
            ]
          : ending === "environment-ended"
            ? [scene("output", attempt, "the environment printed", blobs.text(data.said))]
            : [];
        const title = `${WORK_ENDINGS[ending]}${dropped.length > 0 ? `; dropped ${describeDropped(dropped)}` : ""}`;
        // A reply that runs share is recorded at a place of its own.
        const trace =
          data.trace && data.unjudged
            ? [
                scene(
                  "trace",
                  attempt,
                  "what the program did",
                  describeTrace(Trace.parse(JSON.parse(blobs.text(data.trace)))),
                ),
              ]
            : [];
        return [
          ...said,
          ...trace,
          scene(
            "diff",
            attempt,
            title,
            diffOf(workspaceOf(data.unjudged), loadChanges(data.changes, blobs), blobs) || "(no change)",
          ),
        ];
      }
      case "attempt.judged": {
        const output = blobs.getDoc(data.judgement, Judgement).readings.at(-1)?.output;
        const title = `${data.verdict.green ? "green" : "red"}: ${describeVerdict(data.verdict, true)}`;
        return [scene("verdict", data.attempt, title, output && excerpt(blobs.text(output), MAX_OUTPUT_SHOWN))];
      }
      default:
        return [];
    }
  };
  const trees = [...grouped(invocationsAt(here, place), ({ attempt }) => attempt)].flatMap(([attempt, own]) =>
    read(() => [scene("tree", attempt, "the tree of invocations", drawTree(own, blobs))]),
  );
  return [...trees, ...here.flatMap((event) => read(() => scenesFor(event)))];
}

const MAX_OUTPUT_SHOWN = 20_000;
