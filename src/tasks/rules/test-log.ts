import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { type Rule, resultsOf } from "./rule.js";

type Status = "passed" | "skipped" | "failed";
type Statuses = Map<string, Status>;

const Gold = z.strictObject({
  runner: z.enum(["pytest", "django", "sympy"]),
  failToPass: z.array(z.string()).min(1),
  passToPass: z.array(z.string()),
});

/** SWE-bench's rule: the listed tests decide, under the names that its lists use. One that the log lacks has failed. */
export const testLog: Rule<z.infer<typeof Gold>> = {
  reads: "output",
  gold: Gold,
  mark(log, { runner, failToPass, passToPass }) {
    const statuses = { pytest, django, sympy }[runner](
      stripVTControlCharacters(log)
        .split("\n")
        .map((line) => line.trim()),
    );
    return resultsOf([
      ...failToPass.map((name) => [name, statuses.get(name) === "passed"] as const),
      ...passToPass.map((name) => [name, (statuses.get(name) ?? "failed") !== "failed"] as const),
    ]);
  },
};

const statusOf = (word: string): Status =>
  /^(PASSED|XFAIL|ok|OK)$/.test(word) ? "passed" : /^(SKIPPED|skipped)/.test(word) ? "skipped" : "failed";

/** From the summary of -rA, or the lines of -v. A failure stands, whatever the code under test prints after it. */
function pytest(lines: readonly string[]): Statuses {
  const statuses: Statuses = new Map();
  for (const line of lines) {
    const [first = "", second = ""] = line.split(/\s+/, 2);
    const [word, text] = WORD.test(first) ? [first, line.slice(first.length).trim()] : [second, first];
    if (!WORD.test(word)) continue;
    for (const name of namesOf(word === "PASSED" ? text : text.replace(/ - .*/, "")))
      if (statuses.get(name) !== "failed") statuses.set(name, statusOf(word));
  }
  return statuses;
}

const WORD = /^(PASSED|FAILED|ERROR|SKIPPED|XFAIL)$/;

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
function django(lines: readonly string[]): Statuses {
  const statuses: Statuses = new Map();
  let waiting: string | undefined;
  for (const line of lines) {
    const parts = line.split(/ \.\.\.(?: +|$)/);
    const last = parts.pop() ?? "";
    if (parts.length > 0) waiting = parts.join(" ... ");
    if (/^(ok|OK|FAIL|ERROR|skipped\b.*|expected failure|unexpected success)$/.test(last) && waiting !== undefined) {
      statuses.set(waiting, statusOf(last));
      waiting = undefined;
    } else if (parts.length > 1) waiting = parts[0];
  }
  return statuses;
}

/** "test_name ok", with F or E for a failure. */
function sympy(lines: readonly string[]): Statuses {
  const statuses: Statuses = new Map();
  for (const line of lines) {
    const [, name, word = ""] = /^(test_\S+) (?:.* )?(ok|F|E)(?: +\[(?:OK|FAIL)\])?$/.exec(line.slice(0, 1000)) ?? [];
    if (name) statuses.set(name, statusOf(word));
  }
  return statuses;
}
