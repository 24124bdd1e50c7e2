import { EMPTY } from "../../shell/tree.js";
import type { Blobs } from "../../spine/blobs.js";
import { publicCommandOf } from "../agents/probes.js";
import { asTask, type Task, type TaskContent } from "./task.js";

/**
 * A task without its judge, gold, hidden tests and solution, so that it can give no verdict. Only `blinded` makes one.
 */
export type BlindTask = Task & { readonly isBlind: true };

/** Settings are kept by name, so that a new one stays out until it is known to hold no gold. */
export function blinded(
  { id, prompt, workspace, notes, mountPoint, dependencies, settings }: TaskContent,
  blobs: Blobs,
): BlindTask {
  const { write, protect, allow, ignore, env, services, python, root } = settings;
  const kept = { write, protect, allow, ignore, env, services, python, root, probe: publicCommandOf(settings) };
  const content = {
    id,
    prompt,
    workspace,
    notes,
    mountPoint,
    dependencies,
    settings: kept,
    hidden: EMPTY,
    solution: EMPTY,
  };
  return { ...asTask(content, blobs), isBlind: true };
}
