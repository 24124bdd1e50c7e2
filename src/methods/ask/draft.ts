import { EMPTY } from "../../../shell/tree.js";
import { scriptAgent } from "../../agents/script/agent.js";
import { MAX_INPUT } from "../../agents/script/execute.js";
import type { ExperimentDraft } from "../../experiment/experiment.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { loadHarness } from "../../harness/harness.js";
import { readText } from "../../input/text.js";
import type { Method } from "../../lab/lab.js";
import type { ContractOf } from "../../record/contract.js";
import { ASK_PLACE } from "../../record/places.js";
import { blinded } from "../../tasks/blind-task.js";
import { BLANK_TASK, INPUT_FILES, loadTask, REPLY_FILE } from "../../tasks/task.js";

/** One question to one agent. Nothing judges the answer. */
export const ask: Method<ContractOf<"ask">> = async ({ harness, tasks }, lab) => {
  const { blobs } = lab;
  for (const { task } of tasks)
    await lab
      .blind()
      .at(ASK_PLACE)
      .solve(loadHarness(harness, blobs), blinded(loadTask(task, blobs), blobs));
};

export function draftAsk(question: string, file: string | undefined, settings: Settings): ExperimentDraft {
  const [name] = INPUT_FILES;
  const input = file === undefined ? undefined : readText(file, MAX_INPUT);
  return {
    name: "ask",
    async draw(context) {
      const task = {
        ...BLANK_TASK,
        id: "question",
        prompt: input === undefined ? question : `${question}\n\nThe text is in \`${name}\`.`,
        settings: { write: [REPLY_FILE] },
        workspace: input === undefined ? EMPTY : new Map([[name, { file: context.blobs.put(input) }]]),
      };
      const draft = {
        name: "ask",
        settings,
        agent: scriptAgent,
        attempts: 1,
        source: context.dir,
        tasks: [task],
      } as const;
      return { method: "ask", ...(await freeze(draft, context)) };
    },
  };
}
