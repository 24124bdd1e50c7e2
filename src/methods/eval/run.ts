import { loadHarness } from "../../harness/harness.js";
import type { Algorithm } from "../../lab/lab.js";
import { GivenAnswers } from "../../record/answers.js";
import { loadChanges } from "../../record/changes.js";
import { tally } from "../../record/outcome.js";
import { type EvalContract, evalPlace, trialsOf } from "./contract.js";
import { withChosenTools } from "./tool-author.js";

/** One harness over a suite, or answers that were made elsewhere. Every task has its first trial before any has its second. */
export const evaluate: Algorithm<EvalContract> = async (contract, lab) => {
  const { blobs } = lab;
  const harness = loadHarness(contract.harness, blobs);
  const counts = trialsOf(contract);
  const given = contract.answers && blobs.getDoc(contract.answers.given, GivenAnswers);
  const trials = contract.tasks.flatMap(({ id }, index) => {
    const task = lab.task(id);
    return Array.from({ length: counts[index] ?? 0 }, (_, trial) => ({ task, trial, own: given?.[index]?.[trial] }));
  });
  const runs = await lab.wave(
    trials.sort((a, b) => a.trial - b.trial),
    async ({ task, trial, own }) => {
      const here = lab.at(evalPlace(task.id, trial));
      const answer = own && { said: blobs.text(own.said), changes: own.changes && loadChanges(own.changes, blobs) };
      return here.run(contract.authorTools ? await withChosenTools(here, harness, task) : harness, task, { answer });
    },
  );
  await lab.at("eval").record({ kind: "score", ...tally(runs), spend: lab.spent() });
};
