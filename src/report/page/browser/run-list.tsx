import { useMemo } from "preact/hooks";
import type { RunFilter, RunRow } from "../../document.js";
import type { Experiment } from "./context.js";
import { Panel } from "./panel.js";
import { close, open } from "./route.js";
import { Table } from "./table.js";
import { useLoaded } from "./use-loaded.js";

const TITLES = ["run", "task", "result", "outcome", "attempts", "cost", "last verdict"];

function RunTable({ name, runs }: { name: string; runs: readonly RunRow[] }) {
  const rows = useMemo(
    () =>
      runs.map((run) => [
        { place: run.place },
        run.task,
        { runs: [run] },
        run.outcome,
        String(run.attempts),
        run.cost,
        run.verdict,
      ]),
    [runs],
  );
  return <Table name={name} titles={TITLES} rows={rows} />;
}

export function AllRuns({ runs }: { runs: readonly RunRow[] }) {
  const search = (event: SubmitEvent) => {
    event.preventDefault();
    const text = String(new FormData(event.currentTarget as HTMLFormElement).get("text")).trim();
    if (text) open({ text });
  };
  return (
    <section id="runs">
      <h2>Runs</h2>
      <form class="filters" onSubmit={search}>
        <input type="search" name="text" aria-label="Text in a transcript" placeholder="Text in a transcript" />
        <button type="submit">Search</button>
      </form>
      <RunTable name="the runs" runs={runs} />
    </section>
  );
}

const describe = ({ task, tag, under, text }: RunFilter): string =>
  [task && `task ${task}`, tag, under, text && `"${text}"`].filter(Boolean).join(", ");

/** The runs behind a count, a name or a search. */
export function RunList({ experiment, filter }: { experiment: Experiment; filter: RunFilter }) {
  const { task, tag, under, text = "" } = filter;
  const found = useLoaded(
    text,
    experiment.version,
    async () => new Set(text ? await experiment.transcripts.search(text) : []),
  );
  const runs = useMemo(
    () =>
      experiment.runs.filter(
        (run) =>
          (!task || run.task === task) &&
          (!tag || run.tags.includes(tag)) &&
          (!under || `${run.place}/`.startsWith(`${under}/`)) &&
          (!text || found?.value.has(run.place)),
      ),
    [experiment.runs, task, tag, under, text, found],
  );
  const about = text && !found ? "Searching" : runs.length === 1 ? "1 run" : `${runs.length} runs`;
  return (
    <Panel id="list" title={`Runs: ${describe(filter)}`} about={about} onClose={() => close({})}>
      {runs.length > 0 && <RunTable name="these runs" runs={runs} />}
    </Panel>
  );
}
