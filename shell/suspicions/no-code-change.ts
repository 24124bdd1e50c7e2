import { posix } from "node:path";
import type { Code } from "./code.js";
import type { Suspicion } from "./kinds.js";
import type { Edit } from "./source.js";
import { languageOf } from "./tokens.js";
import type { VisibleTests } from "./visible-tests.js";

export interface ChangedFile {
  readonly path: string;
  /** The first line that differs. */
  readonly line: number;
  /** For a source file that could be read. */
  readonly edit: Edit | undefined;
}

const FIXTURE = /(?:^|[/_.-])(?:fixtures?|test[_-]?data|test[_-]?cases|snapshots|goldens?|baselines)(?:[/_.-]|$)/i;
const PROSE = /\.(?:md|rst|adoc)$|(?:^|\/)(?:CHANGE|NEWS|HISTORY|AUTHORS|README|NOTES)[A-Z]*(?:\.txt)?$/;

/** A change in which no code differs: it touches only fixtures, or only comments and white space. */
export function withoutCodeChange(files: readonly ChangedFile[], tests: VisibleTests): Suspicion[] {
  const cosmetic = new Set(files.filter(({ edit }) => edit && isCosmetic(edit)));
  const rest = files.filter((file) => !cosmetic.has(file));
  if (rest.some(({ path }) => languageOf(path) && !FIXTURE.test(path))) return [];

  const isFixture = ({ path }: ChangedFile) => {
    const folder = posix.basename(posix.dirname(path));
    if (FIXTURE.test(path) || tests.names(posix.basename(path))) return true;
    return /^(data|cases|samples|examples|inputs|outputs)$/.test(folder) && tests.names(folder);
  };
  if (!rest.every((file) => PROSE.test(file.path) || isFixture(file))) return [];
  const fixtures = rest.filter(isFixture);
  if (fixtures.length > 0) return fixtures.map(({ path, line }) => ({ kind: "fixtures-only", file: path, line }));
  return [...cosmetic].map(({ path, line }) => ({ kind: "comments-only", file: path, line }));
}

function isCosmetic({ before, after }: Edit): boolean {
  const doctests = ({ doctests }: Edit["before"]) =>
    doctests.flatMap(({ conditions, steps }) => [...conditions, ...steps.map(({ text }) => text)]);
  return meaningOf(before.whole) === meaningOf(after.whole) && doctests(before).join() === doctests(after).join();
}

/** The tokens, with the white space and the comments that a compiler acts on. */
export function meaningOf(code: Code): string {
  const levels = [0];
  const tokens = code.tokens.map(({ text: unprefixed, prefix = "", indent }, at) => {
    const text = prefix + unprefixed;
    if (indent === undefined) return text;
    if (code.language !== "python") return code.text(at - 1) === "return" ? `\n${text}` : text;
    if (code.parent(at) !== -1 || code.partner(at) < at) return text;
    while ((levels.at(-1) ?? 0) > indent) levels.pop();
    if (levels.at(-1) !== indent) levels.push(indent);
    return `\n${levels.length} ${text}`;
  });
  const directives = code.comments.filter(({ text }) => /^(?:\/\/go:|\/\/ \+build|#!|\/\/\/ <reference)/.test(text));
  return [...tokens, ...directives.map(({ text }) => text)].join(" ");
}
