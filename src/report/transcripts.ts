import { excerpt } from "../agents/excerpt.js";
import { dataOf } from "../record/events.js";
import { outcomeOf, runsOf } from "../record/runs.js";
import { type Experiment, experimentsOf } from "./experiments.js";
import { readOr, type Source } from "./source.js";
import { type Place, type TranscriptEntry, transcriptReader } from "./transcript-entries.js";

/** One place, as a page shows it. */
export interface Transcript {
  readonly place: string;
  readonly title: string;
  readonly scenes: readonly TranscriptEntry[];
}

const MAX_ENTRY_LENGTH = 50_000;

/** Every place that the page can show a transcript for: the runs, and the questions to roles. */
export const transcriptsOf = (source: Source): Map<string, () => Transcript> =>
  new Map(experimentsOf(source).flatMap(transcriptsIn));

function transcriptsIn({ record, prefix }: Experiment): [string, () => Transcript][] {
  const entriesOf = transcriptReader(record, (scenes) =>
    readOr(scenes, (title) => [{ kind: "output", attempt: undefined, title, text: "" }]),
  );
  const transcriptAt = (at: Place, title: string): [string, () => Transcript] => [
    prefix + at.place,
    () => ({
      place: prefix + at.place,
      title,
      scenes: entriesOf(at)
        .filter((entry, index, all) => entry.text !== "" || entry.title !== all[index - 1]?.title)
        .map((entry) => ({ ...entry, text: excerpt(entry.text, MAX_ENTRY_LENGTH) })),
    }),
  ];
  const runs = runsOf(record.events);
  return [
    ...[...runs.values()].map((run) =>
      transcriptAt(run, `${run.task && `task ${run.task}: `}${outcomeOf(run)}${run.reason ? ` (${run.reason})` : ""}`),
    ),
    ...dataOf(record.events, "role.answered")
      .filter(({ place }) => !runs.has(place))
      .map(({ place, role }) => transcriptAt({ place }, `the ${role}`)),
  ];
}
