import { grouped } from "../../stats/grouped.js";
import { naturally } from "../../stats/natural-order.js";
import { total } from "../../stats/sums.js";
import { roundUsd, type Spend, sum } from "../spend.js";
import { addUsd } from "./price.js";
import type { PartCost, RunActivity } from "./run-tally.js";

/** What the agent did in some runs. Each list has its largest entry first. */
export interface Activity {
  /** The runs that were read, and those whose blobs are withheld or damaged. */
  readonly runs: number;
  readonly unreadRuns: number;
  /** Of the agent's own calls. */
  readonly spend: Spend;
  /** `runs` are those in which a request held the part. */
  readonly parts: readonly (PartCost & { runs: number })[];
  /** In how many runs each was offered, and opened. */
  readonly skills: readonly { name: string; offered: number; opened: number }[];
  /** `runs` are those in which it failed. */
  readonly failedCommands: readonly {
    command: string;
    failures: number;
    uses: number;
    runs: number;
    toldBy: string[];
  }[];
  /** `runs` are those with a repeat, and `mostReads` the most reads of the file in any run. */
  readonly rereadFiles: readonly { path: string; repeats: number; runs: number; mostReads: number }[];
  readonly turns: readonly (RunActivity["turns"][number] & { turns: number })[];
}

/** The length of the lists of commands and files. Commands that the instructions asked for have as many places again. */
const MAX_LISTED = 10;

export function totalActivity(all: readonly (RunActivity | null)[]): Activity {
  const runs = all.filter((run) => run !== null);
  const parts = byKey(runs, (run) => run.parts, "name").map((own) => {
    const usd = own.map((each) => each.usd).reduce(addUsd);
    return {
      name: own[0].name,
      kind: own[0].kind,
      runs: own.filter(({ calls }) => calls > 0).length,
      calls: total(own.map(({ calls }) => calls)),
      tokens: total(own.map(({ tokens }) => tokens)),
      usd: usd && roundUsd(usd),
    };
  });
  const skills = byKey(runs, (run) => run.skills, "name").map((own) => ({
    name: own[0].name,
    offered: own.filter(({ isOffered }) => isOffered).length,
    opened: own.filter(({ isOpened }) => isOpened).length,
  }));
  const commands = byKey(runs, (run) => run.commands, "command").flatMap((own) => {
    const failed = own.filter(({ hasFailed }) => hasFailed);
    const toldBy = [...new Set(failed.flatMap((each) => each.toldBy))].sort(naturally);
    const counts = { failures: failed.length, uses: own.length, runs: new Set(failed.map(({ run }) => run)).size };
    return failed.length > 0 ? { command: own[0].command, ...counts, toldBy } : [];
  });
  const files = byKey(runs, (run) => run.reads, "path").flatMap((own) => {
    const repeats = own.filter(({ isRepeat }) => isRepeat);
    const mostReads = [...grouped(own, ({ run }) => run).values()].reduce(
      (most, { length }) => Math.max(most, length),
      0,
    );
    const counts = { repeats: repeats.length, runs: new Set(repeats.map(({ run }) => run)).size, mostReads };
    return repeats.length > 0 ? { path: own[0].path, ...counts } : [];
  });
  const turns = [
    ...grouped(
      runs.flatMap((run) => run.turns),
      ({ kind, tool = "" }) => `${kind} ${tool}`,
    ),
  ]
    .sort(([a], [b]) => naturally(a, b))
    .map(([, own]) => ({ ...own[0], turns: own.length }));

  const failedMost = commands.sort((a, b) => b.failures - a.failures);
  const told = new Set(failedMost.filter(({ toldBy }) => toldBy.length > 0).slice(0, MAX_LISTED));
  return {
    runs: runs.length,
    unreadRuns: all.length - runs.length,
    spend: sum(runs.map(({ spend }) => spend)),
    parts: parts.sort((a, b) => (b.usd ?? 0) - (a.usd ?? 0) || b.tokens - a.tokens),
    skills: skills.sort((a, b) => b.opened - a.opened),
    failedCommands: failedMost.filter((each, rank) => rank < MAX_LISTED || told.has(each)),
    rereadFiles: files.sort((a, b) => b.repeats - a.repeats).slice(0, MAX_LISTED),
    turns: turns.sort((a, b) => b.turns - a.turns),
  };
}

/** The entries of all runs, each with its run's number, in groups that are sorted by their key. */
function byKey<Key extends string, T extends Record<Key, string>>(
  runs: readonly RunActivity[],
  entriesOf: (run: RunActivity) => readonly T[],
  key: Key,
) {
  const entries = runs.flatMap((each, run) => entriesOf(each).map((entry) => ({ ...entry, run })));
  return [...grouped(entries, (entry): string => entry[key])].sort(([a], [b]) => naturally(a, b)).map(([, own]) => own);
}
