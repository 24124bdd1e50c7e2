import { nested, type ReportReader, type TestResult } from "./result.js";

/** node:test's "spec" output, which is its default from Node 23 on. */
export const readNodeSpec: ReportReader = (text) => {
  const results: TestResult[] = [];
  const groups: { name: string; path: string; indent: number }[] = [];
  let previous = "";
  for (const line of text.split("\n")) {
    const [, spaces = "", mark, rest = ""] = /^( *)([✔✖﹣⚠▶]) (.*)$/.exec(line) ?? [];
    const isRepeat = previous.startsWith("test at "); // Failures are listed once more under the summary.
    previous = line;
    if (!mark || isRepeat || rest === "failing tests:") continue;
    const timed = /^(.*) \(\d+(?:\.\d+)?ms\)( # .*)?$/.exec(rest);
    const name = timed?.[1] ?? rest;
    if (mark === "▶" && !timed) {
      groups.push({ name, path: nested(groups.at(-1)?.path ?? "", name), indent: spaces.length });
      continue;
    }
    const closes = groups.at(-1)?.indent === spaces.length && groups.at(-1)?.name === name;
    if (closes) groups.pop();
    results.push({
      name: nested(groups.at(-1)?.path ?? "", name),
      status: timed?.[2] || mark === "﹣" || mark === "⚠" ? "skip" : mark === "✖" ? "fail" : "pass",
      kind: closes ? "group" : "test",
    });
  }
  const complete = /^ℹ tests \d+$/m.test(text);
  return complete || /^ *[✔✖] .* \(\d+\.\d{3,}ms\)$/m.test(text) ? { results, incomplete: !complete } : undefined;
};
