import type { Agent } from "../../agents/agent.js";
import { wholeInstructions } from "../../agents/harness-files.js";
import { workspaceTools } from "../../agents/toolbox.js";
import { FirstError } from "../../lab/first-error.js";
import type { WorkEnding } from "../../record/events.js";
import type { UserAgent, UserJob } from "./agent-types.js";

class Ended extends Error {
  constructor(
    readonly ending: WorkEnding,
    readonly said = "",
  ) {
    super(`the attempt has ended: ${ending}`);
  }
}

/** A user's agent, held to the limits of a built-in one. */
export const limitedAgent =
  (agent: UserAgent): Agent =>
  async (job) => {
    const firstError = new FirstError();
    const workspace = workspaceTools(job);
    const effect = <T>(work: () => Promise<T>) =>
      firstError.guard(async () => {
        firstError.rethrow();
        if (job.clock.signal.aborted) throw new Ended("timed-out");
        return work();
      });
    const use = (tool: string, input: Record<string, string>) =>
      effect(async () => (await workspace.call(tool, input)).text);
    let turns = 0;
    const own: UserJob = {
      prompt: job.prompt,
      instructions: wholeInstructions(job.workspace),
      read: (path) => use("read", { path }),
      write: (path, text) => use("edit", { path, new: text }),
      shell: (command) => use("shell", { command }),
      say: (messages) =>
        effect(async () => {
          if (++turns > job.contract.limits.turns) throw new Ended("out-of-turns");
          const { ending, text } = await job.converse({
            isGuest: true,
            prompt: messages.map(({ role, content }) =>
              role === "system" ? { role, content } : { role, content: [{ type: "text", text: content }] },
            ),
          });
          if (ending === "refused" || ending === "over-budget") throw new Ended(ending, text);
          return text;
        }),
    };
    try {
      const said = await firstError.guard(() => agent(own)).catch(() => "");
      firstError.rethrow();
      return { ending: "finished", said: String(said ?? "") };
    } catch (error) {
      if (error instanceof Ended) return { ending: error.ending, said: error.said };
      throw error;
    }
  };
