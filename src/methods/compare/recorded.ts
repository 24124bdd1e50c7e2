import { readResults } from "../../input/results.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import { type TestSettings, testOf } from "../shared/test-settings.js";
import { recordedSummary } from "./summary.js";

/** Compares two columns of recorded results. The rows of one task are its trials, and count as one unit. */
export function compareRecorded(file: string, names: readonly [string, string], settings: TestSettings) {
  const { rows, skipped } = readResults(file, names);
  const rates = [...grouped(rows, ({ task }) => task)].map(([unit, own]) => ({
    unit,
    a: mean(own.map(({ a }) => a)),
    b: mean(own.map(({ b }) => b)),
  }));
  return {
    file,
    skipped,
    a: { label: names[0] },
    b: { label: names[1] },
    ...recordedSummary(rates, rows.length, testOf(settings)),
  };
}
