import * as z from "zod";

export const TestResult = z.object({
  /** With the names of its groups: "parser > reads dates". */
  name: z.string(),
  status: z.enum(["pass", "fail", "skip"]),
  /** A group holds other tests. A load result says only whether a file could be run. */
  kind: z.enum(["test", "group", "load"]),
});
export type TestResult = z.infer<typeof TestResult>;

export const Report = z.object({
  results: z.array(TestResult),
  /** The report breaks off, so more tests may exist than it names. */
  incomplete: z.boolean(),
  /** From 0 to 1, where the judge gives partial credit. `subscores` are further figures of the same kind, by name. */
  score: z.number().optional(),
  subscores: z.record(z.string(), z.number()).optional(),
});
export type Report = z.infer<typeof Report>;

/** One format. Gives undefined for text that is not in it. */
export type ReportReader = (text: string) => Report | undefined;

/** A group's name is repeated for each of its tests, so a long or deep one is cut. */
export const nested = (group: string, name: string): string =>
  group ? `${group.slice(0, MAX_GROUP_NAME)} > ${name}` : name;

const MAX_GROUP_NAME = 1000;

export function merged(reports: readonly (Report | undefined)[]): Report | undefined {
  const present = reports.filter((report) => report !== undefined);
  if (present.length === 0) return undefined;
  return {
    results: present.flatMap(({ results }) => results),
    incomplete: present.some(({ incomplete }) => incomplete),
  };
}

/**
 * Splits `results` by whether `names` lists them. Names may repeat, so each entry of `names` matches at most one
 * result.
 */
export function pairOff(
  results: readonly TestResult[],
  names: readonly string[],
): { paired: TestResult[]; left: TestResult[] } {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const paired: TestResult[] = [];
  const left: TestResult[] = [];
  for (const result of results) {
    const count = counts.get(result.name) ?? 0;
    counts.set(result.name, count - 1);
    (count > 0 ? paired : left).push(result);
  }
  return { paired, left };
}

/** The results that have a namesake in `others`. */
export const among = (results: readonly TestResult[], others: readonly TestResult[]): TestResult[] =>
  pairOff(results, namesOf(others)).paired;

/** The results that have no namesake in `others`. */
export const without = (results: readonly TestResult[], others: readonly TestResult[]): TestResult[] =>
  pairOff(results, namesOf(others)).left;

export const namesOf = (results: readonly TestResult[]): string[] => results.map(({ name }) => name);

/** One run of a judge. */
interface Reported {
  readonly report?: Pick<Report, "results"> | undefined;
}

/** The tests that ended in one of these ways. Groups and load results are left out. */
export const testsOf = ({ report }: Reported, ...statuses: TestResult["status"][]): TestResult[] =>
  report?.results.filter(({ kind, status }) => kind === "test" && statuses.includes(status)) ?? [];

/** All that failed: tests, groups, and files that did not load. */
export const failuresIn = ({ report }: Reported): TestResult[] =>
  report?.results.filter(({ status }) => status === "fail") ?? [];

/** Those of `tests` that did not pass in this run. */
export const notPassing = (tests: readonly TestResult[], run: Reported): TestResult[] =>
  without(tests, testsOf(run, "pass"));
