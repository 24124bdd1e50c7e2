import { withheldIn } from "../../spine/withheld.js";
import { parentFolderOf } from "../experiment/children.js";
import { withMethod } from "../experiment/method.js";
import { isSimulated } from "../record/contract.js";
import { dataOf, type Event, eventsByPlace } from "../record/events.js";
import { Ledger } from "../record/ledger.js";
import { type Spend, sum } from "../record/spend.js";
import { total } from "../stats/sums.js";
import { actionIn } from "./current-action.js";
import type { Standing } from "./document.js";
import type { Experiment } from "./experiments.js";
import { describeCap } from "./limits.js";
import { Progress } from "./progress.js";
import { readOr, type Source } from "./source.js";
import { count, describeCost, describeSpend, typed } from "./text.js";

/** Where an unfinished experiment stands. `experiments` are it and all its cells. */
export function standingOf(
  source: Source,
  experiments: readonly Experiment[],
  { settled, reserved }: Spent,
  next: readonly string[],
): Standing {
  const { state, record, methods } = source;
  const { contract, blobs, events } = record;
  const { method, own } = withMethod(methods, record);
  const ended = new Set(experiments.flatMap((each) => runsEndedIn(each.events))).size;
  // A redacted copy lacks what a plan is made from, and a plan leaves out the stages that are opened later.
  const planned = readOr(
    () => method.plan(own.contract, blobs).maxRuns,
    () => null,
  );
  const maxRuns = planned && planned >= ended ? planned : undefined;
  const status = () =>
    readOr(
      () => new Progress(method, own.contract, null, Ledger.of(events), blobs, events).status,
      () => "",
    );
  const isRunning = state === "running";
  const minutesLeft = maxRuns && ended > 0 && (workedMs(experiments) * (maxRuns - ended)) / ended / 60_000;
  const facts = {
    stage: stageOf(experiments),
    runs: maxRuns
      ? `${ended.toLocaleString("en-US")} of at most ${maxRuns.toLocaleString("en-US")} done`
      : (source.cells.size === 0 && status()) || `${ended.toLocaleString("en-US")} done`,
    "time left":
      isRunning && (minutesLeft ? `about ${Math.max(1, Math.ceil(minutesLeft))} min if all are made` : "not known yet"),
    spent: describeSpend(settled, isSimulated(contract)),
    reserved:
      reserved.calls === 0
        ? isRunning && "nothing"
        : `${describeCost(reserved)} for ${count(reserved.calls, "call")} ${isRunning ? "under way" : "that never ended"}`,
    cap:
      describeCap(contract.limits.maxUsd, contract.limits.maxTokens) +
      (source.cells.size > 0 ? ` for each of ${count(source.cells.size, "cell")}` : ""),
  };
  return {
    state,
    facts: Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value] as const] : [])),
    working: isRunning ? experiments.flatMap(workingIn) : [],
    next: isRunning || withheldIn(record.dir) ? [] : stepsFor(record.dir, next),
  };
}

/** A cell goes on with the experiment that it is part of. */
function stepsFor(dir: string, own: readonly string[]): readonly string[] {
  const parent = parentFolderOf(dir);
  return parent
    ? [`It is a cell. If the whole has stopped, go on with that: spine replay ${typed(parent)} --resume`]
    : own;
}

interface Spent {
  readonly settled: Spend;
  /** By the calls that have not ended. */
  readonly reserved: Spend;
}

export function spendOver(experiments: readonly Experiment[]): Spent {
  const ledgers = experiments.map(({ record }) => Ledger.of(record.events));
  return {
    settled: sum(ledgers.map((ledger) => ledger.settled)),
    reserved: sum(ledgers.map((ledger) => ledger.reserved)),
  };
}

/** Work with no judge has no `run.ended`. */
const runsEndedIn = (events: readonly Event[]): string[] =>
  [...dataOf(events, "run.ended"), ...dataOf(events, "attempt.worked").filter(({ unjudged }) => unjudged)].map(
    ({ place }) => place,
  );

/** The start of the newest place, such as "validation" or a cell's "NAME/search". */
function stageOf(experiments: readonly Experiment[]): string | undefined {
  const [newest] = experiments
    .flatMap(({ prefix, record }) => {
      const event = record.events.findLast(({ data }) => "place" in data);
      return event && "place" in event.data ? { at: event.at, stage: prefix + event.data.place.split("/")[0] } : [];
    })
    .sort((a, b) => b.at.localeCompare(a.at));
  return newest?.stage;
}

/** The time from first to last event, less the time between a stop and its resume. Cells run one after another. */
function workedMs(experiments: readonly Experiment[]): number {
  const withRuns = experiments.filter(({ runs }) => runs.length > 0);
  return total(
    withRuns.flatMap(({ events }) =>
      events.map(({ type, at }, index) =>
        type === "experiment.resumed" || events[index - 1]?.type === "experiment.started"
          ? 0
          : Date.parse(at) - Date.parse(events[index - 1]?.at ?? at),
      ),
    ),
  );
}

function workingIn({ events, record }: Experiment): Standing["working"] {
  const pass = events.slice(events.findLastIndex(({ type }) => type === "experiment.resumed") + 1);
  return [...eventsByPlace(pass)].flatMap(([place, here]) => {
    const doing = doingAt(here);
    return doing ? { place, doing } : [];
  });

  function doingAt(here: readonly Event[]): string | undefined {
    const last = here.at(-1);
    const isRun = here.some(({ type }) => type === "run.started");
    if (last?.type === "call.started") return `the ${last.data.role} waits for the model`;
    if (!last || here.some(({ type }) => type === "run.ended" || type === "run.stopped")) return undefined;
    if (last.type === "attempt.worked") return isRun ? "judging" : undefined;
    if (last.type === "call.ended" && last.data.result !== "answered")
      return isRun ? "waiting for the provider" : undefined;
    const action = last.type === "call.ended" && actionIn(record.blobs.text(last.data.response), "");
    return action || (isRun ? "the agent is working" : undefined);
  }
}
