export function find<T extends HTMLElement = HTMLElement>(selector: string): T {
  const found = document.querySelector<T>(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}

/** The only way in which a transcript's text enters the page. */
export function element(tag: string, className: string, ...children: (string | Node)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function colourDiff(pre: HTMLElement): void {
  const lines = (pre.textContent ?? "").split(/(?<=\n)/);
  const kindOf = (line: string) =>
    /^(@@|\+\+\+ |--- )/.test(line) ? "hunk" : ({ "+": "added", "-": "removed" }[line[0] ?? ""] ?? "");
  pre.replaceChildren(...lines.map((line) => element("span", kindOf(line), line)));
}
