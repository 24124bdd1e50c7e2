import { setImmediate } from "node:timers/promises";
import type { Store } from "../../../shell/tree.js";
import { GuestFailure } from "../../agents/guest.js";
import { Layering, layerCodeOf } from "../../agents/layers.js";
import type { Harness } from "../../harness/harness.js";
import { LAYERS, type Layer } from "../../harness/layers.js";
import type { Lab } from "../../lab/lab.js";
import type { Episode, Intervention } from "../../record/episode.js";
import { fingerprint } from "../../stats/draws.js";
import { LayersRehearsed } from "./decisions.js";

interface LayerReplay {
  /** The layers that are switched on. */
  readonly layers: readonly Layer[];
  /** For each history, a fingerprint of what each layer did. */
  readonly did: readonly Record<Layer, string>[];
  readonly failure?: string | undefined;
}

/**
 * Replays recorded episodes through a harness's layers, with no model and no environment. It is a recorded step because
 * a time limit may end it.
 */
export async function replayLayers(lab: Lab, harness: Harness, histories: readonly Episode[]): Promise<LayerReplay> {
  const { did, ...rest } = await lab.step(LayersRehearsed, async ({ interrupt }) => {
    const fingerprints: Record<Layer, string>[] = [];
    try {
      const { on } = await new Layering().load(layerCodeOf(harness, lab.blobs));
      for (const history of histories) {
        await setImmediate();
        interrupt.throwIfAborted();
        fingerprints.push(await replayEpisode(harness, history, lab.blobs));
      }
      return { layers: [...on], did: lab.blobs.put(JSON.stringify(fingerprints)) };
    } catch (error) {
      if (!(error instanceof GuestFailure)) throw error;
      return { layers: [], did: lab.blobs.put("[]"), failure: error.message };
    }
  });
  return { ...rest, did: JSON.parse(lab.blobs.text(did)) };
}

async function replayEpisode(harness: Harness, history: Episode, store: Store): Promise<Record<Layer, string>> {
  const done: Intervention[] = [];
  const layers = await new Layering((intervention) => done.push(intervention)).load(layerCodeOf(harness, store));
  const { task, tools } = layers.begin(history);
  for (const [index, step] of history.steps.entries()) {
    if (step.turn !== history.steps[index - 1]?.turn) layers.beforeTurn(step.turn);
    if (!step.byLayer) layers.realise(step.turn, step.text, step.asked);
    layers.saw(step);
  }
  // For h3 and h5, hash the full result: an intervention's detail is truncated, and names a skill without its text.
  const whole: Partial<Record<Layer, unknown>> = { h3: tools, h5: task };
  return Object.fromEntries(
    LAYERS.map((layer) => [layer, fingerprint(whole[layer] ?? done.filter((each) => each.layer === layer))]),
  ) as Record<Layer, string>;
}
