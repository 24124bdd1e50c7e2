import { useEffect } from "preact/hooks";
import type { RunRow } from "../../document.js";
import type { Experiment } from "./context.js";
import { Conversation, firstDifference } from "./conversation.js";
import { Panel } from "./panel.js";
import { close, replace } from "./route.js";
import { useLoaded } from "./use-loaded.js";

/** The most runs of one task that are offered for comparing. */
const MAX_OFFERED = 200;

const describe = ({ task, outcome, tags: [harness], cost }: RunRow): string =>
  [task && `task ${task}`, harness, outcome, cost].filter(Boolean).join(" · ");

export function RunPanel({
  experiment,
  place,
  beside,
}: {
  experiment: Experiment;
  place: string;
  beside: string | undefined;
}) {
  const { runs, places, transcripts, version, filter, order } = experiment;
  const shown = beside ? [place, beside] : [place];
  const loaded = useLoaded(shown.join("\n"), version, () =>
    Promise.all(shown.map((each) => transcripts.read(each))),
  )?.value;
  const rowOf = (own: string) => runs.find((each) => each.place === own);
  const run = rowOf(place);
  const others = runs.filter((each) => each.task !== "" && each.task === run?.task && each !== run);

  const sequence = order.current.includes(place) ? order.current : runs.map((each) => each.place);
  const neighbour = (by: number) => (sequence.includes(place) ? sequence[sequence.indexOf(place) + by] : undefined);
  const step = (by: number) => {
    const next = neighbour(by);
    if (next !== undefined) replace({ ...filter, run: next });
  };
  useEffect(() => {
    const onKey = ({ key, altKey, shiftKey, target }: KeyboardEvent) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (by && !altKey && !shiftKey && !(target instanceof HTMLSelectElement)) step(by);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const [first, second] = loaded ?? [];
  const difference = first && second && firstDifference(first.scenes, second.scenes);
  const controls = (
    <>
      {others.length > 0 && (
        <select
          aria-label="Show another run beside it"
          value={beside ?? ""}
          onChange={(event) => replace({ ...filter, run: place, beside: event.currentTarget.value })}
        >
          <option value="">{beside ? "Alone" : "Compare with"}</option>
          {others.slice(0, MAX_OFFERED).map((other) => (
            <option
              key={other.place}
              value={other.place}
            >{`${other.tags[0]}, ${other.outcome} (${other.place})`}</option>
          ))}
        </select>
      )}
      {[-1, 1].map((by) => (
        <button type="button" aria-disabled={neighbour(by) === undefined} onClick={() => step(by)}>
          {by < 0 ? "Previous" : "Next"}
        </button>
      ))}
    </>
  );
  return (
    <Panel
      id="run"
      title={place}
      about={run ? describe(run) : ""}
      isWide={Boolean(beside)}
      controls={controls}
      onClose={() => close(filter ?? {})}
    >
      {first && second && !difference && <p>These two runs read the same.</p>}
      <div class="sides">
        {loaded?.map((transcript, index) => {
          const own = shown[index] ?? "";
          const row = rowOf(own);
          return (
            <div key={own} class="scenes">
              {beside && <h3>{row ? `${own} · ${describe(row)}` : own}</h3>}
              {transcript ? (
                <Conversation scenes={transcript.scenes} difference={difference} sought={filter?.text} />
              ) : (
                <p role="alert">
                  {places.has(own)
                    ? 'This page does not hold this run. "spine show --run" does.'
                    : "This experiment has no such run. The link may be broken, or be for another experiment."}
                </p>
              )}
            </div>
          );
        })}
      </div>
    </Panel>
  );
}
