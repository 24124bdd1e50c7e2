import { useMemo, useRef } from "preact/hooks";
import type { PageData, PageSection } from "../model.js";
import { BlockView, Facts } from "./blocks.js";
import { ExperimentContext } from "./context.js";
import { withKeys } from "./keys.js";
import { filterIn, useRoute } from "./route.js";
import { RunPanel } from "./run.js";
import { AllRuns, RunList } from "./run-list.js";
import { STATE_TITLES, StandingView } from "./standing.js";
import type { Transcripts } from "./transcripts.js";

const idOf = ({ title }: Pick<PageSection, "title">): string => title.toLowerCase().replaceAll(/\W+/g, "-");

export function ReportPage({ data, transcripts }: { data: PageData; transcripts: Transcripts }) {
  const route = useRoute();
  const order = useRef<readonly string[]>([]);
  const experiment = useMemo(
    () => ({
      version: data,
      runs: data.runs,
      transcripts,
      order,
      places: new Set(data.places),
      tasks: new Set(data.runs.map(({ task }) => task)),
      filter: undefined,
    }),
    [data, transcripts],
  );
  const filter = filterIn(route);
  const above = { ...experiment, filter };
  // The same element is not rendered again, so opening a run costs nothing in a long report.
  const report = useMemo(() => <Report data={data} />, [data]);
  return (
    <>
      <ExperimentContext.Provider value={experiment}>{report}</ExperimentContext.Provider>
      <ExperimentContext.Provider value={above}>
        {filter && <RunList experiment={above} filter={filter} />}
        {route.run && <RunPanel experiment={above} place={route.run} beside={route.beside} />}
      </ExperimentContext.Provider>
    </>
  );
}

function Report({ data }: { data: PageData }) {
  const { title, alerts, answer, warnings, head, sections, runs, standing } = data;
  return (
    <main>
      {/* The first alert of an unfinished experiment says that it is, and is no cause for alarm while it runs. */}
      {alerts.slice(Number(standing?.state === "running")).map((alert) => (
        <p key={alert} class="alert" role="alert">
          {alert}
        </p>
      ))}
      <header key="answer">
        <p class="kicker">{title}</p>
        <h1>{standing ? STATE_TITLES[standing.state] : answer.found}</h1>
        {standing && <StandingView standing={standing} />}
        <Facts
          rows={[
            standing ? ["So far", answer.found] : ["Cost", answer.cost],
            ["How sure", answer.sure],
            ["Not shown", answer.unshown],
            ["Head", head],
          ]}
        />
      </header>
      {withKeys(warnings, (warning) => warning.replaceAll(/\d/g, "")).map(([key, warning]) => (
        <p key={key} class="warning">
          {warning}
        </p>
      ))}
      <nav key="sections" aria-label="Sections">
        {withKeys([...sections, ...(runs.length > 0 ? [{ title: "Runs" }] : [])], idOf).map(([key, section]) => (
          <a key={key} href={`#${idOf(section)}`}>
            {section.title}
          </a>
        ))}
      </nav>
      {withKeys(sections, idOf).map(([key, section]) => (
        <section key={key} id={idOf(section)}>
          <h2>{section.title}</h2>
          {section.note && <p class="note">{section.note}</p>}
          {withKeys(section.blocks, ({ kind }) => kind).map(([own, block]) => (
            <BlockView key={own} block={block} name={section.title} />
          ))}
        </section>
      ))}
      {runs.length > 0 && <AllRuns key="runs" runs={runs} />}
    </main>
  );
}
