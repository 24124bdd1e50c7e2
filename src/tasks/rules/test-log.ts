import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { type Rule, resultsOf } from "./rule.js";
import { django, djangoFailures, type Entry, pytest, pytestDetails, sympy, sympyFailures } from "./test-log-lines.js";

const Gold = z.strictObject({
  runner: z.enum(["pytest", "django", "sympy"]),
  failToPass: z.array(z.string()).min(1),
  passToPass: z.array(z.string()),
});
type Gold = z.infer<typeof Gold>;

/** SWE-bench's rule: the listed tests decide, under the names that its lists use. One that the log lacks has failed. */
export const testLogBy = (readers: Record<Gold["runner"], (lines: readonly string[]) => Entry[]>): Rule<Gold> => ({
  reads: "output",
  gold: Gold,
  mark(log, { runner, failToPass, passToPass }) {
    const lines = stripVTControlCharacters(log).split("\n");
    const statuses = new Map(readers[runner](lines.map((line) => line.trim())));
    return resultsOf([
      ...failToPass.map((name) => [name, statuses.get(name) === "passed"] as const),
      ...passToPass.map((name) => [name, (statuses.get(name) ?? "failed") !== "failed"] as const),
    ]);
  },
});

/** A name's last entry counts. So a failure stands, whatever the code under test prints after it. */
export const failuresLast = (entries: readonly Entry[]): Entry[] => [
  ...entries.filter(([, status]) => status !== "failed"),
  ...entries.filter(([, status]) => status === "failed"),
];

export const testLog = testLogBy({
  pytest: (lines) => failuresLast([...pytest(lines), ...pytestDetails(lines)]),
  django: (lines) => failuresLast([...django(lines), ...djangoFailures(lines)]),
  sympy: (lines) => failuresLast([...sympy(lines), ...sympyFailures(lines)]),
});
