import type { Store } from "../../shell/tree.js";
import { GuestFailure } from "../agents/guest.js";
import { Layering, layerCodeOf } from "../agents/layers.js";
import type { Harness } from "../harness/harness.js";
import { LAYERS, LAYERS_FILE } from "../harness/layers.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import type { TaskContent } from "../tasks/task.js";

/** Layers and environments live in the tools agent's own loop. What needs that agent, in words, if anything does. */
export function needOfTools(harnesses: readonly Harness[], tasks: readonly TaskContent[]): string | undefined {
  const hosted = tasks.find(({ settings }) => settings.environment);
  if (hosted) return `the task ${hosted.id} has an environment`;
  return harnesses.some(({ files }) => files.has(LAYERS_FILE)) ? `the harness has a ${LAYERS_FILE}` : undefined;
}

export function requireTools(agent: Contract["agent"], need: string | undefined): void {
  if (agent && need && agent.name !== "tools")
    throw new InputError(`The agent "${agent.name}" cannot be used, as ${need}. Only --agent tools works with one.`);
}

/** A slip of the pen is refused before anything is spent. Whatever else the code does is found when it runs. */
export async function requireLayers(harness: Harness, store: Store): Promise<void> {
  const code = layerCodeOf(harness, store);
  if (!code) return;
  try {
    if ((await new Layering().load({ ...code, off: [] })).on.length > 0) return;
  } catch (error) {
    if (!(error instanceof GuestFailure)) throw error;
    if (/: (SyntaxError|ReferenceError: '(module|exports)')/.test(error.message))
      throw new InputError(`${error.message}. ${FORM}`);
    return;
  }
  throw new InputError(`${LAYERS_FILE}: it exports no layer. ${FORM}`);
}

const FORM = `Write it as a module that exports functions named ${LAYERS.join(", ")}, such as "export function h4(episode) {}".`;
