import { merged, nested, type ReportReader, type TestResult } from "./result.js";

/** One run, from its first line to its summary, or to the end of the text if it was cut short. */
const RUN = /^ +Starting \d+ tests? across \d+ binar[\s\S]*?(?:^ +Summary \[|$(?![\s\S]))/gm;
const RESULT = /^ *(?:TRY \d+ )?([A-Z][A-Z+ -]{2,14}) \[[ \d.s]+\] (?:\([^)\n]*\) )?(\S+) +(\S.*)$/gm;

/** The output of `cargo nextest run`. */
export const readNextest: ReportReader = (text) =>
  merged(
    [...text.matchAll(RUN)].map(([run]) => {
      // A test that is tried again has a line for each try, and the last counts.
      const results = new Map<string, TestResult>();
      for (const [, mark = "", binary = "", test = ""] of run.matchAll(RESULT)) {
        if (/^(START|SLOW|RETRY|DELAY|SETUP)/.test(mark)) continue;
        const name = nested(binary, test);
        const status = mark === "PASS" || mark === "LEAK" ? "pass" : mark === "SKIP" ? "skip" : "fail";
        results.set(name, { name, status, kind: "test" });
      }
      return { results: [...results.values()], incomplete: !run.endsWith("Summary [") };
    }),
  );

/** nextest quotes a failed test's own output, which would be read as a run of `cargo test`. */
export const withoutNextest = (text: string): string => text.replaceAll(RUN, "");
