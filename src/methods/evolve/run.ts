import { loadHarness } from "../../harness/harness.js";
import { certify } from "../../lab/certify.js";
import type { Algorithm } from "../../lab/lab.js";
import { type Pairing, sideOf } from "../../lab/pairs.js";
import type { Spend } from "../../record/spend.js";
import { LeakDetector } from "../../tasks/leaks.js";
import { PromptCopies } from "../../tasks/prompt-copies.js";
import { Candidate } from "./candidate.js";
import { type EvolveContract, gateTermsOf, openedStages } from "./contract.js";
import { pairsFor, runsPerVisit } from "./forecast.js";
import { FrontierSearch } from "./frontier.js";
import { Pool } from "./pool.js";
import { ProposalLog } from "./proposals.js";
import { RunBudget } from "./run-budget.js";
import { ScreenSearch } from "./screen.js";
import { RaceSearch } from "./search.js";
import { runStage } from "./stages.js";
import { Training } from "./training.js";

const POOL_STRATEGIES = { screen: ScreenSearch, frontier: FrontierSearch };

/** Searches on train, then certifies the champion once, on tasks that the search never saw. */
export const evolve: Algorithm<EvolveContract> = async (contract, lab) => {
  const { splits, recipe, test, pooling, closing } = contract;
  const pairSettings = { seed: contract.seed, test, taskNamed: lab.task };
  const budget = new RunBudget(contract, lab);
  const training = new Training(
    splits.train.flatMap(({ tasks }) => tasks.map(lab.task)),
    contract,
    budget,
  );
  const leaks = new LeakDetector(
    contract.tasks.map(({ id }) => lab.task(id)),
    lab.blobs,
  );
  const initial = new Candidate(loadHarness(contract.harness, lab.blobs), lab);
  const proposals = new ProposalLog(
    { leaks, prompts: new PromptCopies(training.all) },
    initial,
    lab.blobs,
    contract.proposer === "outside",
  );
  const context = { contract, training, budget };
  const search = pooling
    ? new POOL_STRATEGIES[pooling.selector](new Pool(lab, context, pooling, proposals, initial))
    : new RaceSearch(lab, context, proposals, initial);
  const openStages = async (champion: Candidate, searched: Spend) => {
    for (const opening of openedStages(contract))
      await runStage(lab, { contract, initial, champion, pairSettings, searched }, opening);
  };

  let reason = await search.run();
  // A champion that led on partial credit alone could not be promoted, so the validation tasks are kept from it.
  const neverScored = () =>
    recipe.giveUp !== undefined && !training.hasScored && reason !== "rewritten" && reason !== "done";
  for (let pass = 0; search.champion === initial || neverScored(); pass++) {
    if (search.champion !== initial) reason = "no-greens";
    await lab.at("search", `end-${pass}`).record({ kind: "unimproved", reason });
    if (closing) return openStages(initial, lab.spent());
    if (!budget.isAmended) return;
    reason = await search.run();
  }

  const { champion } = search;
  const searched = lab.spent();
  // A rewrite had no race, so its cost is unknown, and its certification gets all the remaining budget.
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
    a: sideOf(initial.harness),
    b: sideOf(champion.harness),
    trials,
  };
  const gateBudget = { read: () => budget.read(), left: () => budget.left(markup), count: budget.count.bind(budget) };
  await lab.at("validation").record(await certify(lab, { terms: gateTermsOf(contract), pairing, budget: gateBudget }));

  await openStages(champion, searched);
};
