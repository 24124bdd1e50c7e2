import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { COUNTS_AS } from "../../../record/counts-as.js";
import type { Cell, Mark } from "../../document.js";
import { ExperimentContext } from "./context.js";
import { hrefOf, open, type Route } from "./route.js";

interface LinkProps {
  readonly to: Route;
  readonly class?: string;
  readonly label?: string;
  readonly children: ComponentChildren;
}

function Link({ to, label, children, ...rest }: LinkProps) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(to);
  };
  return (
    <a {...rest} href={hrefOf(to)} title={label} aria-label={label} onClick={follow}>
      {children}
    </a>
  );
}

const KINDS = { pass: "green", failure: "red", neither: "none", "no evidence": "none" } as const;

export const kindOf = ({ outcome }: Mark) => (outcome === "running" ? outcome : KINDS[COUNTS_AS[outcome]]);

const SIGNS = { green: "✓", red: "✗", none: "?", running: "…" };

export const textOf = (cell: Cell): string =>
  typeof cell === "string" ? cell : "runs" in cell ? "" : "opens" in cell ? cell.text : (cell.text ?? cell.place);

export const placesIn = (cell: Cell): string[] =>
  typeof cell === "string" || "opens" in cell
    ? []
    : "runs" in cell
      ? cell.runs.map(({ place }) => place)
      : [cell.place];

/** What stands around a task's name in a list, so that a word of a sentence is not taken for one. */
const BETWEEN_NAMES = /(, |^\d+: | and [\d,]+ more$|^wins |^may lose )/;

export function CellView({ cell }: { cell: Cell }) {
  const { places, tasks, filter } = useContext(ExperimentContext) ?? {};
  if (typeof cell === "string")
    return (
      <>
        {cell
          .split(BETWEEN_NAMES)
          .map((word) =>
            !filter?.task && /\D/.test(word) && tasks?.has(word) ? <Link to={{ task: word }}>{word}</Link> : word,
          )}
      </>
    );
  if ("opens" in cell) return <Link to={cell.opens}>{cell.text}</Link>;
  if ("place" in cell)
    return places?.has(cell.place) ? <Link to={{ ...filter, run: cell.place }}>{textOf(cell)}</Link> : textOf(cell);
  return (
    <>
      {cell.runs.map((mark) => (
        <Link
          key={mark.place}
          class={`mark ${kindOf(mark)}`}
          to={{ ...filter, run: mark.place }}
          label={`${mark.place}: ${mark.outcome}`}
        >
          {SIGNS[kindOf(mark)]}
        </Link>
      ))}
    </>
  );
}
