import * as z from "zod";
import { nested, type ReportReader, type TestResult } from "./result.js";

/** Jest's JSON report. Vitest writes the same, and so does our plugin for Mocha. */
export const readJest: ReportReader = (text) => {
  if (!text.startsWith("{")) return undefined;
  let report: z.infer<typeof JestReport>;
  try {
    report = JestReport.parse(JSON.parse(text));
  } catch {
    return { results: [], incomplete: true };
  }
  const results = report.testResults.flatMap(({ name: file, status, assertionResults }): TestResult[] => {
    const tests = assertionResults.map(
      ({ ancestorTitles, title, status, isHook }): TestResult => ({
        name: [...ancestorTitles, title].filter(Boolean).reduce(nested, file),
        status: status === "passed" ? "pass" : status === "failed" ? "fail" : "skip",
        // A hook that fails is reported under its own name, and one that passes is not reported at all.
        kind: isHook ? "load" : "test",
      }),
    );
    const failedByItself = status === "failed" && tests.every((test) => test.status !== "fail");
    return tests.length === 0 || failedByItself
      ? [...tests, { name: file, status: failedByItself ? "fail" : "pass", kind: "load" }]
      : tests;
  });
  return { results, incomplete: report.unfinished ?? false };
};

const JestReport = z.object({
  unfinished: z.boolean().optional(),
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string().optional(),
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          isHook: z.boolean().optional(),
        }),
      ),
    }),
  ),
});
