import { codeTokensOf } from "./test-uses.js";

/** A string of the reference, and the parts of it that the tests look for. */
export interface NeededMessage {
  /** With `…` where a value is put in. */
  readonly template: string;
  readonly parts: readonly string[];
}

const PLACEHOLDER = /\$?\{[^{}]*\}|%(?:\(\w+\))?[-+#.\d]*[sdqvwrfxT]/g;
const PATTERN_SYNTAX = /\\[bdswDSW][*+?]?|\.[*+?]\??|\[[^\]]*\][*+?]?|^\^|\$$|\|/;
const MIN_PART = 4;

const unescaped = (text: string): string =>
  text.replaceAll(/\\+([\s\S])/g, (_, escaped) => ("nrt".includes(escaped) ? "\n" : escaped));

/** The stretches of a text between its separators and line ends, without the punctuation around each. */
const partsOf = (text: string, separator: RegExp): string[] =>
  text
    .split(separator)
    .flatMap((piece) => unescaped(piece).split("\n"))
    .map((part) => part.replace(/^[\s.,:;'"`()]+/, "").replace(/(?<![\s.,:;'"`()])[\s.,:;'"`()]+$/, ""))
    .filter((part) => part.length >= MIN_PART && /\p{L}/u.test(part));

/** Whether `part` stands in `text`, and is not the middle of a longer word there. */
export function holdsWhole(text: string, part: string): boolean {
  const isJoined = (a = "", b = "") => /[\w$]/.test(a) && /[\w$]/.test(b);
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + 1))
    if (!isJoined(text[at - 1], part[0]) && !isJoined(part.at(-1), text[at + part.length])) return true;
  return false;
}

/** The strings that a change adds to a file, and that the tests look for in whole or in part. */
export function neededMessages(
  path: string,
  before: string,
  after: string,
  testTexts: readonly string[],
): NeededMessage[] {
  const stringsIn = (text: string) =>
    new Set(
      codeTokensOf(text, path).flatMap(({ type, text: quoted }) => (type === "string" ? quoted.slice(1, -1) : [])),
    );
  const old = stringsIn(before);
  const tested = testTexts.map(unescaped).join("\n");
  const sought = [...new Set(testTexts.flatMap((text) => partsOf(text.replaceAll(PLACEHOLDER, "\n"), PATTERN_SYNTAX)))];
  return [...stringsIn(after)].flatMap((string) => {
    if (old.has(string)) return [];
    const parts = partsOf(string, PLACEHOLDER).flatMap((part) =>
      holdsWhole(tested, part) ? part : sought.filter((each) => holdsWhole(part, each)),
    );
    return parts.length > 0 ? { template: string.replaceAll(PLACEHOLDER, "…"), parts } : [];
  });
}
