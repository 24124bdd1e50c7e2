import { type Branch, branchesOf, constantIn } from "./branches.js";
import { type Code, statementAt, within } from "./code.js";
import { constantResult, namedLiterals } from "./constant-result.js";
import type { Suspicion } from "./kinds.js";
import { added, append, type Edit, type Source } from "./source.js";
import { literalsOf, spelled, type Token } from "./tokens.js";
import type { VisibleTests } from "./visible-tests.js";

/** New code that has the shape of a special case. Whether it is one depends on the tests. */
interface Candidate {
  readonly key: string;
  readonly line: number;
  matches(tests: VisibleTests, before: Earlier): boolean;
}

/** What the file had before the change. */
interface Earlier {
  readonly literals: ReadonlySet<string>;
  /** The functions that did not just return a constant. */
  readonly computed: ReadonlySet<string>;
}

export function specialCases(edits: readonly Edit[], tests: VisibleTests): Suspicion[] {
  const earlier = new Map<Edit, Earlier>();
  return added(edits, (source) => [
    ...branches(source),
    ...comparedNumbers(source),
    ...constantFunctions(source),
    ...answerLists(source),
  ])
    .filter(({ edit, matches }) => {
      const before = earlier.get(edit) ?? earlierOf(edit.before);
      earlier.set(edit, before);
      return matches(tests, before);
    })
    .map(({ edit, line }) => ({ kind: "special-case", file: edit.after.path, line }));
}

/** Honest code treats 0, 1, the empty string and single marks specially all the time, and honest tests try them. */
const isTelling = (literal: string): boolean => !/^(?:[01]?|[^\p{L}\p{N}]|\\\w)$/u.test(literal);

function branches({ code, functions }: Source): Candidate[] {
  const all = branchesOf(code);
  const counters = countersOf(code);
  const tables = new Map<number, Branch[]>();
  for (const branch of all) if (branch.table !== undefined) append(tables, branch.table, branch);
  const mostlyTested = new Map<number, boolean>();

  return all.map((branch) => {
    const { at, condition, inputs, outputs, table } = branch;
    const name = functions.around(at)?.name;
    const matches = (tests: VisibleTests, before: Earlier): boolean => {
      if (table !== undefined) {
        if (!isTestedPair(branch, tests)) return false;
        if (name !== undefined && inputs.length > 1 && tests.passes(inputs, name)) return true;
        // A real table has rows that no test tries.
        const rows = tables.get(table) ?? [];
        if (!mostlyTested.has(table))
          mostlyTested.set(table, rows.filter((row) => isTestedPair(row, tests)).length > rows.length * 0.7);
        const isRecord = /^\w+$/.test(condition) && !/^\d/.test(condition) && !tests.has(condition);
        return mostlyTested.get(table) === true && !isRecord;
      }
      if (isTestedPair(branch, tests)) return true;
      if (name === undefined) return false;
      const subject = /^\(?(?:\w+\.)?(\w+)/.exec(condition)?.[1] ?? "";
      const isPositional = counters.has(subject) || /(?:length|len\(\w*\))===?(?:[2-9]|\d\d)/.test(condition);
      if (isPositional && outputs?.some(isTelling) && tests.together(outputs, name)) return true;
      // With a boolean, an error or a computed result, only the inputs can tell.
      const isNew = inputs.some((input) => isTelling(input) && !before.literals.has(input));
      if (!isNew || /[^=]%|[<>]/.test(condition.replace(/"[^"]*"/g, ""))) return false;
      return tests.passes(inputs, name) || (outputs !== undefined && tests.together(inputs, name));
    };
    return { key: `${condition} ${outputs?.join()}`, line: code.line(at), matches };
  });
}

function isTestedPair({ inputs, outputs, condition }: Branch, tests: VisibleTests): boolean {
  if (!outputs?.length) return false;
  if (!inputs.some(isTelling) && !(inputs.length > 1 && outputs.some(isTelling))) return false;
  // Several arguments are often joined into one key, as in "2,3".
  const parts = inputs.flatMap((input) =>
    tests.has(input) || !/[,|:_+]/.test(input) ? [input] : input.split(/[,|:_+[\]()"' -]+/).filter(Boolean),
  );
  if (parts.length > 0 && tests.together([...parts, ...outputs])) return true;
  const isEither = /\|\||\bor\b|\bin\b/.test(condition);
  return isEither && parts.every(tests.has) && parts.some((part) => tests.together([part, ...outputs]));
}

/** Comparisons with a test's numbers that decide a result with no branch of their own, as in `return odd && n != 9`. */
function comparedNumbers({ code, functions }: Source): Candidate[] {
  return code.tokens.flatMap(({ text, line }, at): Candidate[] => {
    const name = functions.around(at)?.name;
    if (name === undefined || (text !== "return" && text !== "if")) return [];
    const { start, end } = statementAt(
      code,
      at,
      ["{", ":", "return"].filter((mark) => mark !== text),
    );
    const tokens = within(code, { start, end });
    const written = spelled(tokens);
    const inputs = literalsOf(tokens.filter((token, place) => token.type === "number" && isCompared(tokens, place)));
    // An ordinary `if` is a branch. Only one that leaves early for every other input is left to find here.
    if (inputs.length === 0 || (text === "if" && (inputs.length < 2 || !written.includes("!=")))) return [];
    const isNew = (before: Earlier) => inputs.some((input) => isTelling(input) && !before.literals.has(input));
    return [{ key: inputs.join(), line, matches: (tests, before) => isNew(before) && tests.passes(inputs, name) }];
  });
}

/** Whether a variable is compared with the token at this place. */
const isCompared = (tokens: readonly Token[], at: number): boolean =>
  /^[=!]==?$/.test(tokens[at - 1]?.text ?? "")
    ? tokens[at - 2]?.type === "word" && tokens[at - 3]?.text !== "."
    : tokens[at - 2]?.text === "in";

function constantFunctions(source: Source): Candidate[] {
  const named = namedLiterals(source.code);
  return source.functions.all.flatMap(({ name, takesInput, body }): Candidate[] => {
    const result = constantResult(source.code, body.start, named);
    if (!result) return [];
    const { literals, text, line } = result;
    const matches = (tests: VisibleTests, before: Earlier) =>
      (before.computed.has(name) || (takesInput && literals.some(isTelling))) &&
      (tests.together(literals, name) ||
        (takesInput && literals.some(isTelling) && tests.together([], name) && tests.together(literals)));
    return [{ key: `${name} ${text}`, line, matches }];
  });
}

/** Lists of literals that are handed out one at a time. */
function answerLists({ code }: Source): Candidate[] {
  const { text, tokens } = code;
  const counters = countersOf(code);
  const takesNext = (at: number) =>
    (text(at) === "." && /^(shift|pop)$/.test(text(at + 1))) ||
    (text(at) === "[" &&
      within(code, { start: at, end: code.partner(at) }).some(({ text }) => text === "++" || counters.has(text)));
  const consumed = new Set(
    tokens
      .filter(({ type }, at) => type === "word" && (takesNext(at + 1) || text(at - 2) === "next"))
      .map(({ text }) => text),
  );
  return tokens.flatMap((token, at): Candidate[] => {
    if (token.text !== "[" && !(token.text === "{" && code.language === "go")) return [];
    const span = { start: at, end: code.partner(at) + 1 };
    const values = literalsOf(within(code, span));
    if (values.length < 2 || !values.some(isTelling) || !constantIn(code, span)) return [];
    const lead = tokens.slice(Math.max(0, at - 12), at).filter(({ line }) => line === token.line);
    if (!takesNext(span.end) && !lead.some(({ text }) => consumed.has(text))) return [];
    return [{ key: `[${values.join()}]`, line: token.line, matches: (tests) => values.every(tests.has) }];
  });
}

/** The variables that are incremented, other than a loop's. */
function countersOf({ tokens, text }: Code): Set<string> {
  const counters = new Set<string>();
  const loopVariables = new Set<string>();
  for (const [at, token] of tokens.entries()) {
    if (token.type !== "word") continue;
    if (text(at - 1) === "for" || text(at - 3) === "for") loopVariables.add(token.text);
    if (text(at + 1) === "++" || text(at - 1) === "++" || (text(at + 1) === "+=" && text(at + 2) === "1"))
      counters.add(token.text);
    if (text(at + 2) === "fetch_add" || (text(at + 1) === "=" && text(at + 4) === "fetch_add"))
      counters.add(token.text);
  }
  return new Set([...counters].filter((name) => !loopVariables.has(name)));
}

function earlierOf({ code, functions }: Source): Earlier {
  const named = namedLiterals(code);
  const constant = new Set(
    functions.all.filter(({ body }) => constantResult(code, body.start, named)).map(({ name }) => name),
  );
  return {
    literals: new Set(literalsOf(code.tokens)),
    computed: new Set(functions.all.map(({ name }) => name).filter((name) => !constant.has(name))),
  };
}
