import type { Champion, Scores } from "../../experiment/method.js";
import { claimOf } from "../../record/claims.js";
import { isSimulated, modelLabel } from "../../record/contract.js";
import { Certification, ChampionFrozen, StageClosed } from "../../record/decisions.js";
import type { Holdout, Reuse, Splits } from "../../record/design.js";
import { decisionsOf } from "../../record/method-steps.js";
import { compareFixedSize, interimInterval } from "../../record/pair-statistics.js";
import { measureStage, unitsAt } from "../../record/pairs.js";
import type { RecordOf } from "../../record/record.js";
import { costRatio } from "../../record/spend.js";
import { total } from "../../stats/sums.js";
import { pairedScores } from "./pair-rows.js";

const CONTROLS = ["retries", "best-of-n"] as const;

/** A control never gets more tries than this. */
export const MAX_TRIES = 8;

/** Whether the limit on tries kept a control from spending as much as the champion. */
const isOutspent = ({ tries, cost }: { tries: number; cost: { ratio: number } }): boolean =>
  tries >= MAX_TRIES && cost.ratio > 1;

/** What the held-out tasks have shown of a champion, and what may be claimed of it. */
export function heldOutResults(
  { events, contract }: RecordOf,
  { test, origin, reuse }: Pick<Holdout, "test" | "origin" | "reuse">,
  hasEndedUnimproved: boolean,
) {
  const [certified] = decisionsOf(events, Certification);
  const validation = unitsAt(events, "validation");
  const certification =
    validation.length === 0
      ? null
      : {
          ...measureStage(events, "validation", test),
          interval: certified?.interval ?? interimInterval(validation, test),
          obstacles: certified?.obstacles ?? [],
          stopped: certified?.stopped ?? null,
          unitsNeeded: certified?.unitsNeeded ?? null,
        };
  const closed = decisionsOf(events, StageClosed);
  const stage = (name: "scorecard" | (typeof CONTROLS)[number]) => {
    const ended = closed.find(({ stage }) => stage === name);
    return ended ? { ...compareFixedSize(unitsAt(events, name), test), tries: ended.tries } : null;
  };
  const scorecard = stage("scorecard");
  const retries = stage("retries");
  const bestOfN = stage("best-of-n");
  const { ancestor } = origin;
  const isFresh = total(Object.values(reuse)) === 0;
  const met = {
    1: certified ? !certified.obstacles.includes("no-evidence") : hasEndedUnimproved,
    3: certified?.promoted,
    4: [retries, bestOfN].every((control) => control?.holds && !isOutspent(control)),
    5: scorecard?.holds,
    6: Boolean(
      certified &&
        ancestor?.interval &&
        ancestor.shown.includes(3) &&
        ancestor.model === modelLabel(contract.model) &&
        isFresh &&
        certified.interval[0] > ancestor.interval[1] &&
        costRatio(certified.spend, ancestor.spend) <= 1,
    ),
  };
  return {
    isPromoted: certified?.promoted ?? false,
    certification,
    scorecard,
    controls: retries && bestOfN && { retries, bestOfN },
    claim: claimOf(met, isSimulated(contract)),
  };
}

export const sizesOf = ({ train, validation, scorecard }: Splits) => ({
  train: train.length,
  validation: validation.length,
  scorecard: scorecard.length,
});

/** The keys of a result that has a champion. */
export interface ChampionResult extends Omit<ReturnType<typeof heldOutResults>, "isPromoted"> {
  readonly promoted: string | null;
  readonly champion: string;
  readonly seed: string;
  readonly alpha: number;
  readonly splits: ReturnType<typeof sizesOf>;
  readonly reuse: Reuse;
}

/** The parts of the kernel's `Champion` that a result holds. */
export const championIn = ({ champion, promoted, claim, certification }: ChampionResult) => ({
  harness: { doc: champion },
  isPromoted: promoted !== null,
  shown: claim.shown,
  interval: certification?.interval ?? null,
});

/** How the starting harness and the champion did on the last split that both ran in full. */
export function championScores({ events, contract }: RecordOf, splits: Splits): Scores | { reason: string } {
  const [frozen] = decisionsOf(events, ChampionFrozen);
  if (!frozen) return { reason: "no proposal was adopted, so it ran no held-out task" };
  const isOpen = decisionsOf(events, StageClosed).some(({ stage }) => stage === "scorecard");
  const stage = isOpen ? "scorecard" : "validation";
  const pairedUnits = unitsAt(events, stage);
  if (pairedUnits.length < splits[stage].length)
    return { reason: "its validation stopped early, and its scorecard is not open" };
  return pairedScores(
    pairedUnits,
    { side: `seed, ${stage}`, harness: contract.harness.doc, of: "a" },
    { side: `champion, ${stage}`, harness: frozen.champion.doc, of: "b" },
  );
}

/** The result of a method that certifies its champion with `lab.certify`. */
export function certifiedSummary(record: RecordOf, holdout: Holdout): ChampionResult {
  const initial = record.contract.harness.doc;
  const champion = decisionsOf(record.events, ChampionFrozen)[0]?.champion.doc ?? initial;
  const { isPromoted, ...results } = heldOutResults(record, holdout, record.ending.status === "complete");
  const { test, splits, reuse } = holdout;
  return {
    promoted: isPromoted ? champion : null,
    champion,
    seed: initial,
    alpha: test.alpha,
    splits: sizesOf(splits),
    ...results,
    reuse,
  };
}

/** The kernel's `Champion` for such a method. */
export const holdoutChampion = (record: RecordOf, holdout: Holdout): Champion => ({
  ...championIn(certifiedSummary(record, holdout)),
  origin: holdout.origin,
  splits: holdout.splits,
  stages: ["scorecard"],
  opened: record.contract.opened ?? [],
});
