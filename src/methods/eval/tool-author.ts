import * as z from "zod";
import type { Harness } from "../../harness/harness.js";
import type { Lab } from "../../lab/lab.js";
import type { Task } from "../../tasks/task.js";
import { WORKSPACE_TOOLS } from "../probe/predictions.js";

export const TOOL_AUTHOR_NEEDS = {
  roles: ["author"],
  need: { feature: "withheld-tools", why: "an author chooses its tools" },
} as const;

/** The harness with only those of the workspace's tools that an author admits for this task. */
export async function withChosenTools(lab: Lab, harness: Harness, task: Task): Promise<Harness | { invalid: string }> {
  const answer = await lab.askRole({
    role: "author",
    schema: z.strictObject({ tools: z.array(z.enum(WORKSPACE_TOOLS)) }),
    prompt: `You choose the tools for a coding agent. It should pass its task, with no tool that it does not need.

The agent's task:
${task.prompt}

The tools:
- read: reads a file or lists a folder
- edit: writes a file
- shell: runs any command

Reply with one JSON object: {"tools": [...]}.`,
  });
  if (!answer.ok) return { invalid: answer.error };
  const absent = WORKSPACE_TOOLS.filter((tool) => !answer.value.tools.includes(tool));
  return { ...harness, tools: Object.fromEntries(absent.map((tool) => [tool, "absent"])) };
}
