import { excerpt } from "../agents/excerpt.js";
import { dataOf } from "../record/events.js";
import { outcomeOf, runsOf } from "../record/runs.js";
import { type Experiment, experimentsOf } from "./experiments.js";
import { type Place, type Scene, sceneReader } from "./scenes.js";
import { readOr, type Source } from "./source.js";

/** One place, as a page shows it. */
export interface Transcript {
  readonly place: string;
  readonly title: string;
  readonly scenes: readonly Scene[];
}

const MAX_SCENE = 50_000;

/** Every place that opens: the runs, and the exchanges with roles. */
export const transcriptsOf = (source: Source): Map<string, () => Transcript> =>
  new Map(experimentsOf(source).flatMap(transcriptsIn));

function transcriptsIn({ record, prefix }: Experiment): [string, () => Transcript][] {
  const scenesOf = sceneReader(record, (scenes) =>
    readOr(scenes, (title) => [{ kind: "output", attempt: undefined, title, text: "" }]),
  );
  const entry = (at: Place, title: string): [string, () => Transcript] => [
    prefix + at.place,
    () => ({
      place: prefix + at.place,
      title,
      scenes: scenesOf(at)
        .filter((scene, index, all) => scene.text !== "" || scene.title !== all[index - 1]?.title)
        .map((scene) => ({ ...scene, text: excerpt(scene.text, MAX_SCENE) })),
    }),
  ];
  const runs = runsOf(record.events);
  return [
    ...[...runs.values()].map((run) =>
      entry(run, `${run.task && `task ${run.task}: `}${outcomeOf(run)}${run.reason ? ` (${run.reason})` : ""}`),
    ),
    ...dataOf(record.events, "role.answered")
      .filter(({ place }) => !runs.has(place))
      .map(({ place, role }) => entry({ place }, `the ${role}`)),
  ];
}
