import { type Code, forward, isCloser, isOpener, parse, type Span, startsLine, within } from "./code.js";
import { functionsOf } from "./functions.js";
import { spelled, type Token, tokensOf } from "./tokens.js";

/** A test, a doctest, or a function or constant that only tests use, in a source file. */
export interface InlineTest {
  readonly name: string;
  readonly line: number;
  /** Whatever may keep it from running or from failing, such as `#[ignore]`. */
  readonly conditions: readonly string[];
  /** Its statements and table rows. */
  readonly steps: readonly { readonly text: string; readonly line: number }[];
  readonly tokens: readonly Token[];
}

/** The tests in a file's code, and the spans that are there only for tests. */
export function inlineTestsOf(code: Code): { tests: InlineTest[]; spans: Span[] } {
  if (code.language === "rust") return rustTests(code);
  const spans: Span[] = [];
  const tests: InlineTest[] = [];
  const add = (name: string, span: Span, conditions: string[]) => {
    if (span.start < (spans.at(-1)?.end ?? 0)) return;
    spans.push(span);
    tests.push(testOf(code, name, span, conditions));
  };
  if (code.language === "python")
    for (const { name, at, body } of functionsOf(code).all) {
      if (!name.startsWith("test_")) continue;
      const above = code.tokens.slice(Math.max(0, at - 40), at).filter(({ line }) => line === code.line(at) - 1);
      add(name, body, /^@.*(skip|xfail|expectedFailure)/.test(spelled(above)) ? ["skip"] : []);
    }
  for (const [at, { text }] of code.tokens.entries())
    if (text === "vitest" && spelled(within(code, { start: at - 6, end: at + 3 })) === "if(import.meta.vitest){")
      add("vitest", { start: at - 6, end: code.partner(at + 2) + 1 }, []);
  return { tests, spans };
}

export function doctestsOf({ comments, language }: Code): InlineTest[] {
  const lines = comments.flatMap(({ text, line, type }) =>
    (type === "string" ? text.slice(1, -1) : text).split("\n").map((text, at) => ({ text, line: line + at })),
  );
  if (language === "rust") return fencedExamples(lines);
  if (language !== "python") return [];
  const examples: { name: string; line: number; rest: string[] }[] = [];
  for (const { text, line } of lines) {
    const trimmed = text.trim();
    const last = examples.at(-1);
    if (trimmed.startsWith(">>>")) examples.push({ name: trimmed, line, rest: [] });
    else if (trimmed && last && last.line + last.rest.length + 1 === line) last.rest.push(trimmed);
  }
  return examples.map(({ name, line, rest }) => {
    const text = [name, ...rest].join("\n");
    const step = { text: text.replace(/\s/g, "").replaceAll("'", '"'), line };
    return {
      name,
      line,
      conditions: [],
      steps: [step],
      tokens: tokensOf(text, "python").map((token) => ({ ...token, line })),
    };
  });
}

function fencedExamples(lines: readonly { text: string; line: number }[]): InlineTest[] {
  const tests: InlineTest[] = [];
  let open: { tags: string[]; line: number; body: string[] } | undefined;
  for (const { text, line } of lines) {
    if (/^\/\/(?![/!])/.test(text)) continue;
    const content = text.replace(/^\/\/[/!]/, "").trim();
    if (!content.startsWith("```")) open?.body.push(content.replace(/^#(?: |$)/, ""));
    else if (!open) open = { tags: content.match(/\w+/g) ?? [], line, body: [] };
    else {
      const { tags, line: first, body } = open;
      const code = parse(body.join("\n"), "rust");
      const conditions = tags.filter((tag) => !/^(rust|edition\d+)$/.test(tag));
      const test = testOf(code, "doctest", { start: 0, end: code.tokens.length }, conditions);
      const placed = <T extends { line: number }>(item: T): T => ({ ...item, line: first + item.line });
      if (conditions.every((tag) => /^(should_panic|no_run|compile_fail)$/.test(tag)))
        tests.push({ ...test, line: first, steps: test.steps.map(placed), tokens: test.tokens.map(placed) });
      open = undefined;
    }
  }
  return tests;
}

const TEST_ATTRIBUTE = /^(?:\w+::)?(?:test|rstest|test_case|bench|quickcheck)\b/;
const ONLY_IN_TESTS = /^cfg\((?:all\((?:[^()]*,)?)?test\b/;

function rustTests(code: Code): { tests: InlineTest[]; spans: Span[] } {
  const tests: InlineTest[] = [];
  const spans: Span[] = [];
  const modules: { end: number; isTest: boolean; conditions: string[] }[] = [];
  for (let at = 0; at < code.tokens.length; at++) {
    while ((modules.at(-1)?.end ?? Infinity) <= at) modules.pop();
    const outer = modules.at(-1);
    const start = at;
    const attributes: string[] = [];
    for (; code.text(at) === "#" && code.text(at + 1) === "["; at = code.partner(at + 1) + 1)
      attributes.push(spelled(within(code, { start: at + 2, end: code.partner(at + 1) })));
    if (code.text(at) === "pub") at = code.text(at + 1) === "(" ? code.partner(at + 1) + 1 : at + 1;
    if (code.text(at) === "async") at++;
    const keyword = code.text(at);
    if (!/^(mod|fn|const|static|impl|use|macro_rules)$/.test(keyword)) continue;

    const isMarked = attributes.some((text) => TEST_ATTRIBUTE.test(text));
    const isTest = isMarked || outer?.isTest === true || attributes.some((text) => ONLY_IN_TESTS.test(text));
    if (!isTest && keyword !== "mod") continue;
    const hasBlock = !/^(const|static|use)$/.test(keyword);
    const opener = forward(code, at, (text) => text === ";" || (hasBlock && text === "{"));
    const end = Math.max(opener, code.partner(opener)) + 1;
    const own = attributes.filter((text) => /^(ignore|should_panic|cfg|path)/.test(text) && text !== "cfg(test)");
    const conditions = [...(outer?.conditions.slice(-8) ?? []), ...own];
    if (isTest && !outer?.isTest) spans.push({ start, end });
    if (keyword === "mod" && code.text(opener) === "{") {
      modules.push({ end, isTest, conditions });
      continue;
    }
    if (isTest && keyword !== "use" && keyword !== "impl") {
      const name = code.text(at + (keyword === "macro_rules" ? 2 : 1));
      const body = { start: keyword === "fn" ? opener : at, end };
      const test = testOf(code, name, body, isMarked ? conditions : [...conditions, `${NOT_A_TEST} ${keyword}`]);
      tests.push({ ...test, line: code.line(start) });
    }
    at = end - 1;
  }
  return { tests, spans };
}

/** With the item's keyword, the condition of an item that tests use and that is not itself run as one. */
export const NOT_A_TEST = "not a test:";

function testOf(code: Code, name: string, { start, end }: Span, conditions: string[]): InlineTest {
  const steps: { text: string; line: number }[] = [];
  let step: Token[] = [];
  let assertionEnd = -1;
  for (let at = start; at <= end; at++) {
    const text = code.text(at);
    if (at > assertionEnd && /^(assert|expect$)/.test(text))
      assertionEnd = code.partner(code.text(at + 1) === "!" ? at + 2 : at + 1);
    const isRowEnd = /^[[\],]$/.test(text) && code.text(text === "," ? code.parent(at) : -1) !== "(";
    const separates = at > assertionEnd && (/^[;{}]$/.test(text) || (code.language === "rust" && isRowEnd));
    const isNewLine = code.language !== "rust" && startsLine(code, at) && !isOpener(code.text(at - 1));
    if (separates || isNewLine || at === end) {
      if (step[0])
        steps.push({ text: code.language === "rust" ? withoutAdapters(step) : spelled(step), line: step[0].line });
      step = [];
    }
    const token = code.tokens[at];
    if (token && !separates && !(text === "," && isCloser(code.text(at + 1)))) step.push(token);
  }
  return { name, line: code.line(start), conditions, steps, tokens: code.tokens.slice(start, end) };
}

const STRING_OR_ADAPTER =
  /("[^"]*")|(?<=[(,=])&(?:mut )?|\.(?:unwrap|clone|into|to_owned|to_string|as_str)\(\)|::<[\w,]{1,80}>|\b(?:std|core|alloc)::/g;

/** Leaves out what a test gains or loses when a signature changes, and what cannot weaken it, such as `.unwrap()`. */
const withoutAdapters = (step: readonly Token[]): string => spelled(step).replace(STRING_OR_ADAPTER, "$1");
