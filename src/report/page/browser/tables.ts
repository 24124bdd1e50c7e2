import { find } from "./dom.js";

/** Shows the rows of a table that its filters let through, up to as many as its reader has asked for. */
export function filterRows(table: HTMLElement): void {
  const words = (table.querySelector("input")?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const which = table.querySelector("select")?.value;
  const most = Number(table.dataset.rows ?? find("main").dataset.rows);
  const rows = table.querySelectorAll<HTMLTableRowElement>("tbody tr");
  let matches = 0;
  for (const row of rows) {
    const text =
      words.length > 0
        ? [...row.cells]
            .map((cell) => cell.textContent)
            .join(" ")
            .toLowerCase()
        : "";
    const isMatch =
      words.every((word) => text.includes(word)) &&
      (!which || (row.querySelector(".red") && (which === "failed" || row.querySelector(".green"))));
    if (isMatch) matches += 1;
    row.hidden = !isMatch || matches > most;
  }
  table.querySelector("output")?.replaceChildren(`${Math.min(matches, most)} of ${matches} shown`);
  table.querySelector(".more")?.toggleAttribute("hidden", matches <= most);
}

export function showMore(table: HTMLElement): void {
  table.dataset.rows = String(5 * Number(table.dataset.rows ?? find("main").dataset.rows));
  filterRows(table);
}
