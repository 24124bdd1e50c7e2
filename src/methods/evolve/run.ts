import { loadHarness } from "../../harness/harness.js";
import { certify } from "../../lab/certify.js";
import type { Algorithm } from "../../lab/lab.js";
import { type Pairing, sideOf } from "../../lab/pairs.js";
import type { Spend } from "../../record/spend.js";
import { LeakDetector } from "../../tasks/leaks.js";
import { type EvolveContract, gateTermsOf, openedStages } from "./contract.js";
import { pairsFor, runsPerVisit } from "./forecast.js";
import { Frontier } from "./frontier.js";
import { Pool } from "./pool.js";
import { Proposals } from "./proposals.js";
import { RunBudget } from "./run-budget.js";
import { Screen } from "./screen.js";
import { Search } from "./search.js";
import { runStage } from "./stages.js";
import { Contender, Training } from "./training.js";

const POOLED = { screen: Screen, frontier: Frontier };

/** Searches on train, then certifies the champion once, on tasks that the search never saw. */
export const evolve: Algorithm<EvolveContract> = async (contract, lab) => {
  const { splits, recipe, test, pooling, closing } = contract;
  const taskNamed = lab.task;
  const pairSettings = { seed: contract.seed, test, taskNamed };
  const budget = new RunBudget(contract, lab);
  const training = new Training(
    splits.train.flatMap(({ tasks }) => tasks.map(taskNamed)),
    recipe.recent,
    budget,
  );
  const leaks = new LeakDetector(
    contract.tasks.map(({ id }) => taskNamed(id)),
    lab.blobs,
  );
  const seed = new Contender(loadHarness(contract.harness, lab.blobs), lab);
  const proposals = new Proposals(leaks, seed, lab.blobs);
  const track = { contract, training, budget };
  const search = pooling
    ? new POOLED[pooling.selector](new Pool(lab, track, pooling, proposals, seed))
    : new Search(lab, track, proposals, seed);
  const openStages = async (searched: Spend) => {
    for (const opening of openedStages(contract))
      await runStage(lab, { contract, seed, champion: search.champion, pairSettings, searched }, opening);
  };

  let reason = await search.run();
  for (let pass = 0; search.champion === seed; pass++) {
    await lab.at("search", `end-${pass}`).record({ kind: "unimproved", reason });
    if (closing) return openStages(lab.spent());
    if (!budget.isAmended) return;
    reason = await search.run();
  }

  const { champion } = search;
  const searched = lab.spent();
  // An unraced rewrite has no price yet, and is given all that is left.
  const markup = Math.max(1, (1 + champion.ratios.cost) / 2);
  const runs =
    reason === "rewritten"
      ? budget.left(markup)
      : Math.min(budget.left(markup), Math.max(budget.heldBack, recipe.heldBack.pairs * runsPerVisit(contract)));
  const trials = pairsFor(runs, contract);
  await lab.at("search").record({ kind: "frozen", champion: champion.ref, reason, pairs: trials });

  const pairing: Pairing = {
    ...pairSettings,
    stage: "validation",
    a: sideOf(seed.harness),
    b: sideOf(champion.harness),
    trials,
  };
  const gateBudget = { read: () => budget.read(), left: () => budget.left(markup), count: budget.count.bind(budget) };
  await lab.at("validation").record(await certify(lab, { terms: gateTermsOf(contract), pairing, budget: gateBudget }));

  await openStages(searched);
};
