/** What an experiment can claim. A level above 3 is claimed only if every level from 3 up to it is met. */
export const CLAIMS = {
  1: "the apparatus works",
  2: "a human's change is better",
  3: "a proposed change is certified",
  4: "it beats equal-spend retries",
  5: "it holds on the scorecard or another model",
  6: "later generations improve faster at equal budget",
} as const;
export type Level = keyof typeof CLAIMS;

export interface Claim {
  /** 0 until the experiment has come to its result. */
  readonly level: Level | 0;
  readonly text: string;
  /** Every level whose own condition is met, even if a lower level's is not. */
  readonly shown: Level[];
}

export function claimOf(met: Partial<Record<Level, boolean>>, simulated: boolean): Claim {
  const needs = (level: Level): Level[] => (level === 1 ? [] : level > 3 ? [1, 3] : [1]);
  const shown = ([1, 2, 3, 4, 5, 6] as const).filter(
    (level) => met[level] && needs(level).every((each) => met[each]) && !(simulated && level > 1),
  );
  const level = shown.findLast((each) => shown.filter((other) => other >= 3 && other <= each).length >= each - 2);
  return { level: level ?? 0, text: level ? CLAIMS[level] : "nothing yet", shown };
}
