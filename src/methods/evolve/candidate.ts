import type { DocRef } from "../../../spine/blobs.js";
import { type Harness, storeHarness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import { runValue } from "../../lab/pairs.js";
import type { Run } from "../../lab/results.js";
import type { Test } from "../../record/design.js";
import { isEvidence } from "../../record/outcome.js";
import { costRatio, type Spend, sum, tokensOf } from "../../record/spend.js";
import { timesAsMany } from "../../record/usage.js";
import { mean, total } from "../../stats/sums.js";

/** A harness in the search, with its runs on train tasks. */
export class Candidate {
  readonly ref: DocRef;
  readonly runs = new Map<string, Run[]>();
  /** Its cost, its time and its green rate, as multiples of the starting harness's. */
  ratios = { cost: 1, time: 1, greens: 1 };

  constructor(
    readonly harness: Harness,
    lab: Lab,
  ) {
    this.ref = storeHarness(harness, lab.blobs);
  }

  on(task: string): readonly Run[] {
    return this.runs.get(task) ?? [];
  }

  /** A run without evidence counts as a failure. */
  rateOn(task: string, metric?: Test["metric"]): number {
    return mean(this.on(task).map((run) => (metric ? runValue(run, metric) : Number(run.succeeded))));
  }

  get allRuns(): Run[] {
    return [...this.runs.values()].flat();
  }

  get tokensPerRun(): number {
    const runs = this.allRuns;
    return Math.round(tokensOf(sum(runs.map(({ spend }) => spend))) / runs.length);
  }

  get greens(): number {
    return this.allRuns.filter(({ outcome }) => outcome === "green").length;
  }

  /** Its latest failure on each task where it has one. */
  get failures(): Run[] {
    return [...this.runs.values()].flatMap((runs) => runs.findLast(isFailure) ?? []);
  }

  /**
   * Its cost, time and green rate as multiples of `other`'s, over the tasks that both have run. Tasks on which `other` was invalid
   * are left out, as their cost means nothing.
   */
  against(other: Candidate): Candidate["ratios"] {
    const shared = [...this.runs.keys()].filter(
      (task) => other.runs.has(task) && !other.on(task).some(({ outcome }) => outcome === "invalid-harness"),
    );
    // Each side's sum is scaled by the other's count, so that both stand for the same runs.
    const costs = (own: Candidate, scale: Candidate): Spend =>
      sum(shared.map((task) => scaled(sum(own.on(task).map(({ spend }) => spend)), scale.on(task).length)));
    const time = (own: Candidate) => total(shared.map((task) => mean(own.on(task).map(({ seconds }) => seconds))));
    // That `other` lost the few shared tasks does not make its greens infinitely dear, if it has won others.
    const isWon = shared.some((task) => other.rateOn(task) > 0);
    const rate = (own: Candidate) => mean((isWon ? shared : [...own.runs.keys()]).map((task) => own.rateOn(task)));
    return {
      greens: timesAsMany(rate(this), rate(other)),
      cost: costRatio(costs(this, other), costs(other, this)),
      time: time(other) > 0 ? time(this) / time(other) : 1,
    };
  }
}

const isFailure = ({ outcome, succeeded }: Run): boolean => isEvidence(outcome) && !succeeded;

const scaled = (spend: Spend, times: number): Spend => ({
  ...spend,
  usd: spend.usd && spend.usd * times,
  inputTokens: spend.inputTokens * times,
  outputTokens: spend.outputTokens * times,
});
