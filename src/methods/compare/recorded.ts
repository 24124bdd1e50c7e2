import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import { longTable } from "../../input/outside-results/long-table.js";
import { readTrials } from "../../input/outside-results/read.js";
import type { Trials } from "../../input/outside-results/row.js";
import { NoSuchColumn, readResults } from "../../input/results.js";
import { grouped } from "../../stats/grouped.js";
import { mean } from "../../stats/sums.js";
import { type TestSettings, testOf } from "../shared/test-settings.js";
import { compareSystems } from "./outside.js";
import { describeOutside, describeRecorded } from "./recorded-text.js";
import { recordedSummary } from "./summary.js";

/** Compares two columns of a table, or two systems in a file or a folder that has a record for each trial. */
export async function compareWithin(path: string, names: readonly [string, string], settings: TestSettings) {
  const ofSystems = (trials: Trials) => {
    const summary = compareSystems(trials, path, names, settings);
    return { summary, lines: describeOutside(summary) };
  };
  if (isFolder(path) || /\.(eval|jsonl?|parquet)$/i.test(path))
    return ofSystems(await readTrials(path, settings.metric));
  if (settings.metric !== undefined)
    throw new InputError("--metric means nothing with a table, which has one result for each trial.");
  try {
    const summary = compareRecorded(path, names, settings);
    return { summary, lines: describeRecorded(summary) };
  } catch (error) {
    if (!(error instanceof NoSuchColumn)) throw error;
    // Where this cannot even find a header, the missing column is the better message.
    const trials = await longTable(path).catch((own: Error) =>
      /, row \d+: /.test(own.message) ? Promise.reject(own) : undefined,
    );
    if (!trials) throw error;
    return ofSystems(trials);
  }
}

/** The rows of one task are its trials, and count as one unit. */
function compareRecorded(file: string, names: readonly [string, string], settings: TestSettings) {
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
