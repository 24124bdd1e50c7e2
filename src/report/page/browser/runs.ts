import { colourDiff, element, find } from "./dom.js";

interface Transcript {
  readonly place: string;
  readonly title: string;
  readonly scenes: readonly { kind: string; attempt?: number; title: string; text: string }[];
}

const PREFIX = "#run=";
/** A longer text starts folded, unless it is the change or the verdict. */
const SHORT = 1500;

const places = (): string[] => JSON.parse(find("main").dataset.places ?? "[]");
const current = () =>
  location.hash.startsWith(PREFIX) ? decodeURIComponent(location.hash.slice(PREFIX.length)) : undefined;

/** Opens the run that the address names, so that a link to a run can be passed on. */
export async function showRun(): Promise<void> {
  const dialog = find<HTMLDialogElement>("dialog");
  const place = current();
  if (place === undefined) return dialog.close();
  const transcript = await read(place).catch(() => undefined);
  if (current() !== place) return;
  const isSame = dialog.open && find("#place").textContent === place;
  const entries = (transcript?.scenes ?? []).map(({ kind, attempt, title, text }) => {
    const body = element("pre", "", text);
    if (kind === "diff") colourDiff(body);
    const label = element("summary", "label", element("span", "attempt", attempt ? `attempt ${attempt}` : ""), title);
    const entry = element(
      "details",
      `scene ${kind} ${kind === "verdict" ? title.split(":")[0] : ""}`,
      label,
      ...(text ? [body] : []),
    );
    entry.toggleAttribute("open", text.length < SHORT || kind === "diff" || kind === "verdict");
    return entry;
  });
  find("#place").textContent = place;
  find("#about").textContent = transcript?.title ?? 'This page does not hold it. "spine show --run" does.';
  // A live run only gains entries, so append the new ones and keep what the reader has unfolded.
  if (isSame) find("#scenes").append(...entries.slice(find("#scenes").children.length));
  else find("#scenes").replaceChildren(...entries);
  if (!dialog.open) dialog.showModal();
}

export function step(by: number): void {
  const all = places();
  const next = all[all.indexOf(current() ?? "") + by];
  if (next !== undefined) location.replace(PREFIX + encodeURIComponent(next));
}

export const forgetRun = (): void => {
  if (current() !== undefined && !find<HTMLDialogElement>("dialog").open)
    history.replaceState(null, "", location.href.split("#")[0]);
};

async function read(place: string): Promise<Transcript | undefined> {
  let body: Response;
  if ("live" in document.body.dataset) body = await fetch(`${location.pathname}?run=${encodeURIComponent(place)}`);
  else {
    const pack = find(`#pack-${Math.floor(places().indexOf(place) / Number(find("main").dataset.pack))}`);
    const bytes = Uint8Array.from(atob(pack.textContent ?? ""), (character) => character.charCodeAt(0));
    body = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
  }
  return ((await body.json()) as Transcript[]).find((each) => each.place === place);
}
