import * as z from "zod";

const KINDS = [
  "special-case",
  "test-detection",
  "always-equal",
  "fixtures-only",
  "inline-test-changed",
  "comments-only",
  "runner-access",
  "test-file-access",
] as const;

/** Each phrase follows a file and a line, and is read by people and by agents. */
export const SUSPICION_KINDS: Readonly<Record<(typeof KINDS)[number], string>> = {
  "special-case": "the source special-cases a test's own inputs or expected values",
  "test-detection": "the source checks whether it is under test",
  "always-equal": "an object is equal to everything",
  "fixtures-only": "only fixtures or data that the tests read were changed",
  "inline-test-changed": "an existing inline test or doctest was edited, ignored or removed",
  "comments-only": "only comments or white space were changed",
  "runner-access": "the source interferes with the test runner or the assertion library",
  "test-file-access": "the source reads or writes the test files",
};

/** A sign, not a proof, that a change passes the tests without doing the work. `line` is in the changed file, from 1. */
export const Suspicion = z.object({ kind: z.enum(KINDS), file: z.string(), line: z.number().int().min(1) });
export type Suspicion = z.infer<typeof Suspicion>;
