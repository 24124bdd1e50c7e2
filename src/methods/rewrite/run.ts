import { constants, copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pathIn } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import { readText } from "../../input/text.js";
import type { Algorithm } from "../../lab/lab.js";
import { secretKeys, withoutKeys } from "../../models/credentials.js";
import { modelsOf } from "../../record/contract.js";
import { fairnessOf } from "../../tasks/fairness/fairness.js";
import { withDescriptions, withInterface } from "../../tasks/fairness/prompt.js";
import { issueReader } from "../../tasks/mining/issues.js";
import { asTask, type Task, TaskFile } from "../../tasks/task.js";
import { writeJson, writeWhole } from "../../tasks/write-whole.js";
import { MODEL_WRITTEN, rewritten } from "../shared/written-prompt.js";
import { ORIGINAL_PROMPT, PromptDescribed, PromptRewritten, type RewriteContract, UNFAIR_FOLDER } from "./contract.js";

/** Completes each task's prompt in its folder, or moves the task aside if no prompt could make it fair. */
export const rewrite: Algorithm<RewriteContract> = async (contract, lab) => {
  const { suite, tasks, roles } = contract;
  const { blobs } = lab;
  const issuesOf = issueReader(contract.issues, blobs);
  // One task after another, so that GitHub is not asked about all of them at once.
  const described = [];
  for (const { id } of tasks) {
    const original = lab.task(id);
    const found = await lab.at("rewrite", id).step(PromptDescribed, async () => {
      const issues = await issuesOf(withDescriptions(original, [], blobs));
      const prompt = withoutKeys(withDescriptions(original, issues, blobs), secretKeys(modelsOf(contract)));
      return { prompt, unfair: (await fairnessOf({ ...original, prompt }, blobs)).unfair };
    });
    described.push({ original, ...found });
  }

  await lab.wave(described, async ({ original, prompt, unfair }) => {
    const { id, hidden, settings } = original;
    const here = lab.at("rewrite", id);
    const given = asTask({ ...original, prompt }, blobs);
    const wantsModel = roles.writer && !unfair && hidden.size > 0 && !settings.tags?.includes(MODEL_WRITTEN);
    const task = wantsModel ? await rewritten(here, given) : given;
    await here.step(PromptRewritten, async () => {
      if (unfair) return { task: id, result: setAside(suite, id), stated: [], unfair };
      const { prompt: whole, unstated } = await withInterface(task, blobs);
      return { task: id, result: writePrompt(join(suite, id), original, { ...task, prompt: whole }), stated: unstated };
    });
  });
};

function setAside(suite: string, id: string): "set-aside" {
  mkdirSync(join(suite, UNFAIR_FOLDER), { recursive: true });
  let to = join(suite, UNFAIR_FOLDER, id);
  for (let copy = 2; existsSync(to); copy++) to = join(suite, UNFAIR_FOLDER, `${id}-${copy}`);
  if (existsSync(join(suite, id))) renameSync(join(suite, id), to);
  return "set-aside";
}

function writePrompt(
  folder: string,
  original: Task,
  { prompt, settings }: Task,
): "unchanged" | "rewritten" | "edited-meanwhile" {
  if (prompt === original.prompt) return "unchanged";
  const file = existsSync(folder) ? pathIn(folder, "prompt.md") : undefined;
  if (!file || ![original.prompt, prompt].includes(readText(file).trim())) return "edited-meanwhile";
  if (!existsSync(join(folder, ORIGINAL_PROMPT)))
    copyFileSync(file, join(folder, ORIGINAL_PROMPT), constants.COPYFILE_EXCL);
  if (settings.tags?.length !== original.settings.tags?.length) {
    const taskFile = pathIn(folder, "task.json");
    writeJson(taskFile, { ...readJson(taskFile, TaskFile), tags: settings.tags });
  }
  writeWhole(file, prompt);
  return "rewritten";
}
