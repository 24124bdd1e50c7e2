import { setOf } from "./set-of.js";

export const LAYERS_FILE = "layers.js";

export const LAYERS = ["h2", "h3", "h4", "h5"] as const;
export type Layer = (typeof LAYERS)[number];

export const LAYER_NAMES: Readonly<Record<Layer, string>> = {
  h2: "action realisation",
  h3: "environment contract",
  h4: "trajectory regulation",
  h5: "procedural skills",
};

export const Layers = setOf(LAYERS);

/** The layers that a layers.js names and that are not switched off, as far as can be told without running it. */
export const layersNamedIn = (source: string, off: readonly Layer[]): Layer[] =>
  LAYERS.filter((layer) => new RegExp(`\\b${layer}\\b`).test(source) && !off.includes(layer));
