import { LAYERS_FILE } from "../../harness/layers.js";
import { defineAgent } from "../definition.js";

/** A conversation in which the model calls tools: the workspace's, or an environment's. */
export const toolsAgent = defineAgent({
  name: "tools",
  runsAs: "built-in",
  needs: { sandbox: true, toolCalls: true },
  supports: ["environment", "withheld-tools", "monitor", LAYERS_FILE],
  countsTurns: true,
  keepsOneConversation: true,
  run: async (job) => (await import("./run.js")).tools(job),
});
