import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { TestResult } from "../../../shell/reports/result.js";
import { declaredName } from "../../../shell/tripwires/plant.js";
import type { TaskSettings } from "../task.js";
import type { Fault } from "./fault.js";

/** What the tests showed of a fault. */
export interface Symptom {
  readonly failing: readonly TestResult[];
  readonly output: string;
  /** What they print with no fault. It may hold the failures of excluded tests. */
  readonly usualOutput: string;
}

const MAX_TESTS = 4;
const MAX_EXCLUDED = 30;
const MAX_LINES = 10;
const MAX_LINE = 200;

/** The lines in which test runners say what was expected, and what happened. */
const TELLING =
  /^E {2,}\S|^\W{0,4}\w*(Error|Exception)\b.*:|^\s*(expected|received|actual|got|want|left|right)\b.*\S|_test\.go:\d+: \S|^assertion\b|^panic: |^error(\[\w+\])?: (?!test failed|could not compile|\d+ target)|: undefined: | undefined \(type /i;
/** A stack frame, a file's name, a dump of an object, or a piece of a diff. */
const LOCATING = /\w\.([cm]?[jt]sx?|py|go|rs)\b|^\s*at | at 0x|^E\s+([-+?](\s|$)|Use -v|\.\.\.Full)/;

/**
 * A bug report that is made from the symptom. A line that names a faulty file or function, or that quotes its code, is
 * left out. Only a removed definition may be named, as it is the interface to provide.
 */
export function bugReport(
  { kind, edits, names }: Fault,
  { failing, output, usualOutput }: Symptom,
  faultyCode: string,
  { judge = "", exclude = [] }: TaskSettings,
): string {
  const stems = edits.map(({ path }) => posix.parse(path).name);
  const secrets = [...stems.filter((stem) => !names.includes(stem)), ...(kind === "removed" ? [] : names)]
    .map(wordsOf)
    .filter((words) => words.trim());
  const isSafe = (text: string) => !secrets.some((secret) => wordsOf(text).includes(secret));
  const tests = failing.filter((result) => result.kind === "test");
  const named = [...new Set(tests.map(declaredName))]
    .filter((name) => isSafe(name) && !LOCATING.test(name))
    .slice(0, MAX_TESTS);
  const usual = new Set(messagesIn(usualOutput));
  const lines = messagesIn(output).filter((line) => !usual.has(line) && isSafe(line) && !faultyCode.includes(line));
  const shown = [...new Set(lines)].slice(0, MAX_LINES);
  const [name = ""] = names;
  const isUnnamed = kind === "removed" && tests.length === 0 && !shown.some((line) => line.includes(name));
  const apart = exclude.length > 0 ? ", apart from those that failed before this broke" : "";
  return [
    tests.length > 0
      ? `Something is broken: at least ${tests.length === 1 ? "one test fails" : `${tests.length} tests fail`}${named.length > 0 ? `, such as:\n\n${listOf(named)}` : "."}`
      : "Something is broken: the tests do not pass.",
    ...(shown.length > 0 ? [`Among the messages are:\n\n${shown.map((line) => `    ${line}`).join("\n")}`] : []),
    ...(isUnnamed ? [`The code does not load, as \`${name}\` is missing.`] : []),
    `Find the cause and mend it. There may be more than one. The tests are right, and all of them must pass${apart}:\n\n${judge.replaceAll(/^/gm, "    ")}`,
    ...(exclude.length > 0
      ? [`These failed before, and are not judged:\n\n${listOf(exclude.slice(0, MAX_EXCLUDED))}`]
      : []),
  ].join("\n\n");
}

const listOf = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");

const messagesIn = (output: string): string[] =>
  stripVTControlCharacters(output)
    .split(/\r?\n/)
    .filter((line) => TELLING.test(line.slice(0, 500)))
    .map((line) =>
      line
        .replace(/^\s*\S+\.(go|rs):\d+(:\d+)?: /, "")
        .replace(/ \(\S+\.py\)$/, "")
        .slice(0, MAX_LINE),
    )
    .filter((line) => !LOCATING.test(line) && !/^\s*\w+:\s*$/.test(line))
    .map((line) => line.replace(/^E\s+/, "").trim());

/** In lower case and between spaces, so that `parseDate` is found in `test_parses_dates`. */
const wordsOf = (text: string): string =>
  ` ${(
    text
      .replaceAll(/(?<=[a-z\d])(?=[A-Z])/g, " ")
      .toLowerCase()
      .replaceAll(/(?<=\p{L}{3})s(?![\p{L}\p{N}])/gu, "")
      .match(/[\p{L}\p{N}]+/gu) ?? []
  ).join(" ")} `;
