import { excerpt } from "../agents/excerpt.js";
import { dataOf } from "../record/events.js";
import { runsOf } from "../record/runs.js";
import { type Experiment, experimentsOf } from "./experiments.js";
import { readOr, type Source } from "./source.js";
import type { Transcript } from "./transcript.js";
import { type Place, transcriptReader } from "./transcript-entries.js";

const MAX_ENTRY_LENGTH = 50_000;

/** Every place that the page can show a transcript for: the runs, and the questions to roles. */
export const transcriptsOf = (source: Source): Map<string, () => Transcript> =>
  new Map(experimentsOf(source).flatMap(transcriptsIn));

function transcriptsIn({ record, prefix }: Experiment): [string, () => Transcript][] {
  const entriesOf = transcriptReader(record, (read) =>
    readOr(read, (title) => [{ kind: "output", attempt: undefined, title, text: "" }]),
  );
  const transcriptAt = (at: Place): [string, () => Transcript] => [
    prefix + at.place,
    () => ({
      place: prefix + at.place,
      scenes: entriesOf(at)
        .filter((entry, index, all) => entry.text !== "" || entry.title !== all[index - 1]?.title)
        .map((entry) => ({ ...entry, text: excerpt(entry.text, MAX_ENTRY_LENGTH) })),
    }),
  ];
  const runs = runsOf(record.events);
  return [
    ...[...runs.values()].map(transcriptAt),
    // A role, or work that has no judge and has not ended, has calls and no run.
    ...[
      ...new Set(
        [...dataOf(record.events, "role.answered"), ...dataOf(record.events, "call.started")].map(({ place }) => place),
      ),
    ]
      .filter((place) => !runs.has(place))
      .map((place) => transcriptAt({ place })),
  ];
}
