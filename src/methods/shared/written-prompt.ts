import * as z from "zod";
import { excerpt, fenced } from "../../agents/excerpt.js";
import { quotesRun } from "../../harness/rules.js";
import type { Lab } from "../../lab/lab.js";
import { diffOf } from "../../tasks/diff.js";
import { type Task, withSettings } from "../../tasks/task.js";

const QUOTED_WORDS = 8;
export const MODEL_WRITTEN = "model-written-prompt";

/**
 * The task with a prompt that a model wrote. The writer sees the message and the tests, and never the reference, so it
 * cannot give that away. A prompt that copies from the tests is thrown out, and the message stays.
 */
export async function rewritten(lab: Lab, task: Task): Promise<Task> {
  const tests = excerpt(diffOf(task.workspace, task.hidden, lab.blobs), 20_000);
  const answer = await lab.askRole({
    role: "writer",
    schema: z.object({ prompt: z.string() }),
    prompt: `Write the request that a maintainer would have given a developer, before the commit below was made. Say \
what should behave how, and give any name or message that the tests rely on and that could not be guessed. Do not say how \
to do it, do not mention the tests, and copy no line from them.

The commit's message:
${fenced(excerpt(task.prompt, 4000))}

Its tests, which the developer will not see:
${fenced(tests, "diff")}

Reply with one JSON object: {"prompt": "..."}.`,
  });
  const prompt = answer.ok ? answer.value.prompt.trim() : "";
  const isUsable = prompt !== "" && !quotesRun(prompt, QUOTED_WORDS, [tests], [task.prompt]);
  const tags = [...new Set([...(task.settings.tags ?? []), MODEL_WRITTEN])];
  return isUsable ? withSettings({ ...task, prompt }, { tags }, lab) : task;
}
