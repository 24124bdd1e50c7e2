/** The little of LaTeX that models put around a final answer. */

/** The content of the last \boxed{}. */
export function lastBoxed(text: string): string | undefined {
  const last = [...text.matchAll(/\\boxed\s?\{/g)].at(-1);
  return last && groupAt(text, last.index + last[0].length);
}

/** The text from `start` to the brace that closes the group, or to the end of the line if none does. */
export function groupAt(text: string, start: number): string {
  const rest = text.slice(start);
  let depth = 1;
  for (const { 0: token, index } of rest.matchAll(/\\[\\{}]|[{}]/g)) {
    if (token === "{") depth += 1;
    if (token === "}") depth -= 1;
    if (depth === 0) return rest.slice(0, index);
  }
  return rest.split("\n", 1)[0] ?? "";
}

const FONT = /\\(?:text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|tt|sf)|mbox)\s?\{([^{}]*(?:\{[^{}]*\}[^{}]*)?)\}/g;

/** `\text{Oslo}` is Oslo, and so is `\textbf{\text{Oslo}}`. */
export const withoutFonts = (text: string): string => text.replaceAll(FONT, "$1").replaceAll(FONT, "$1");

/** A quantity as it would be typed: `1{,}200\,\text{m}^{2}` is `1,200 m^2`. */
export const plainQuantity = (text: string): string =>
  withoutFonts(text)
    .replaceAll(/\^(?:\\circ\b|\{\\circ\})/g, "°")
    .replaceAll(/\^\{(-?\d)\}/g, "^$1")
    .replaceAll(/\{([,.])\}/g, "$1")
    .replaceAll(/\\([%$])/g, "$1")
    .replaceAll(/\\(?:!|displaystyle\b)/g, "")
    .replaceAll(/\\[,;: ]/g, " ");
