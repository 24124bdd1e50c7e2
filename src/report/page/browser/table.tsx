import { useContext, useMemo, useState } from "preact/hooks";
import { naturally } from "../../../stats/natural-order.js";
import type { Cell } from "../../document.js";
import { CellView, kindOf, placesIn, textOf } from "./cells.js";
import { ExperimentContext } from "./context.js";
import { withKeys } from "./keys.js";

type Row = readonly Cell[];

const ROWS_SHOWN = 20;

const kindsIn = (row: Row): string[] =>
  row.flatMap((cell) => (typeof cell === "object" && "runs" in cell ? cell.runs.map(kindOf) : []));

function isMatch(row: Row, words: readonly string[], which: string): boolean {
  const text = words.length > 0 ? row.map(textOf).join(" ").toLowerCase() : "";
  const needed = which === "mixed" ? ["red", "green"] : which === "failed" ? ["red"] : [];
  return words.every((word) => text.includes(word)) && needed.every((kind) => kindsIn(row).includes(kind));
}

/** Amounts go by their value, marks by their share of greens, and other text as a person would sort it. */
function compare(a: Cell = "", b: Cell = ""): number {
  const [x = 0, y = 0] = [a, b].map((cell) => {
    const kinds = kindsIn([cell]);
    if (kinds.length > 0) return kinds.filter((kind) => kind === "green").length / kinds.length;
    return Number.parseFloat(textOf(cell).replaceAll(/^\$|,/g, ""));
  });
  return x - y || naturally(textOf(a), textOf(b));
}

const wraps = (cell: Cell): boolean => textOf(cell).length > 28 || placesIn(cell).length > 4;

export function Table({ name, titles, rows }: { name: string; titles: readonly string[]; rows: readonly Row[] }) {
  const experiment = useContext(ExperimentContext);
  const [typed, setTyped] = useState("");
  const [which, setWhich] = useState("");
  const [most, setMost] = useState(ROWS_SHOWN);
  const [sort, setSort] = useState<{ column: number; sign: number }>();
  const matching = useMemo(() => {
    const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
    const kept = withKeys(rows, ([first = ""]) => textOf(first)).filter(([, row]) => isMatch(row, words, which));
    return sort ? kept.sort(([, a], [, b]) => sort.sign * compare(a[sort.column], b[sort.column])) : kept;
  }, [rows, typed, which, sort]);
  const hasMarks = rows.some((row) => kindsIn(row).length > 0);
  const rememberOrder = () => {
    if (experiment) experiment.order.current = [...new Set(matching.flatMap(([, row]) => row.flatMap(placesIn)))];
  };
  const sortBy = (column: number) => setSort({ column, sign: sort?.column === column ? -sort.sign : 1 });

  return (
    <div class="table" onClickCapture={rememberOrder}>
      {(hasMarks || rows.length > ROWS_SHOWN) && (
        <div class="filters">
          <input
            type="search"
            aria-label={`Filter ${name}`}
            placeholder="Filter"
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
          {hasMarks && (
            <select aria-label={`Which rows of ${name}`} onChange={(event) => setWhich(event.currentTarget.value)}>
              <option value="">all rows</option>
              <option value="failed">with a failure</option>
              <option value="mixed">with greens and failures</option>
            </select>
          )}
          <span class="quiet">{`${Math.min(matching.length, most)} of ${matching.length} shown`}</span>
        </div>
      )}
      <div class="scroll">
        <table>
          <thead>
            <tr>
              {titles.map((title, column) => (
                <th
                  scope="col"
                  aria-sort={sort?.column === column ? (sort.sign > 0 ? "ascending" : "descending") : undefined}
                >
                  <button type="button" onClick={() => sortBy(column)}>
                    {title || "name"}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {matching.slice(0, most).map(([key, row]) => (
              <tr key={key}>
                {row.map((cell) => (
                  <td class={wraps(cell) ? "long" : undefined}>
                    <CellView cell={cell} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {matching.length > most && (
        <button class="more" type="button" onClick={() => setMost(5 * most)}>
          Show more
        </button>
      )}
    </div>
  );
}
