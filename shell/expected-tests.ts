import { namesOf, type TestResult, without } from "./reports/result.js";
import { MAX_NAMES, type Reading, type Verdict, verdictOf } from "./verdict.js";

/**
 * `verdictOf`, with all that is known of the tests that should run. Those that the task names are expected too, and one
 * that only moved is not missed. The verdict also says what was skipped, and what the baseline could not list.
 */
export function fullVerdictOf(baseline: Reading, reading: Reading): Verdict {
  const now = reading.report?.results ?? [];
  const before = withMoves(withExpected(baseline), now);
  const report = before.length > 0 ? { incomplete: false, ...baseline.report, results: before } : baseline.report;
  const verdict = verdictOf({ ...baseline, report }, reading);

  const tests = now.filter(({ kind }) => kind === "test");
  const skipped = tests.filter(({ status }) => status === "skip");
  const unlisted = baseline.exitCode === 0 ? 0 : without(tests, before).length;
  return {
    ...verdict,
    ...(skipped.length > 0 && { skipped: skipped.length }),
    ...(verdict.green && { names: namesOf(skipped.slice(0, MAX_NAMES)).map((name) => name.slice(0, 200)) }),
    ...(unlisted > 0 && { unlisted }),
  };
}

/** The baseline's results, and the expected tests that it did not reach. */
function withExpected({ report, expected = [] }: Reading): TestResult[] {
  const results = report?.results ?? [];
  const wanted = expected.map((name): TestResult => ({ name, status: "pass", kind: "test" }));
  return [...results, ...without(wanted, results)];
}

/** Gives a test that is gone the name of a new one that is called the same, in another file or module. */
function withMoves(before: readonly TestResult[], now: readonly TestResult[]): TestResult[] {
  const isTest = ({ kind }: TestResult) => kind === "test";
  const gone = new Set(without(before.filter(isTest), now));
  const newNames = new Map<string, string[]>();
  for (const { name } of without(now.filter(isTest), before)) {
    const own = ownNameOf(name);
    if (!newNames.get(own)?.push(name)) newNames.set(own, [name]);
  }
  return before.map((test) =>
    gone.has(test) ? { ...test, name: newNames.get(ownNameOf(test.name))?.pop() ?? test.name } : test,
  );
}

/** A test's name without its file, module and groups. */
export function ownNameOf(name: string): string {
  const last = (name.split(" > ").at(-1) ?? "").replace(/^\S+\.rs - /, "");
  return /^[\w.:]+( - should panic| - compile( fail)?)?$/.test(last) ? (last.split(/::|\./).at(-1) ?? "") : last;
}
