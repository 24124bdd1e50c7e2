import type * as z from "zod";
import { knobsApart } from "../../harness/form.js";
import { type Harness, loadHarness, NO_HARNESS, storeHarness } from "../../harness/harness.js";
import { type Catalog, type Change, changed, changesOf, nextChange } from "../../harness/mutations.js";
import type { Lab } from "../../lab/lab.js";
import type { Run } from "../../lab/results.js";
import { NOTHING, type Spend, sum } from "../../record/spend.js";
import { Draws } from "../../stats/draws.js";
import { answerOf, type Task } from "../../tasks/task.js";
import { type Admitted, rulesAfter } from "../shared/rule-extraction.js";
import type { CohortContract } from "./contract.js";
import { type Pair, RulesAdmitted, type Turn } from "./decisions.js";
import { heirOf, type Lineage } from "./lineage.js";
import { CONTRAST } from "./places.js";
import { author, extractor, reviser } from "./prompts.js";

interface TurnContext {
  readonly contract: CohortContract;
  readonly lab: Lab;
  readonly generation: number;
  readonly task: Task;
  readonly catalog: Catalog;
}

/**
 * One generation of one lineage: get a harness, run it, run its contrast, and decide what the next generation inherits.
 */
export async function takeTurn(context: TurnContext, lineage: Lineage): Promise<{ next: Lineage; turn: Turn }> {
  const { contract, lab, generation, task } = context;
  const runAt = (here: Lab, harness: Harness | { invalid: string }) =>
    here.run(harness, task, contract.revision ? { reviser: reviser(task) } : {});

  const { origin, harness, change, spend } = await harnessFor(context, lineage);
  const parent = change && lineage.heir;
  const [run, parentRun] = await lab.wave(parent ? [harness, parent] : [harness], (each) =>
    runAt(each === harness ? lab : lab.at(CONTRAST), each),
  );
  if (!run) throw new Error("A wave gives a result for every item.");
  const valid = "invalid" in harness ? undefined : harness;
  const inherited = contract.inherit === "executed" ? run.executed : valid;
  let pair = change && parentRun && pairOf(change, parentRun, run);

  // The gated-rules arm writes a new harness every time, so it has no mutants. To give its extractor evidence, each
  // green harness is mutated once.
  const learns = lineage.arm === "gated-rules" && run.outcome === "green" ? inherited : undefined;
  const mutant = learns && mutantOf(context, lineage, learns);
  if (mutant) pair = pairOf(mutant.change, run, await runAt(lab.at(CONTRAST), mutant.harness));
  const pairs = [...lineage.pairs, ...(pair ? [pair] : [])];
  const extracted = learns
    ? await extractRules(context, { ...lineage, pairs }, learns, run)
    : { rules: [...lineage.rules], rejected: [], spend: NOTHING };

  const cost = sum([spend, run.spend, extracted.spend]);
  const heir = heirOf(lineage, { harness: inherited, run, cost, parentRun });
  const ref = (each: Harness | undefined) => (each ? storeHarness(each, lab.blobs) : null);
  return {
    next: { ...lineage, heir, rules: extracted.rules, pairs },
    turn: {
      kind: "turn",
      arm: lineage.arm,
      lineage: lineage.index,
      generation,
      task: task.id,
      origin,
      parent: ref(lineage.heir),
      harness: ref(valid),
      executed: ref(run.executed),
      outcome: run.outcome,
      cost,
      pair: pair ?? null,
      heir: ref(heir),
      rules: extracted.rules,
      rejectedRules: extracted.rejected,
    },
  };
}

interface TurnHarness {
  readonly origin: Turn["origin"];
  readonly harness: Harness | { invalid: string };
  readonly change?: Change;
  readonly spend: Spend;
}

async function harnessFor(context: TurnContext, lineage: Lineage): Promise<TurnHarness> {
  const { contract, lab, task } = context;
  if (lineage.arm === "fixed")
    return { origin: "given", harness: loadHarness(contract.harness, lab.blobs), spend: NOTHING };
  if (lineage.heir) {
    const mutant = mutantOf(context, lineage, lineage.heir);
    return mutant
      ? { origin: "mutant", ...mutant, spend: NOTHING }
      : { origin: "inherited", harness: lineage.heir, spend: NOTHING };
  }
  const answer = await lab.askRole(author(task, lineage.rules, contract.limits.attempts));
  return {
    origin: "authored",
    harness: answer.ok ? { ...NO_HARNESS, knobs: answer.value } : { invalid: answer.error },
    spend: answer.spend,
  };
}

/** Undefined when the catalog offers no legal change. */
function mutantOf(
  { contract, catalog, generation }: TurnContext,
  lineage: Lineage,
  parent: Harness,
): { harness: Harness; change: Change } | undefined {
  const draws = new Draws(contract.seed, "mutation", lineage.arm, lineage.index, generation);
  const change = nextChange(
    changesOf(parent.knobs, catalog, contract.limits.attempts),
    lineage.pairs.map((pair) => pair.change),
    draws,
  );
  return change && { harness: { ...parent, knobs: changed(parent.knobs, change) }, change };
}

function pairOf(change: Change, parent: Run, mutant: Run): Pair {
  const apart = parent.executed && mutant.executed ? knobsApart(parent.executed.knobs, mutant.executed.knobs) : [];
  return { change, parent: parent.outcome, mutant: mutant.outcome, apart, revised: parent.revised || mutant.revised };
}

async function extractRules(
  { lab, task }: TurnContext,
  { rules, pairs }: Lineage,
  { knobs }: Harness,
  run: Run,
): Promise<z.infer<typeof Admitted> & { spend: Spend }> {
  const answer = await lab.askRole(extractor(knobs, run.attempts, rules, pairs));
  // This is a recorded step because it depends on wording: words from the extractor's own prompt do not count as a
  // leak.
  const admission = await lab.step(RulesAdmitted, () => {
    const { secret, open } = answerOf(task, run.changes, lab.blobs);
    const form = extractor(knobs, run.attempts, [], []).prompt;
    return rulesAfter(rules, answer, run.key, { taskId: task.id, secret, open: [...open, form] });
  });
  return { ...admission, spend: answer.spend };
}
