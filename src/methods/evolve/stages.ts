import { withoutLayers } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { once, type Pairing, type PairSettings, runValue, runWholeStage, type Side, sideOf } from "../../lab/pairs.js";
import { isCheckMetric } from "../../record/checks.js";
import type { Opening } from "../../record/design.js";
import { isEvidence } from "../../record/outcome.js";
import { costRatio, type Spend, sum } from "../../record/spend.js";
import { Draws } from "../../stats/draws.js";
import { mean, total } from "../../stats/sums.js";
import { MAX_TRIES } from "../shared/champion.js";
import type { Candidate } from "./candidate.js";
import type { EvolveContract } from "./contract.js";
import { replayLayers } from "./replay-layers.js";

/**
 * The stages that a user can open once the champion is frozen. Each runs all of its tasks, so that early stopping
 * cannot bias its result.
 */

interface FinishedSearch {
  readonly contract: EvolveContract;
  readonly initial: Candidate;
  readonly champion: Candidate;
  readonly pairSettings: PairSettings;
  /** What the search cost. */
  readonly searched: Spend;
}

export async function runStage(lab: Lab, search: FinishedSearch, { stage, trials }: Opening): Promise<void> {
  const { contract, initial, champion, pairSettings } = search;
  const units = contract.splits[stage === "scorecard" ? "scorecard" : "validation"];
  const visit = (name: Pairing["stage"], a: Side, b: Side, tries: number) =>
    runWholeStage(lab, { ...pairSettings, stage: name, a, b, trials }, units, tries);
  // Every control and every ablation faces the same runs of the champion.
  const evolved = once(sideOf(champion.harness));
  if (stage === "scorecard") {
    await visit("scorecard", champion === initial ? evolved : sideOf(initial.harness), evolved, 1);
    const { layers = [] } = contract.closing ? await replayLayers(lab.at("scorecard"), champion.harness, []) : {};
    for (const layer of layers)
      await visit(`without-${layer}`, sideOf(withoutLayers(champion.harness, [layer])), evolved, 1);
    return;
  }

  // Round a fractional number of tries up or down at random, from the contract's random seed.
  const whole = (tries: number, task: string, trial: number) =>
    Math.floor(tries + new Draws(contract.seed, "tries", task, trial).next());
  const attempts = Math.min(initial.harness.knobs.attempts, contract.limits.attempts);
  const samples = equalCostRuns(search);
  const retries = retriesFor(samples, initial);
  const retrying: Side = (here, task, trial) =>
    sideOf(initial.harness, attempts * whole(retries, task.id, trial))(here, task, trial);
  const bestOf: Side = async (here, task, trial) => {
    const numbers = Array.from({ length: whole(samples, task.id, trial) }, (_, number) => number);
    const runs = await here.wave(numbers, (number) => sideOf(initial.harness)(here.at(number), task, trial));
    const { metric } = contract.test;
    const isFull = (run: (typeof runs)[number]) => isCheckMetric(metric) && runValue(run, metric) === 1;
    const best =
      runs.find(isFull) ??
      runs.find(({ outcome }) => outcome === "green") ??
      runs.find(({ outcome }) => !isEvidence(outcome)) ??
      runs.toSorted((a, b) => runValue(b, metric) - runValue(a, metric))[0];
    return {
      outcome: best?.outcome ?? "interrupted",
      last: best?.last,
      checks: best?.checks ?? [],
      spend: sum(runs.map(({ spend }) => spend)),
      seconds: total(runs.map(({ seconds }) => seconds)),
    };
  };
  await visit("retries", retrying, evolved, retries);
  await visit("best-of-n", bestOf, evolved, samples);
}

/**
 * How many runs of the starting harness cost as much as one of the champion, with the search's cost spread over the
 * horizon. It uses train runs, so that validation results cannot influence their own control. A rewrite has no train
 * runs, and is assumed to cost the most that it may.
 */
function equalCostRuns({ contract, initial, champion, searched }: FinishedSearch): number {
  const runs = initial.allRuns;
  const searchInRuns = costRatio(searched, sum(runs.map(({ spend }) => spend))) * runs.length;
  // Its ratio is from the few runs of its race. From version 3, the runs that it has made since then count too.
  const isComparable = contract.version >= 3 && [...champion.runs.keys()].some((task) => initial.runs.has(task));
  const { cost: measured } = isComparable ? champion.against(initial) : champion.ratios;
  const cost = champion.runs.size > 0 ? measured : contract.maxCostRatio;
  return Math.min(MAX_TRIES, Math.max(1, cost + searchInRuns / contract.horizon));
}

/** Retries end at the first green, so the same money buys more of them. */
function retriesFor(runs: number, initial: Candidate): number {
  const failureRates = [...initial.runs.keys()].map((task) => 1 - initial.rateOn(task));
  let left = runs;
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const price = mean(failureRates.map((rate) => rate ** tries));
    if (price > left) return tries + left / price;
    left -= price;
  }
  return MAX_TRIES;
}
