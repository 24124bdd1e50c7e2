import { readResults } from "../../input/results.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import { type TestSettings, testOf } from "../shared/test-settings.js";
import { recordedSummary } from "./summary.js";

/** Compares two columns of recorded results. The rows of one task are its trials, and count as one unit. */
export function compareRecorded(file: string, names: readonly [string, string], settings: TestSettings) {
  const { rows, skipped, taskColumn, repeatingColumn } = readResults(file, names);
  const rates = [...grouped(rows, ({ task }) => task)].map(([unit, own]) => ({
    unit,
    a: mean(own.map(({ a }) => a)),
    b: mean(own.map(({ b }) => b)),
  }));
  return {
    file,
    skipped,
    taskColumn,
    repeatingColumn,
    similarNames: similarAmong(rates.map(({ unit }) => unit)),
    a: { label: names[0] },
    b: { label: names[1] },
    ...recordedSummary(rates, rows.length, testOf(settings)),
  };
}

/** Names that may be one task typed in two ways. They count as separate tasks, so the reader is told. */
function similarAmong(names: readonly string[]): string[] {
  const plain = (name: string) =>
    name
      .normalize("NFKC")
      .toLowerCase()
      .replaceAll(/\s|\.$/g, "");
  return [...grouped(names, plain).values()].filter((alike) => alike.length > 1).flat();
}
