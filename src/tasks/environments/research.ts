import MiniSearch from "minisearch";
import * as z from "zod";
import { fingerprint } from "../../stats/draws.js";
import { calculate, MAX_EXPRESSION } from "./arithmetic.js";
import { type BuiltIn, cached, type EnvironmentContext, refuse, tool } from "./built-in.js";
import { sourcesIn } from "./sources.js";

const PAGE = 4000;
const HITS = 6;
const SNIPPET = 400;
const CALCULATED = "calculated";

const keep = cached<ReturnType<typeof libraryOf>>();

/** A folder of source snapshots to search and read, a calculator, and an answer that says where each figure is from. */
export function research(context: EnvironmentContext): BuiltIn {
  const { pages, index } = keep(fingerprint([...context.workspace]), () => libraryOf(context));
  const pagesOf = (source: string) =>
    pages.get(source) ?? refuse(`there is no source "${source}". Search gives their names`);
  const saved = new Map<string, number>();
  let answer: string | undefined;

  const Figure = z.object({
    label: z.string().min(1),
    value: z.union([z.string().min(1), z.number()]).describe("with its unit, as $4.2 billion or 12.5%"),
    source: z.string().describe(`a source's name, or "${CALCULATED}"`),
    period: z.string().trim().min(1).describe("as FY2024 or Q3 2025"),
  });
  const tools = {
    search: tool(
      "Find the pages of the sources that best match some words.",
      z.object({ query: z.string().max(1000) }),
      ({ query }) => {
        const hits = index
          .search(query)
          .slice(0, HITS)
          .map(({ source, page, terms }) => {
            const text = pagesOf(source)[page - 1] ?? "";
            const places = terms.map((term) => text.toLowerCase().indexOf(term)).filter((place) => place >= 0);
            const near = (place: number) =>
              places.filter((other) => other >= place && other < place + SNIPPET / 2).length;
            const from = Math.max(0, (places.sort((a, b) => near(b) - near(a))[0] ?? 0) - SNIPPET / 4);
            return `${source}, page ${page}: ${text
              .slice(from, from + SNIPPET)
              .replaceAll(/\s+/g, " ")
              .replaceAll(/\p{Cs}/gu, "")}`;
          });
        return hits.join("\n\n") || "No page matches.";
      },
    ),
    read: tool(
      "Read one page of a source.",
      z.object({ source: z.string(), page: z.int().min(1).default(1) }),
      ({ source, page }) => {
        const own = pagesOf(source);
        return `${source}, page ${page} of ${own.length}:\n${own[page - 1] ?? refuse(`it has ${own.length} pages`)}`;
      },
    ),
    calculate: tool(
      "Work out an arithmetic expression. A result that is given a name can be used by that name later.",
      z.object({
        expression: z.string().max(MAX_EXPRESSION),
        name: z
          .string()
          .regex(/^[A-Za-z_]\w{0,63}$/)
          .nullish(),
      }),
      ({ expression, name }) => {
        const value = calculate(expression, saved);
        if (name) saved.set(name, value);
        return `${name ? `${name} = ` : ""}${Number(value.toPrecision(12))}`;
      },
    ),
    answer: tool(
      "Hand in the answer, with every figure that it rests on. Nothing else counts as an answer.",
      z.object({ answer: z.string().trim().min(1).max(30_000), figures: z.array(Figure).max(100) }),
      ({ answer: text, figures }) => {
        for (const { source } of figures) if (source !== CALCULATED) pagesOf(source);
        // The digits of a period or of a file's name must not pass for a figure, so the judge gets neither.
        answer = [text, ...figures.map(({ label, value }) => `${label}: ${value}`)].join("\n");
        return "Received.";
      },
      true,
    ),
  };
  return {
    tools,
    finalTool: "answer",
    instructions: `There are ${pages.size} sources. End by calling answer.`,
    end: () => answer,
  };
}

function libraryOf({ workspace, store }: EnvironmentContext) {
  const page = new RegExp(`[^]{${PAGE / 2},${PAGE - 1}}\\n|[^]{1,${PAGE}}`, "gu");
  const pages = new Map(
    [...sourcesIn(workspace, store)].map(([source, text]) => [
      source,
      text.length <= PAGE ? [text] : [...(text.match(page) ?? [])],
    ]),
  );
  const index = new MiniSearch({ fields: ["source", "text"], storeFields: ["source", "page"] });
  for (const [source, own] of pages)
    index.addAll(own.map((text, number) => ({ id: `${number} ${source}`, source, page: number + 1, text })));
  return { pages, index };
}
