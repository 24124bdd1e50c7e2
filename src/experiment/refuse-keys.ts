import type { Changes } from "../../shell/tree.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import { REFERENCE } from "../../spine/references.js";
import { loadHarness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { secretKeys } from "../models/credentials.js";
import { holdsKey, type KeyFingerprint } from "../models/key-fingerprints.js";
import { type Contract, modelsOf } from "../record/contract.js";
import { loadTask } from "../tasks/task.js";

/**
 * No API key may be recorded or reach an agent, so a contract that holds one anywhere is refused. Blanking the key
 * would change a task without its owner's knowledge.
 */
export function refuseKeys(
  contract: Contract,
  otherHarnesses: readonly { label: string; harness: DocRef }[],
  blobs: Blobs,
  workersKeys: readonly KeyFingerprint[],
): void {
  const keys = secretKeys(modelsOf(contract));
  if (keys.length === 0 && workersKeys.length === 0) return;
  const check = (where: string, content: string | Buffer) => {
    if (keys.some((key) => content.includes(key))) {
      throw new InputError(
        `An API key is written out in ${where}, or the value of a header is, and it would be recorded. Leave it in its variable: the gateway adds it.`,
      );
    }
    if (workersKeys.some((key) => holdsKey(typeof content === "string" ? Buffer.from(content) : content, key))) {
      throw new InputError(
        `A worker's API key is written out in ${where}, or the value of its header is, and it would be recorded. Take it out: the worker's gateway adds it.`,
      );
    }
  };
  const seen = new Set<string>();
  const checkFiles = (owner: string, files: Changes) => {
    for (const [path, entry] of files) {
      if (!entry || "link" in entry || seen.has(entry.file.blob)) continue;
      seen.add(entry.file.blob);
      check(`${path} of ${owner}`, blobs.get(entry.file));
    }
  };

  check("the command or its settings", JSON.stringify(contract));
  checkFiles("the harness", loadHarness(contract.harness, blobs).files);
  for (const { label, harness } of otherHarnesses) checkFiles(label, loadHarness(harness, blobs).files);
  for (const { id, task: ref } of contract.tasks) {
    const { prompt, settings, workspace, hidden, solution, notes } = loadTask(ref, blobs);
    check(`the prompt or the judge of the task "${id}"`, prompt + JSON.stringify(settings));
    for (const files of [workspace, hidden, solution, notes]) checkFiles(`the task "${id}"`, files);
  }
  // Check every other blob that the contract refers to, directly or through other documents.
  const docs = [JSON.stringify(contract)];
  for (const doc of docs) {
    for (const [, kind, blob = ""] of doc.matchAll(REFERENCE)) {
      if (seen.has(blob)) continue;
      seen.add(blob);
      const content = blobs.get({ blob });
      check("a harness's rules, the answers or another input", content);
      if (kind === "doc") docs.push(content.toString());
    }
  }
}
