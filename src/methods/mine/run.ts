import type { Algorithm } from "../../lab/lab.js";
import { footprintOf } from "../../tasks/mining/groups.js";
import { recordMiningOutcome, writeTask } from "../../tasks/mining/mined-suite.js";
import { TaskFile } from "../../tasks/task.js";
import { candidateReader } from "./candidates.js";
import { checkCandidate } from "./check-candidate.js";
import type { MineContract } from "./contract.js";
import { CandidateRead, describeDrop, SuiteUpdated } from "./decisions.js";
import { recipeOf } from "./draft.js";
import { rewritten } from "./rewrite.js";

/** Makes tasks of a repository's candidates, newest first, and keeps the sound ones until the suite has enough. */
export const mine: Algorithm<MineContract> = async (contract, lab) => {
  const { suite, candidates, wanted, wave, repeats } = contract;
  const template = lab.blobs.getDoc(contract.template, TaskFile);
  const read = candidateReader(contract, template, lab.blobs);

  for (let next = 0, kept = 0; next < candidates.length && kept < wanted; ) {
    const some = candidates.slice(next, next + Math.min(wave, wanted - kept));
    next += some.length;
    const results = await lab.wave(some, async (candidate) => {
      const here = lab.at("mine", candidate.id);
      const found = await here.step(CandidateRead, ({ interrupt }) => read(candidate, interrupt));
      const checked = await checkCandidate(here, found, repeats);
      const wantsPrompt = "task" in checked && contract.roles.writer && !candidate.blank;
      const result = wantsPrompt ? { task: await rewritten(here, checked.task) } : checked;
      return { ...candidate, here, time: found.time, result };
    });

    for (const { id, blank, here, time, result } of results) {
      await here.step(SuiteUpdated, async () => {
        if ("task" in result) {
          await writeTask(suite, result.task, lab.blobs);
          recordMiningOutcome(suite, id, {
            kept: { ...footprintOf(result.task, time, lab.blobs), blankedFile: blank?.path },
          });
        } else if (result.dropped.code !== "setup-failed") {
          // A set-up is tried again by the next command, as a registry may have been down.
          recordMiningOutcome(suite, id, { dropped: describeDrop(result.dropped).kind, recipe: recipeOf(template) });
        }
        return { task: id };
      });
      await here.record({ kind: "candidate", id, ...("dropped" in result && { dropped: result.dropped }) });
      kept += Number("task" in result);
    }
  }
};
