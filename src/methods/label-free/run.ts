import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { removeFolder } from "../../../shell/folder.js";
import { asFolder } from "../../harness/edits.js";
import { guestText, PROGRAM_FILE } from "../../harness/guests.js";
import { type Harness, loadHarness, storeHarness } from "../../harness/harness.js";
import type { Algorithm, Lab } from "../../lab/lab.js";
import { once, runAllPairs, sideOf } from "../../lab/pairs.js";
import { idsOf } from "../../record/design.js";
import { type Spend, sum, tokensOf } from "../../record/spend.js";
import { applyChanges } from "../../tasks/apply.js";
import { blinded } from "../../tasks/blind-task.js";
import { type BatchResult, costOf, evolveOn, withProgram } from "./batch.js";
import type { LabelFreeContract } from "./contract.js";
import { HarnessWritten } from "./decisions.js";
import { judgeAfterCommit } from "./judge-after-commit.js";
import { COMMITTED_FOLDER } from "./summary.js";

/** Evolves the program on each batch of a stream, with no verdict, and carries the choice on to the next. */
export const labelFree: Algorithm<LabelFreeContract> = async (contract, lab) => {
  const { branches, rounds, maxProgram, maxSamples, closing } = contract;
  const initial = loadHarness(contract.harness, lab.blobs);
  const done: BatchResult[] = [];
  let incumbent = initial;
  for (const [number, ids] of contract.batches.entries()) {
    const here = lab.at("batch", number);
    const tasks = ids.map(lab.task);
    if (closing && !(await canAffordBatch(here, contract, done, ids.length))) break;
    const blind = tasks.map((task) => blinded(task, lab.blobs));
    const sharing = here.blind().sharing();
    const evolved = await evolveOn(
      sharing,
      { number, tasks: blind, branches, rounds, maxProgram, seed: contract.seed },
      incumbent,
    );
    incumbent = evolved.committed.harness;
    await here.step(HarnessWritten, async () => ({ harness: written(incumbent, lab) }));
    if (closing) done.push(evolved);
    else await judgeAfterCommit(here, { ...evolved, number, initial, tasks, blind, sharing, maxSamples });
  }

  if (!closing) return;

  const { units, trials, test } = closing;
  const b = once(sideOf(incumbent));
  const a = incumbent === initial ? b : sideOf(initial);
  await runAllPairs(lab, { stage: "scorecard", a, b, trials, seed: contract.seed, test, taskNamed: lab.task }, units);
};

function written(harness: Harness, { dir, blobs }: Lab) {
  const folder = join(dir, COMMITTED_FOLDER);
  const whole = withProgram(harness, guestText(harness.files, PROGRAM_FILE, blobs), blobs);
  removeFolder(folder);
  mkdirSync(folder);
  applyChanges(realpathSync(folder), asFolder(whole, blobs), blobs);
  return storeHarness(harness, blobs);
}

/**
 * In a matrix cell: whether the caps can pay for one more batch, priced as the most expensive so far, and then for the
 * scorecard.
 */
async function canAffordBatch(
  lab: Lab,
  contract: LabelFreeContract,
  done: readonly BatchResult[],
  tasks: number,
): Promise<boolean> {
  const limits = await lab.limits();
  const runs = done.flatMap(({ programs }) => programs.flatMap(({ results }) => results)).length;
  const closing = 2 * (contract.closing?.trials ?? 0) * idsOf(contract.closing?.units ?? []).length;
  const needs = (of: (spend: Spend) => number) =>
    of(sum(done.map(({ spend }) => spend))) +
    Math.max(0, ...done.map(({ spend }) => of(spend))) +
    Math.max(0, ...done.map(({ committed }) => (closing * of(costOf([committed]))) / committed.results.length));
  return (
    runs + tasks * (1 + contract.branches * contract.rounds) <= (limits.maxRuns ?? Infinity) &&
    needs(tokensOf) <= limits.maxTokens &&
    needs(({ usd }) => usd ?? 0) <= (limits.maxUsd ?? Infinity)
  );
}
