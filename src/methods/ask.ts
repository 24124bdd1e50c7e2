import { EMPTY } from "../../shell/tree.js";
import { MAX_INPUT } from "../agents/script/execute.js";
import { loadHarness } from "../harness/harness.js";
import { readText } from "../input/text.js";
import { blinded } from "../lab/blind.js";
import type { Proposal } from "../lab/experiment.js";
import { freeze } from "../lab/freeze.js";
import type { Method } from "../lab/lab.js";
import type { Settings } from "../lab/settings.js";
import type { ContractOf } from "../record/contract.js";
import { ASK_PLACE } from "../record/places.js";
import { BLANK_TASK, INPUT_FILES, loadTask, REPLY_FILE } from "../tasks/task.js";

/** One question to one agent. Nothing judges the answer. */
export const ask: Method<ContractOf<"ask">> = async ({ harness, tasks }, lab) => {
  const { blobs } = lab;
  for (const { task } of tasks)
    await lab
      .blind()
      .at(ASK_PLACE)
      .solve(loadHarness(harness, blobs), blinded(loadTask(task, blobs), blobs));
};

export function proposeAsk(question: string, file: string | undefined, settings: Settings): Proposal {
  const [[name], input] = [INPUT_FILES, file === undefined ? undefined : readText(file, MAX_INPUT)];
  return {
    name: "ask",
    async draw(site) {
      const task = {
        ...BLANK_TASK,
        id: "question",
        prompt: input === undefined ? question : `${question}\n\nThe text is in \`${name}\`.`,
        settings: { write: [REPLY_FILE] },
        workspace: input === undefined ? EMPTY : new Map([[name, { file: site.blobs.put(input) }]]),
      };
      const draft = { name: "ask", settings, agent: "script", attempts: 1, source: site.dir, tasks: [task] } as const;
      return { method: "ask", ...(await freeze(draft, site)) };
    },
  };
}
