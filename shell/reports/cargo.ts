import { nested, type ReportReader, type TestResult } from "./result.js";

/** The output of `cargo test`. */
export const readCargo: ReportReader = (text) => {
  const results: TestResult[] = [];
  let target = "";
  let started = 0;
  let ended = 0;
  for (const line of text.split("\n")) {
    target = /^ +(?:Running (?:unittests )?|(?=Doc-tests))(.+?)(?: \(|$)/.exec(line)?.[1] ?? target;
    if (/^running \d+ tests?$/.test(line)) started += 1;
    if (line.startsWith("test result: ")) ended += 1;
    const [, name, mark] = /^test (.+) \.\.\. (ok|FAILED|ignored)\b/.exec(line) ?? [];
    // A doc test is named by its line, which any edit above it moves.
    if (name)
      results.push({
        name: nested(target, name.replace(/ \(line \d+\)/, "")),
        status: mark === "ok" ? "pass" : mark === "FAILED" ? "fail" : "skip",
        kind: "test",
      });
  }
  // Only a test target that fails to build shows that there are tests to expect.
  const unbuilt = /^error: could not compile `([^`]+)` \((?:lib test|bin "[^"]+" test|test "[^"]+")\)/m.exec(text)?.[1];
  if (unbuilt) results.push({ name: unbuilt, status: "fail", kind: "load" });
  return started > 0 || unbuilt ? { results, incomplete: ended < started } : undefined;
};
