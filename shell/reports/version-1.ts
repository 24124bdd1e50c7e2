/** How version 1 of the judge's rules read Go and Cargo. Stored experiments are audited by these, so they must not change. */

import { nested, type ReportReader, type TestResult } from "./result.js";

/** The output of `go test -v`, in which a package's tests come before the line that names it. */
export const readGoVersion1: ReportReader = (text) => {
  const results: TestResult[] = [];
  let pending: TestResult[] = [];
  let isGo = false;
  for (const line of text.split("\n")) {
    const [, mark, name = ""] = /^\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    if (mark)
      pending.push({ name, status: mark === "PASS" ? "pass" : mark === "FAIL" ? "fail" : "skip", kind: "test" });
    const [, ending, pack = ""] = /^(ok {2}|FAIL)\t(\S+)(?:\t| \[(?:build|setup) failed\])/.exec(line) ?? [];
    if (!ending) continue;
    isGo = true;
    const parents = new Set(pending.map((test) => test.name.replace(/\/[^/]*$|^[^/]*$/, "")));
    for (const test of pending)
      results.push({ ...test, name: nested(pack, test.name), kind: parents.has(test.name) ? "group" : "test" });
    if (pending.length === 0) results.push({ name: pack, status: ending === "FAIL" ? "fail" : "pass", kind: "load" });
    pending = [];
  }
  return isGo ? { results, incomplete: pending.length > 0 } : undefined;
};

/** The output of `cargo test`. */
export const readCargoVersion1: ReportReader = (text) => {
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
