import { amended } from "../../experiment/amend.js";
import type { MethodPolicy } from "../../experiment/method.js";
import { InputError } from "../../input/error.js";
import { ChampionFrozen } from "../../record/decisions.js";
import { dataOf, type Event } from "../../record/events.js";
import { decisionsOf } from "../../record/method-steps.js";
import { tasksCompared } from "../../record/pairs.js";
import { championIn, championScores } from "../shared/champion.js";
import { type EvolveContract, openedStages } from "./contract.js";
import { ProposalDecision } from "./decisions.js";
import { evolutionSummary } from "./summary.js";

const isFrozen = (events: readonly Event[]): boolean => decisionsOf(events, ChampionFrozen).length > 0;

export const evolutionPolicy: MethodPolicy<EvolveContract> = {
  runs: () => ({ pinsModel: true }),
  canGoOn: ({ events, contract }) => !isFrozen(events) && !contract.closing,
  checkRaises({ events, contract }, { rounds }) {
    if (isFrozen(events) && amended(contract, { rounds }))
      throw new InputError(
        "--rounds: the search is over, as certification has begun. Start a new experiment from its champion.",
      );
  },
  champion: (record) => ({
    ...championIn(evolutionSummary(record)),
    origin: record.contract.origin,
    splits: record.contract.splits,
    stages: ["scorecard", "controls"],
    opened: openedStages(record.contract),
    candidateAt: (round) =>
      decisionsOf(record.events, ProposalDecision).find((each) => each.round === round)?.harness ?? undefined,
  }),
  tasksUsed: ({ events }) => ({
    train: dataOf(events, "run.ended").flatMap(({ place, task }) => (/^(scout|search)\//.test(place) ? task : [])),
    ...tasksCompared(events),
  }),
  scores: (record) => championScores(record, record.contract.splits),
};
