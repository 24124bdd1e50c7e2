import { find } from "./dom.js";

const EVERY_MS = 700;

/** Asks for the page again whenever its spine has grown, and keeps what the reader has typed, unfolded and focused. */
export async function followSpine(onChange: () => void): Promise<never> {
  for (let known = ""; ; await new Promise((resolve) => setTimeout(resolve, EVERY_MS))) {
    const reply = await fetch(location.pathname, { headers: { "If-None-Match": known }, cache: "no-store" }).catch(
      () => undefined,
    );
    find("#status").textContent = reply?.ok || reply?.status === 304 ? "live" : "not connected";
    if (!reply?.ok) continue;
    known = reply.headers.get("ETag") ?? "";
    const page = new DOMParser().parseFromString(await reply.text().catch(() => ""), "text/html");
    const old = find("main");
    const fresh = page.querySelector("main");
    if (!fresh) continue;
    const before = controlsIn(old);
    const focused = document.activeElement;
    old.replaceWith(fresh);
    for (const [key, control] of controlsIn(fresh)) {
      const was = before.get(key);
      if (was?.dataset.rows) control.dataset.rows = was.dataset.rows;
      if (was?.hasAttribute("open")) control.setAttribute("open", "");
      if (was && "value" in was) Object.assign(control, { value: was.value });
      if (was === focused) control.focus({ preventScroll: true });
    }
    onChange();
  }
}

/** The page's controls, keyed by section, kind and position, so that they can be matched after a reload. */
function controlsIn(main: HTMLElement): Map<string, HTMLElement> {
  const turns = new Map<string, number>();
  return new Map(
    [...main.querySelectorAll<HTMLElement>("input, select, details, summary, button, a, .table")].map((control) => {
      const kind = `${control.closest("section")?.id} ${control.getAttribute("href") ?? control.tagName}`;
      turns.set(kind, (turns.get(kind) ?? 0) + 1);
      return [`${kind} ${turns.get(kind)}`, control];
    }),
  );
}
