import { dataOf } from "../../record/events.js";
import { decisionIn, decisionsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { sum } from "../../record/spend.js";
import { total } from "../../stats/sums.js";
import { heldOutResults, sizesOf } from "../shared/champion.js";
import type { EvolveContract } from "./contract.js";
import { Leaders, ProposalDecision, Pruned, SearchFrozen, Unimproved } from "./decisions.js";
import { describeDetail } from "./reasons.js";

/** An evolution's result, also where it was cut short. */
export function evolutionSummary(record: RecordOf<EvolveContract>) {
  const { events, contract } = record;
  const { test, harness, origin, reuse, splits, goal, gate } = contract;
  const proposals = decisionsOf(events, ProposalDecision);
  const [frozen] = decisionsOf(events, SearchFrozen);

  // Pruning can undo all that was adopted.
  const adopted = events
    .flatMap((event) => {
      const proposal = decisionIn(event, ProposalDecision);
      return decisionIn(event, Unimproved)
        ? harness
        : proposal?.fate === "adopted"
          ? (proposal.harness ?? harness)
          : [];
    })
    .at(-1);
  const champion = frozen?.champion ?? adopted ?? harness;
  const unimproved = decisionsOf(events, Unimproved);
  const { isPromoted, certification, scorecard, controls, claim } = heldOutResults(
    record,
    contract,
    unimproved.length > 0,
  );
  return {
    promoted: isPromoted ? champion.doc : null,
    champion: champion.doc,
    seed: harness.doc,
    goal,
    gate,
    alpha: test.alpha,
    generation: (origin.ancestor?.generation ?? 0) + 1,
    splits: sizesOf(splits),
    searchEnded: frozen?.reason ?? unimproved.at(-1)?.reason ?? null,
    proposals: proposals.map(({ kind: _, parent, harness, ...rest }) => ({
      ...rest,
      detail: describeDetail(rest.detail),
      parent: parent.doc,
      harness: harness?.doc ?? null,
    })),
    predictions: scorePredictions(proposals),
    selector: contract.pooling?.selector ?? "race",
    pruning: decisionsOf(events, Pruned).map(({ layer, greens, dropped }) => ({ layer, greens, dropped })),
    frontier: (decisionsOf(events, Leaders).at(-1)?.best ?? []).map((best) => ({
      ...best,
      harness: best.harness.doc,
    })),
    certification,
    scorecard,
    controls,
    runsUsed: dataOf(events, "run.ended").length,
    proposer: contract.proposer ?? "call",
    proposerSpend: sum(
      [
        ...dataOf(events, "role.answered").filter(({ role }) => role === "proposer"),
        ...dataOf(events, "attempt.worked").filter(({ unjudged, place }) => unjudged && /^search\/\d+$/.test(place)),
      ].map(({ spend }) => spend),
    ),
    reuse,
    claim,
  };
}

/** How often the proposer's predictions came true. This is only reported: no decision depends on it. */
function scorePredictions(proposals: readonly ProposalDecision[]) {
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

export type EvolveResult = ReturnType<typeof evolutionSummary>;
