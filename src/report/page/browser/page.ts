import { colourDiff, find } from "./dom.js";
import { followSpine } from "./live.js";
import { forgetRun, showRun, step } from "./runs.js";
import { filterRows, showMore } from "./tables.js";

function prepare(): void {
  document.querySelectorAll<HTMLElement>("main .diff").forEach(colourDiff);
  document.querySelectorAll<HTMLElement>(".table").forEach(filterRows);
  void showRun();
}

const tableOf = ({ target }: Event) => (target as HTMLElement).closest<HTMLElement>(".table");

document.addEventListener("input", (event) => {
  const table = tableOf(event);
  if (table) filterRows(table);
});
document.addEventListener("click", (event) => {
  const table = tableOf(event);
  if (table && (event.target as HTMLElement).matches(".more")) showMore(table);
});

const dialog = find<HTMLDialogElement>("dialog");
dialog.addEventListener("close", forgetRun);
dialog.addEventListener("keydown", ({ key, altKey, shiftKey }) => {
  if (!altKey && !shiftKey && (key === "ArrowLeft" || key === "ArrowRight")) step(key === "ArrowLeft" ? -1 : 1);
});
find("#close").addEventListener("click", () => dialog.close());
find("#previous").addEventListener("click", () => step(-1));
find("#next").addEventListener("click", () => step(1));
find("#theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
addEventListener("hashchange", showRun);

prepare();
if ("live" in document.body.dataset) void followSpine(prepare);
