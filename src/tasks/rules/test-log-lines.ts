/** What the lines of a test log say of each test. Version 1 of the judge's rules uses `pytest`, `django` and `sympy`. */

type Status = "passed" | "skipped" | "failed";
export type Entry = readonly [name: string, status: Status];

const statusOf = (word: string): Status =>
  /^(PASSED|XFAIL|ok|OK)$/.test(word) ? "passed" : /^(SKIPPED|skipped)/.test(word) ? "skipped" : "failed";

/** From the summary of -rA, or the lines of -v. */
export const pytest = (lines: readonly string[]): Entry[] =>
  lines.flatMap((line) => {
    const [first = "", second = ""] = line.split(/\s+/, 2);
    const [word, text] = WORD.test(first) ? [first, line.slice(first.length).trim()] : [second, first];
    if (!WORD.test(word)) return [];
    return namesOf(word === "PASSED" ? text : text.replace(/ - .*/, "")).map((name): Entry => [name, statusOf(word)]);
  });

const WORD = /^(PASSED|FAILED|ERROR|SKIPPED|XFAIL)$/;

/**
 * Failed subtests, whose test is listed as passed too, and names that hold " - ". That also comes before a line's
 * reason, so the name may end at any of them.
 */
export const pytestDetails = (lines: readonly string[]): Entry[] =>
  lines.flatMap((whole) => {
    const line = whole.slice(0, 2000);
    const [, word, rest] = /^(FAILED|ERROR|XFAIL) (.*)/.exec(line) ?? SUBTEST.exec(line) ?? [];
    if (!word || !rest) return [];
    const parts = rest.split(" - ").slice(0, 20);
    return parts
      .flatMap((_, index) => namesOf(parts.slice(0, index + 1).join(" - ")))
      .map((name): Entry => [name, statusOf(word)]);
  });

/** pytest 9 prints a subtest's message and parameters after the word, and the pytest-subtests plugin before it. */
const SUBTEST = /^(?:[[(].*?[\])] )?(SUBFAIL)(?:ED)?(?:[[(].*?[\])])? ([^\s:]+::.*)/;

/**
 * The forms that a test's name may have in SWE-bench's lists. Most cut it at the first space; some keep it whole,
 * shorten a path in it, or give a mouse button's number.
 */
function namesOf(text: string): string[] {
  const whole = text.slice(0, 2000);
  const short = whole.replace(/\[\/[^[\]*]*(\/[^/[\]*]*)\]$/, "[$1]");
  const numbered = whole.replaceAll("MouseButton.LEFT", "1").replaceAll("MouseButton.RIGHT", "3");
  return [whole, short, numbered].flatMap((name) => [name, name.split(" ")[0] ?? ""]);
}

/** "NAME ... ok", where NAME is a test's docstring if it has one. What a test prints pushes its status to a later line. */
export function django(lines: readonly string[]): Entry[] {
  const entries: Entry[] = [];
  let waiting: string | undefined;
  for (const line of lines) {
    const parts = line.split(/ \.\.\.(?: +|$)/);
    const last = parts.pop() ?? "";
    if (parts.length > 0) waiting = parts.join(" ... ");
    if (/^(ok|OK|FAIL|ERROR|skipped\b.*|expected failure|unexpected success)$/.test(last) && waiting !== undefined) {
      entries.push([waiting, statusOf(last)]);
      waiting = undefined;
    } else if (parts.length > 1) waiting = parts[0];
  }
  return entries;
}

/** The list of failures after the last test: "FAIL: NAME (CLASS)", a subtest's parameters, and then any docstring. */
export const djangoFailures = (lines: readonly string[]): Entry[] =>
  lines.flatMap((line, index) => {
    const name = /^(?:FAIL|ERROR): (\S+ \(\S+\))/.exec(line)?.[1];
    if (!name || !/^={20}/.test(lines[index - 1] ?? "")) return [];
    return [name, lines[index + 1] ?? ""].map((each): Entry => [each, "failed"]);
  });

/** "test_name ok", with F or E for a failure. */
export const sympy = (lines: readonly string[]): Entry[] =>
  lines.flatMap((line): Entry[] => {
    const [, name, word = ""] = /^(test_\S+) (?:.* )?(ok|F|E)(?: +\[(?:OK|FAIL)\])?$/.exec(line.slice(0, 1000)) ?? [];
    return name ? [[name, statusOf(word)]] : [];
  });

/** The heading of a failure's traceback: "FILE:NAME", between underscores if the line has room. */
export const sympyFailures = (lines: readonly string[]): Entry[] =>
  lines.flatMap((line): Entry[] => {
    const name = /^(?:_+ )?\S+\.py:(test_\w+)(?: _+)?$/.exec(line.slice(0, 1000))?.[1];
    return name ? [[name, "failed"]] : [];
  });
