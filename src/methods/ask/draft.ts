import { EMPTY } from "../../../shell/tree.js";
import { scriptAgent } from "../../agents/script/agent.js";
import { MAX_INPUT } from "../../agents/script/execute.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { readText } from "../../input/text.js";
import { BLANK_TASK, INPUT_FILES, REPLY_FILE } from "../../tasks/task.js";
import type { AskContract } from "./contract.js";

export function draftAsk(question: string, file: string | undefined, settings: Settings): ExperimentDraft<AskContract> {
  const [name] = INPUT_FILES;
  const input = file === undefined ? undefined : readText(file, MAX_INPUT);
  return {
    name: "ask",
    async build(context) {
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
