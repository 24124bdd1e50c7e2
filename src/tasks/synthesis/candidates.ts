import { guard, matcher } from "../../../shell/guard.js";
import { languageOf } from "../../../shell/suspicions/tokens.js";
import { EMPTY, type Store, sorted, textOf } from "../../../shell/tree.js";
import { Draws } from "../../stats/draws.js";
import { grouped } from "../../stats/grouped.js";
import { isCode } from "../mining/commit.js";
import { protectionsOf, type TaskContent } from "../task.js";
import { type Fault, type FaultKind, type Located, SEEDED_KINDS } from "./fault.js";
import { judgeGuesser } from "./narrow.js";
import { revertsIn } from "./reverts.js";
import { faultsByDefinition } from "./seeded.js";

interface Wanted {
  readonly root: string;
  readonly kinds: readonly FaultKind[];
  /** Globs. With none, all files. */
  readonly paths: readonly string[];
  readonly seed: number;
}

const MAX_FAULTS = 20_000;
/** One candidate in this many is an undone fix, while there are any. */
const REVERT_EVERY = 4;
const NOT_SOURCE =
  /(^|\/)(dist|build|vendor|third_party|examples?|benche?s|benchmarks?|fuzz)\/|\.(min\.js|d\.[cm]?ts|pb\.go)$/;
const GENERATED = /^.{0,500}(DO NOT EDIT|@generated)/s;

/** The faults to try on a tree, in order. Every function gets one before any gets a second. */
export async function faultsToTry(
  task: TaskContent,
  { root, kinds, paths, seed }: Wanted,
  store: Store,
): Promise<Fault[]> {
  const { standing } = guard(protectionsOf(task), task.workspace, EMPTY, store);
  const isWanted = paths.length > 0 ? matcher(paths) : (path: string) => !NOT_SOURCE.test(path);
  const texts = sorted(task.workspace).flatMap(([path, entry]) => {
    const text = languageOf(path) ? textOf(entry, store) : undefined;
    return text === undefined ? [] : { path, text };
  });
  // A second copy of a file would show what was changed in the first.
  const copies = grouped(texts, ({ text }) => text);
  const sources = new Map(
    texts
      .filter(
        ({ path, text }) =>
          isCode(path) &&
          isWanted(path) &&
          standing(path) === "free" &&
          !GENERATED.test(text) &&
          copies.get(text)?.length === 1,
      )
      .map(({ path, text }) => [path, text]),
  );

  const isTried = ({ kind }: Fault) =>
    kinds.includes(kind) || (kinds.includes("combined") && isSeeded(kind) && !kinds.some(isSeeded));
  const draws = new Draws(seed, "faults");
  const ranked: { fault: Located; turn: number; rank: number }[] = [];
  for (const [path, text] of sources)
    for (const faults of await faultsByDefinition(path, text)) {
      const rank = draws.next();
      for (const [turn, fault] of inOrder(faults.filter(isTried), draws).entries()) ranked.push({ fault, turn, rank });
    }
  const seeded = ranked.sort((a, b) => a.turn - b.turn || a.rank - b.rank).map(({ fault }) => fault);
  const reverts = kinds.includes("revert") ? await revertsIn(root, sources) : [];
  const all = [
    ...reverts.map((fault, index) => ({ fault, at: (REVERT_EVERY - 1) * index })),
    ...seeded.map((fault, at) => ({ fault, at })),
  ].sort((a, b) => a.at - b.at);
  const likelyJudgeOf = judgeGuesser(task, store);
  return [...new Map(all.map(({ fault }) => [fault.id, fault])).values()]
    .slice(0, MAX_FAULTS)
    .map(({ clues, ...fault }) => ({ ...fault, likelyJudge: likelyJudgeOf(clues, fault.edits[0]?.path ?? "") }));
}

export const isSeeded = (kind: FaultKind): boolean => SEEDED_KINDS.some((each) => each === kind);

/** How often a function is removed or blanked, where a fault could be seeded in it instead. */
const REMOVAL_CHANCE = 0.15;

/** One function's faults, the kinds in turn and each line once. Its removal would share a cause with every other. */
function inOrder(faults: readonly Located[], draws: Draws): Located[] {
  const small = faults.filter(({ kind }) => isSeeded(kind));
  const whole = draws.pick(faults.filter(({ kind }) => !isSeeded(kind)));
  if (whole && (small.length === 0 || draws.next() < REMOVAL_CHANCE)) return [whole];
  const byKind = draws.shuffled([...grouped(draws.shuffled(small), ({ kind }) => kind).values()]);
  const inTurn = byKind.flatMap((own) => own.map((fault, turn) => ({ fault, turn }))).sort((a, b) => a.turn - b.turn);
  const used = new Set<string>();
  const first: Located[] = [];
  const later: Located[] = [];
  for (const { fault } of inTurn) {
    (fault.sites.some((site) => used.has(site)) ? later : first).push(fault);
    for (const site of fault.sites) used.add(site);
  }
  return [...first, ...later];
}
