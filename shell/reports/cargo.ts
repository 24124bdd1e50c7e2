import { withoutNextest } from "./nextest.js";
import { nested, type ReportReader, type TestResult } from "./result.js";

/** The output of `cargo test`. */
export const readCargo: ReportReader = (text) => {
  const targets: { name: string; lines: string[] }[] = [];
  let name = "";
  for (const line of withoutNextest(text).split("\n")) {
    name = /^ +(?:Running (?:unittests )?|(?=Doc-tests))(.+?)(?: \(|$)/.exec(line)?.[1] ?? name;
    if (/^running \d+ tests?$/.test(line)) targets.push({ name, lines: [] });
    else targets.at(-1)?.lines.push(line);
  }
  const results = targets.flatMap(resultsOf);
  // Only a test target that fails to build shows that there are tests to expect.
  const unbuilt = /^error: could not compile `([^`]+)` \((?:lib test|bin "[^"]+" test|test "[^"]+")\)/m.exec(text)?.[1];
  if (unbuilt) results.push({ name: unbuilt, status: "fail", kind: "load" });
  return targets.length > 0 || unbuilt
    ? { results, incomplete: targets.some(({ lines }) => !lines.some(isSummary)) }
    : undefined;
};

const isSummary = (line: string): boolean => line.startsWith("test result: ");

/** What the code prints can come before "test NAME ...", and between that and its mark. */
const TEST_LINE = /(?:^test (.{1,1000}?)|test (\S{1,500}(?: - .{1,500}?)?)) \.\.\. (ok|FAILED|ignored)?/;

/** A test whose mark was pushed away has passed if its target ended, and does not list it among the failures. */
function resultsOf({ name: target, lines }: { name: string; lines: readonly string[] }): TestResult[] {
  const hasEnded = lines.some(isSummary);
  const listStart = lines.lastIndexOf("failures:");
  const listed = new Set(listStart < 0 ? [] : lines.slice(listStart).map((line) => line.trim()));
  const details = lines.findIndex((line) => line === "failures:" || line === "successes:");
  return lines.slice(0, details < 0 ? undefined : details).flatMap((line): TestResult[] => {
    const [, whole, part, mark] = (line.includes(" ... ") && TEST_LINE.exec(line)) || [];
    const name = whole ?? part;
    if (!name || (!mark && !hasEnded)) return [];
    const hasFailed = mark === "FAILED" || listed.has(name.replace(/ - (should panic|compile( fail)?)$/, ""));
    const status = hasFailed ? "fail" : mark === "ignored" ? "skip" : "pass";
    // A doc test is named by its line, which any edit above it moves.
    return [{ name: nested(target, name.replace(/ \(line \d+\)/, "")), status, kind: "test" }];
  });
}
