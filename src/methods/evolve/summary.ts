import { claimOf } from "../../record/claims.js";
import { type ContractOf, isSimulated, modelLabel } from "../../record/contract.js";
import type { Proposed } from "../../record/decisions.js";
import { dataOf, decisionsOf, type Event } from "../../record/events.js";
import { anytimeInterval, measure, weighFixed } from "../../record/pair-statistics.js";
import { costRatio, sum } from "../../record/spend.js";
import { total } from "../../stats/sums.js";
import { secondsAt, unitsAt } from "../compare/summary.js";

const CONTROLS = ["retries", "best-of-n"] as const;

/** A control never gets more tries than this. */
export const MAX_TRIES = 8;

/** Whether the limit on tries kept a control from spending as much as the champion. */
const isOutspent = ({ tries, cost }: { tries: number; cost: { ratio: number } }): boolean =>
  tries >= MAX_TRIES && cost.ratio > 1;

/** An evolution's result, also where it was cut short. */
export function evolutionSummary(events: readonly Event[], contract: ContractOf<"evolve">) {
  const { test, harness, origin, reuse, splits, goal, gate } = contract;
  const proposals = decisionsOf(events, "proposal");
  const [frozen] = decisionsOf(events, "frozen");
  const [certified] = decisionsOf(events, "certification");
  // Pruning can undo all that was adopted.
  const latest = dataOf(events, "decision.made").findLast(
    ({ decision }) => decision.kind === "unimproved" || (decision.kind === "proposal" && decision.fate === "adopted"),
  )?.decision;
  const champion = frozen?.champion ?? (latest?.kind === "proposal" ? latest.harness : undefined) ?? harness;
  const validation = unitsAt(events, "validation");
  const certification =
    validation.length === 0
      ? null
      : {
          ...measure(validation),
          interval: certified?.interval ?? anytimeInterval(validation, test),
          seconds: secondsAt(events, "validation"),
          obstacles: certified?.obstacles ?? [],
          stopped: certified?.stopped ?? null,
          unitsNeeded: certified?.unitsNeeded ?? null,
        };

  const closed = decisionsOf(events, "closed");
  const stage = (name: "scorecard" | (typeof CONTROLS)[number]) => {
    const ended = closed.find(({ stage }) => stage === name);
    return ended ? { ...weighFixed(unitsAt(events, name), test), tries: ended.tries } : null;
  };
  const scorecard = stage("scorecard");
  const retries = stage("retries");
  const bestOfN = stage("best-of-n");
  const { ancestor } = origin;
  const isFresh = total(Object.values(reuse)) === 0;
  const met = {
    1: certified ? !certified.obstacles.includes("no-evidence") : decisionsOf(events, "unimproved").length > 0,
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
    promoted: certified?.promoted ? champion.doc : null,
    champion: champion.doc,
    seed: harness.doc,
    goal,
    gate,
    alpha: test.alpha,
    generation: (ancestor?.generation ?? 0) + 1,
    splits: { train: splits.train.length, validation: splits.validation.length, scorecard: splits.scorecard.length },
    searchEnded: frozen?.reason ?? decisionsOf(events, "unimproved").at(-1)?.reason ?? null,
    proposals: proposals.map(({ kind: _, parent, harness, ...rest }) => ({
      ...rest,
      parent: parent.doc,
      harness: harness?.doc ?? null,
    })),
    predictions: scorePredictions(proposals),
    selector: contract.pooling?.selector ?? "race",
    pruning: decisionsOf(events, "pruning").map(({ layer, greens, dropped }) => ({ layer, greens, dropped })),
    frontier: (decisionsOf(events, "frontier").at(-1)?.best ?? []).map((best) => ({
      ...best,
      harness: best.harness.doc,
    })),
    certification,
    scorecard,
    controls: retries && bestOfN && { retries, bestOfN },
    runsUsed: dataOf(events, "run.ended").length,
    proposerSpend: sum(dataOf(events, "role.answered").map(({ spend }) => spend)),
    reuse,
    claim: claimOf(met, isSimulated(contract)),
  };
}

/** How well the proposer foresaw its races. Nothing reads this but people: no decision rests on a prediction. */
function scorePredictions(proposals: readonly Proposed[]) {
  const raced = proposals.flatMap(({ flips, risks, race }) =>
    (race?.tasks ?? []).map(({ task, difference }) => ({
      difference,
      flips: flips.includes(task),
      risks: risks.includes(task),
    })),
  );
  const score = (named: "flips" | "risks", sign: number) => {
    const tested = raced.filter((each) => each[named]);
    return {
      predicted: total(proposals.map((proposal) => (proposal.race ? proposal[named].length : 0))),
      tested: tested.length,
      right: tested.filter(({ difference }) => Math.sign(difference) === sign).length,
    };
  };
  const unnamed = raced.filter(({ flips, risks }) => !flips && !risks);
  return {
    flips: score("flips", 1),
    risks: score("risks", -1),
    unnamed: {
      tested: unnamed.length,
      gained: unnamed.filter(({ difference }) => difference > 0).length,
      lost: unnamed.filter(({ difference }) => difference < 0).length,
    },
  };
}
