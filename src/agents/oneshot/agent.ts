import { defineAgent } from "../definition.js";

/** One request with the workspace's files in it, and one reply with the changes. */
export const oneshotAgent = defineAgent({
  name: "oneshot",
  runsAs: "built-in",
  needs: { sandbox: false, toolCalls: false },
  isOneCall: true,
  keepsOneConversation: true,
  run: async (job) => (await import("./run.js")).oneshot(job),
});
