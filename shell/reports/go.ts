import * as z from "zod";
import { merged, nested, type ReportReader, type TestResult } from "./result.js";

/** The output of `go test -v`, or of `go test -json`. */
export const readGo: ReportReader = (text) => merged([readText(text), readEvents(text)]);

type Ended = Omit<TestResult, "kind">;

/** A package's tests come before the line that names it. */
const readText: ReportReader = (text) => {
  const results: TestResult[] = [];
  const started = new Set<string>();
  let pending: Ended[] = [];
  let isGo = false;
  for (const line of text.split("\n")) {
    // What the code prints may have no newline, so Go's own text is looked for at the end of the line.
    const end = line.slice(-2000);
    const [, running] = /=== RUN {3}(\S+)$/.exec(end) ?? [];
    if (running) started.add(running);
    const ended = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(end);
    const [, mark = "", name = ""] = ended ?? [];
    if (ended && (started.delete(name) || end.slice(0, ended.index).trim() === ""))
      pending.push({ name, status: mark === "PASS" ? "pass" : mark === "FAIL" ? "fail" : "skip" });
    const [, ending, pack = ""] = /^(ok {2}|FAIL)\t(\S+)(?:\t| \[(?:build|setup) failed\])/.exec(line) ?? [];
    if (!ending) continue;
    isGo = true;
    for (const result of resultsOf(pack, pending, ending === "FAIL")) results.push(result);
    pending = [];
  }
  return isGo ? { results, incomplete: pending.length > 0 } : undefined;
};

const GoEvent = z.object({
  Action: z.enum(["pass", "fail", "skip"]),
  Package: z.string(),
  Test: z.string().optional(),
});

const readEvents: ReportReader = (text) => {
  const results: TestResult[] = [];
  const pending = new Map<string, Ended[]>();
  for (const [line] of text.matchAll(/^\{(?:"Time":"[^"\n]*",)?"Action":"(?:pass|fail|skip)".*\}$/gm)) {
    const event = parsed(line);
    if (!event) continue;
    const { Action: status, Package: pack, Test: name } = event;
    const tests = pending.get(pack) ?? [];
    pending.set(pack, tests);
    if (name) tests.push({ name, status });
    else {
      // A package is "skipped" when it has no test file.
      if (status !== "skip") for (const result of resultsOf(pack, tests, status === "fail")) results.push(result);
      pending.delete(pack);
    }
  }
  return results.length + pending.size > 0 ? { results, incomplete: pending.size > 0 } : undefined;
};

function parsed(line: string): z.infer<typeof GoEvent> | undefined {
  try {
    return GoEvent.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

function resultsOf(pack: string, tests: readonly Ended[], hasFailed: boolean): TestResult[] {
  if (tests.length === 0) return [{ name: pack, status: hasFailed ? "fail" : "pass", kind: "load" }];
  const parents = new Set(tests.map(({ name }) => name.replace(/\/[^/]*$|^[^/]*$/, "")));
  return tests.map(({ name, status }) => ({
    name: nested(pack, name),
    status,
    kind: parents.has(name) ? "group" : "test",
  }));
}
