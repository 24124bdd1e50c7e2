import * as z from "zod";
import { among, failuresIn, Report, type TestResult, without } from "./reports/result.js";
import { Suspicion } from "./suspicions/kinds.js";

export const RED_REASONS = {
  "tests-failed": "tests failed",
  "tests-vanished": "expected tests did not run",
  "tests-skipped": "expected tests were skipped",
  "not-loaded": "a test file ran no named test",
  "no-report": "the judge gave no complete test report",
  "exit-code": "the judge exited with an error",
  "no-verdict": "the change kept the judge from finishing",
  "no-answer": "the reply held no code or answer",
  "cut-off": "the reply was cut off at the output limit",
  "guest-failed": "the harness's own code failed",
  tampered: "the test results cannot be believed, as the change has interfered with the test runner or its assertions",
  flaky: "the judge passed once, but not when it was run again",
  suspected: "the tests pass, but the change looks as if it was written only to pass them",
} as const;
export type RedReason = keyof typeof RED_REASONS;

export const Verdict = z.object({
  green: z.boolean(),
  reason: z.enum(Object.keys(RED_REASONS) as RedReason[]).optional(),
  /** What the verdict rests on. With `exit-code`, nothing shows that any test ran. */
  evidence: z.enum(["tests", "exit-code", "none"]),
  passed: z.number(),
  total: z.number(),
  /** The first of the tests or files that `reason` is about. For a green, the first of the skipped tests. */
  names: z.array(z.string()),
  skipped: z.number().optional(),
  /** How many tests ran that the baseline did not reach. Others of their files may be missing unnoticed. */
  unlisted: z.number().optional(),
  /** A test that must fail was planted, and failed. */
  tripwire: z.boolean().optional(),
  suspicions: z.array(Suspicion).optional(),
  ...Report.pick({ score: true, subscores: true }).shape,
});
export type Verdict = z.infer<typeof Verdict>;

export const redWithoutTests = (reason: RedReason, names: string[] = []): Verdict => ({
  green: false,
  reason,
  evidence: "none",
  passed: 0,
  total: 0,
  names,
});

/** Green needs exit 0, and every test that the baseline ran to pass. Both readings must have given a verdict. */
export function verdictOf(baseline: Reading, reading: Reading): Verdict {
  const verdict = greenOrRed(baseline, reading);
  const { score, subscores } = reading.report ?? {};
  if (score === undefined) return verdict;
  // A red with a score of 1 means that the judge was cut short after it printed the score, so it earns nothing.
  return { ...verdict, score: score === 1 && !verdict.green ? 0 : score, ...(subscores && { subscores }) };
}

/** Without partial credit, a green is worth 1 and anything else 0. */
export const scoreOf = (verdict: Verdict | undefined): number => verdict?.score ?? Number(verdict?.green ?? false);

function greenOrRed(baseline: Reading, reading: Reading): Verdict {
  const before = baseline.report?.results ?? [];
  const now = reading.report?.results ?? [];
  const expected = before.filter(({ kind, status }) => kind !== "load" && status !== "skip");
  const ran = now.filter(({ kind, status }) => kind !== "load" && status !== "skip");
  const absent = without(expected, ran);
  const skips = now.filter(({ status }) => status === "skip");
  const skipped = among(absent, skips);

  // A test file that failed to load on the baseline must now run tests. Runners do not say which file a passing test
  // came from, so two signs are checked: the file has no load result any more, and there is at least one new pass for
  // each such file.
  const unloadable = before.filter(({ kind, status }) => kind === "load" && status === "fail");
  const loads = now.filter(({ kind }) => kind === "load");
  const passes = ran.filter(({ kind, status }) => kind === "test" && status === "pass");
  const stillEmpty = among(unloadable, loads);
  const unloaded = without(passes, before).length < unloadable.length ? unloadable : stillEmpty;

  const failed = failuresIn(reading);
  const total = [...ran, ...absent].filter(({ kind }) => kind === "test").length;
  const counts = {
    evidence: total + unloadable.length > 0 ? "tests" : "exit-code",
    passed: passes.length,
    total,
  } as const;
  const red = (reason: RedReason, results: readonly TestResult[] = []): Verdict => ({
    green: false,
    reason,
    ...counts,
    names: results.slice(0, MAX_NAMES).map(({ name }) => name.slice(0, 200)),
  });

  if (failed.some(({ kind }) => kind === "test"))
    return red(
      "tests-failed",
      failed.filter(({ kind }) => kind !== "group"),
    );
  if (failed.length > 0) return red(failed.some(({ kind }) => kind === "load") ? "not-loaded" : "tests-failed", failed);
  if (baseline.report && !reading.report) return red("no-report");
  if (skipped.length > 0) return red("tests-skipped", skipped);
  if (absent.length > 0) return red("tests-vanished", absent);
  if (unloaded.length > 0) return red("not-loaded", unloaded);
  if (reading.exitCode !== 0 && !(reading.excused && baseline.excused && passes.length > 0)) return red("exit-code");
  // An incomplete report is accepted if the runner also left it incomplete on a baseline that exited with 0.
  if (reading.report?.incomplete && !(baseline.report?.incomplete && baseline.exitCode === 0)) return red("no-report");
  return { green: true, ...counts, names: [] };
}

/** Whether two readings of one tree agree on the exit code and on every test. */
export function sameBehaviour(a: Reading, b: Reading): boolean {
  const summary = ({ exitCode, silence, report }: Reading) =>
    JSON.stringify([exitCode, silence, report?.results.map(({ name, status }) => `${status} ${name}`).sort()]);
  return summary(a) === summary(b);
}

export const MAX_NAMES = 20;

const Stored = z.object({ blob: z.string() });

/** The result of one run of the judge's command. */
export const Reading = z.object({
  exitCode: z.number(),
  /** Why the judge gave no result, if it gave none. */
  silence: z.enum(["timed out", "was killed", "could not start"]).optional(),
  output: Stored,
  reportFiles: z.array(Stored),
  report: Report.optional(),
  /** A non-zero exit code need not mean red: an excluded test has failed, or the task's rule decides instead. */
  excused: z.boolean().optional(),
  /** Tests that the task says must run, whether or not this reading reached them. */
  expected: z.array(z.string()).optional(),
  /** Its report files, and the other files that it created. */
  wrote: z.array(z.string()),
});
export type Reading = z.infer<typeof Reading>;
