import type { Blobs } from "../../../spine/blobs.js";
import { idsOf } from "../../record/design.js";
import { listed } from "../../record/words.js";
import type { Plan } from "../../report/method.js";
import { harnessRow } from "../../report/plan.js";
import { count, dollarsOrTokens, percent } from "../../report/text.js";
import { zOf } from "../../stats/paired.js";
import { USUAL_DISAGREEMENT } from "../../stats/power.js";
import { tOf } from "../../stats/student.js";
import { describeReuse } from "../shared/forecast-text.js";
import type { AblateContract } from "./contract.js";
import { tailsOf } from "./effects.js";
import { missingReferences } from "./missing.js";

export function planAblation(contract: AblateContract, blobs: Blobs): Plan {
  const { parts, trials, holdout, estimate, limits, model } = contract;
  const { splits, test } = holdout;
  const tasks = idsOf(splits.train).length;
  const runs = tasks * trials;
  const testRuns = 2 * holdout.trials * idsOf(splits.validation).length;
  const scorecardRuns = 2 * (contract.opened?.[0]?.trials ?? 0) * idsOf(splits.scorecard).length;
  const then =
    testRuns > 0
      ? `; then at most ${testRuns} to test a trimmed harness on ${count(splits.validation.length, "validation task")}`
      : "";
  return {
    work: `${count(parts.length, "part")}, on ${count(tasks, "task")} x ${trials}: ${count(runs, "run")}${then}`,
    maxRuns: runs + testRuns + scorecardRuns,
    units: Object.values(splits).flat(),
    harnesses: [harnessRow("harness", holdout.origin, contract.harness, blobs)],
    rows: parts.map(({ name, tokens }) => ["part", `${name}: about ${count(tokens, "token")}`]),
    forecast() {
      const gain = detectableGain(contract, runs / 2);
      const usd = estimate.usd && estimate.usd * (runs + testRuns);
      const price = dollarsOrTokens(usd, estimate.tokens * (runs + testRuns));
      const missing = missingReferences(contract, blobs);
      const warnings = [
        usd &&
          limits.maxUsd &&
          usd > limits.maxUsd &&
          "the cap may not pay for every run, and no part gets a verdict before the last. Raise --max-usd, or lower --trials.",
        testRuns === 0 &&
          "no task is held out, so a trimmed harness will be offered untested. Give it 50 tasks or more, or pass --holdout.",
        describeReuse(holdout.reuse),
        missing.length > 0 &&
          "the instructions name paths or commands that no task has, so agents may spend turns on them. Correct them first.",
      ];
      return {
        json: {
          perRun: estimate,
          runs,
          testRuns,
          detectableGain: gain,
          parts: parts.map(({ name, kind, tokens }) => ({ name, kind, tokens })),
          missing,
        },
        rows: [
          ...(model
            ? [["costs", `at most about ${price}, ${estimate.measured ? "as measured earlier" : "at a guess"}`]]
            : []),
          [
            "detects",
            `${gain < 1 ? `a part worth ${Math.round(100 * gain)} points, four times in five` : "even the largest gain may be missed"}; the error rate is ${percent(test.alpha)} over all parts`,
          ],
          ...missing.map(({ kind, name, parts }) => ["missing", `${name}: ${LACKS[kind]} (in ${listed(parts, 3)})`]),
        ],
        warnings: warnings.filter((warning) => typeof warning === "string"),
      };
    },
  };
}

const LACKS = {
  path: "no such path",
  program: "not on the sandbox's PATH",
  script: "no such script in a package.json",
  target: "no such target in a Makefile",
};

/** By a normal approximation. Two halves of a harness differ more than two runs of the same one, by about half again. */
function detectableGain(contract: AblateContract, pairs: number): number {
  const variance = 1.5 * (contract.estimate.disagreement ?? USUAL_DISAGREEMENT);
  const needed = tOf(tailsOf(contract).gain, contract.holdout.splits.train.length - 1) + zOf(0.2);
  const spread = needed ** 2 / (pairs - contract.parts.length);
  // A part worth g changes the result in at least that share of the pairs, so the variance is at least g(1 - g).
  const gain = Math.max(Math.sqrt(spread * variance), spread / (1 + spread));
  return Math.min(1, Math.round(100 * gain) / 100);
}
