import type { Event } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";
import { type RunState, runsOf } from "../record/runs.js";
import type { Source } from "./source.js";

/** One of the experiments that a report covers. The places in `events` and `runs` start with `prefix`. */
export interface Experiment {
  readonly record: ExperimentRecord;
  /** Empty for the experiment itself, and `NAME/` for a child, as different children use the same places. */
  readonly prefix: string;
  readonly events: readonly Event[];
  readonly runs: readonly RunState[];
}

/** The experiment itself, and then its children. */
export const experimentsOf = ({ record, children }: Source): Experiment[] =>
  [under("", record), ...[...children].map(asChild)].filter(hasEvents);

/** The cells whose runs are not in this report, but only in their own. */
export const unshownCellsOf = ({ cells, children }: Source): Experiment[] =>
  [...cells]
    .filter(([name]) => !children.has(name))
    .map(asChild)
    .filter(hasEvents);

const asChild = ([name, child]: [string, ExperimentRecord]): Experiment => under(`${name}/`, child);

const hasEvents = ({ events }: Experiment): boolean => events.length > 0;

function under(prefix: string, record: ExperimentRecord): Experiment {
  const events = record.events.map((event) =>
    prefix && "place" in event.data
      ? ({ ...event, data: { ...event.data, place: prefix + event.data.place } } as Event)
      : event,
  );
  return { record, prefix, events, runs: [...runsOf(events).values()] };
}
