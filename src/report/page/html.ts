import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { chunk } from "simple-statistics";
import { isEvidence } from "../../record/outcome.js";
import { ANSWER_PARTS, type Block, type Cell, type Chart, type Mark, type Report, type Section } from "../document.js";
import { inert } from "../inert.js";
import { chartRows } from "../render-text.js";
import type { Transcript } from "../transcripts.js";
import { drawChart } from "./chart.js";

/** Where a page finds its transcripts: in itself, or at the server that lists these experiments. */
type TranscriptSource =
  | { readonly transcripts: ReadonlyMap<string, () => Transcript> }
  | {
      readonly places: readonly string[];
      readonly experiments: readonly { name: string; href: string; isThis: boolean }[];
    };

/** Transcripts are packed this many at a time, and a pack is unpacked when one of them is opened. */
const PACK = 50;
const MAX_PACKED_BYTES = 64 * 1024 * 1024;
const ROWS_SHOWN = 20;

const text = (plain: string): string => inert(plain).replaceAll(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
const each = <T>(items: readonly T[], draw: (item: T, index: number) => string): string => items.map(draw).join("");
const idOf = ({ title }: Section): string => title.toLowerCase().replaceAll(/\W+/g, "-");

export function asHtml(report: Report, source: TranscriptSource): string {
  const [script, style] = ["page.js", "page.css"].map((file) => readFileSync(new URL(file, import.meta.url), "utf8"));
  const isLive = "experiments" in source;
  const places = isLive ? source.places : [...source.transcripts.keys()];
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash("sha256", script ?? "", "base64")}'; base-uri 'none'${isLive ? "; connect-src 'self'" : ""}`;
  const { title, alerts, answer, warnings, head, sections } = report;
  const opens = new Set(places);
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${text(title)}</title><style>${style}</style></head>
<body${isLive ? " data-live" : ""}><main data-places="${text(JSON.stringify(places))}" data-pack="${PACK}" data-rows="${ROWS_SHOWN}">
${each(alerts, (alert) => `<p class="alert" role="alert">${text(alert)}</p>`)}
<header><p class="kicker">${text(title)}</p><h1>${text(answer.found)}</h1>
<dl>${each(ANSWER_PARTS, ([part, name]) => `<dt>${name}</dt><dd>${text(answer[part])}</dd>`)}<dt>Head</dt><dd><code>${head}</code></dd></dl></header>
${each(warnings, (warning) => `<p class="warning">${text(warning)}</p>`)}
<nav aria-label="Sections">${each(sections, (section) => `<a href="#${idOf(section)}">${text(section.title)}</a>`)}</nav>
${isLive ? `<details class="experiments"><summary>Experiments in this folder</summary>${each(source.experiments, ({ name, href, isThis }) => `<a href="${text(href)}"${isThis ? ' aria-current="page"' : ""}>${text(name)}</a>`)}</details>` : ""}
${each(sections, (section) => `<section id="${idOf(section)}"><h2>${text(section.title)}</h2>${section.note ? `<p class="note">${text(section.note)}</p>` : ""}${each(section.blocks, (block) => drawBlock(block, opens))}</section>\n`)}
</main><button id="theme" type="button">Light or dark</button><p id="status" role="status"></p>
<dialog aria-labelledby="place"><header><div><h2 id="place"></h2><p id="about"></p></div><button id="previous" type="button">Previous</button><button id="next" type="button">Next</button><button id="close" type="button" autofocus>Close</button></header><div id="scenes" tabindex="0"></div></dialog>
${isLive ? "" : packs([...source.transcripts.values()])}<script>${script}</script></body></html>\n`;
}

function packs(transcripts: readonly (() => Transcript)[]): string {
  let packed = "";
  for (const [number, pack] of chunk(transcripts, PACK).entries()) {
    if (packed.length >= MAX_PACKED_BYTES) break;
    const bytes = gzipSync(shown(pack.map((read) => read())));
    packed += `<script type="application/gzip" id="pack-${number}">${bytes.toString("base64")}</script>\n`;
  }
  return packed;
}

/** As JSON, with the characters that reorder or hide text made visible. */
export const shown = (transcripts: readonly Transcript[]): string =>
  JSON.stringify(transcripts, (key, value) => (typeof value === "string" && key !== "place" ? inert(value) : value));

function drawBlock(block: Block, opens: ReadonlySet<string>): string {
  switch (block.kind) {
    case "facts":
      return `<dl>${each(block.rows, ([name = "", value = ""]) => `<dt>${text(name)}</dt><dd>${text(value)}</dd>`)}</dl>`;
    case "text":
      return each(block.lines, (line) => `<p>${text(line)}</p>`);
    case "code":
      return `<pre tabindex="0">${text(block.text)}</pre>`;
    case "table":
      return drawTable(block.titles, block.rows, opens);
    case "charts":
      return `<div class="charts">${each(block.charts, (chart) => drawFigure(chart, block.charts.length > 1))}</div>`;
    case "tree":
      return `<div class="tree">${each(block.nodes, ({ depth, title, diff }) => `<details style="--depth:${Math.min(depth, 12)}"><summary>${text(title)}</summary><pre class="diff">${text(diff)}</pre></details>`)}</div>`;
  }
}

const drawFigure = (chart: Chart, isTitled: boolean): string =>
  `<figure>${isTitled ? `<figcaption>${text(chart.title)}</figcaption>` : ""}<div role="img" aria-label="${text(`${chart.title}: ${chart.y} by ${chart.x}`)}">${drawChart(chart)}</div><details><summary>As a table</summary>${drawTable(["", chart.x, chart.y], chartRows(chart), new Set())}</details></figure>`;

function drawTable(titles: readonly string[], rows: readonly (readonly Cell[])[], opens: ReadonlySet<string>): string {
  const href = (place: string) => `href="#run=${encodeURIComponent(Buffer.from(place).toString())}"`;
  const mark = ({ place, outcome }: Mark) => {
    const [kind, sign] =
      outcome === "green"
        ? ["green", "✓"]
        : outcome !== "unjudged" && isEvidence(outcome)
          ? ["red", "✗"]
          : ["none", "?"];
    return `<a class="mark ${kind}" ${href(place)} title="${text(place)}: ${outcome}">${sign}</a>`;
  };
  const cell = (own: Cell) => {
    if (typeof own === "string") return text(own);
    if ("runs" in own) return each(own.runs, mark);
    return opens.has(own.place) ? `<a ${href(own.place)}>${text(own.place)}</a>` : text(own.place);
  };
  const wraps = (own: Cell) => (typeof own === "string" ? own.length > 28 : "runs" in own && own.runs.length > 4);
  const isLong = rows.length > ROWS_SHOWN;
  const hasMarks = rows[0]?.some((own) => typeof own !== "string" && "runs" in own);
  const filters = `<div class="filters"><input type="search" aria-label="Filter the rows" placeholder="Filter">${hasMarks ? '<select aria-label="Which rows"><option value="">all rows</option><option value="failed">with a failure</option><option value="mixed">with greens and failures</option></select>' : ""}<output></output></div>`;
  return `<div class="table">${isLong || (hasMarks && rows.length > 1) ? filters : ""}<div class="scroll" tabindex="0"><table><thead><tr>${each(titles, (title) => `<th scope="col">${text(title)}</th>`)}</tr></thead><tbody>${each(rows, (row, index) => `<tr${index < ROWS_SHOWN ? "" : " hidden"}>${each(row, (own) => `<td${wraps(own) ? ' class="long"' : ""}>${cell(own)}</td>`)}</tr>`)}</tbody></table></div>${isLong ? '<button class="more" type="button">Show more</button>' : ""}</div>`;
}
