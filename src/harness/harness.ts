import * as z from "zod";
import { EMPTY, StoredTree, sorted, type Tree } from "../../shell/tree.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import { DEFAULT_KNOBS, FormFile, type Knobs, knobsApart, withDefaults } from "./form.js";
import { type Layer, Layers } from "./layers.js";
import { type Rule, Rules } from "./rules.js";

export interface Harness {
  readonly knobs: Knobs;
  readonly rules: readonly Rule[];
  /** AGENTS.md, the guest files, skills/, notes/, nested/ and cli/. */
  readonly files: Tree;
  readonly layersOff?: readonly Layer[] | undefined;
  readonly tools?: FormFile["tools"];
  /** Whether the agent is told that a recall left notes out. */
  readonly sayTruncated?: boolean | undefined;
}

/** The part of a harness that harness.json holds. */
export type Form = Omit<Harness, "rules" | "files">;

export const NO_HARNESS: Harness = { knobs: DEFAULT_KNOBS, rules: [], files: EMPTY };

/** What its harness.json says. Whatever is at its default is left out, so a new knob changes no old hash. */
export const formOf = ({ knobs, layersOff, tools, sayTruncated }: Form): FormFile => ({
  ...Object.fromEntries(knobsApart(knobs, DEFAULT_KNOBS).map((knob) => [knob, knobs[knob]])),
  ...(layersOff?.length && { layersOff: [...layersOff] }),
  ...(withheldTools(tools).length > 0 && { tools: Object.fromEntries(withheldTools(tools)) }),
  ...(sayTruncated && { sayTruncated }),
});

export const withheldTools = (tools: Harness["tools"] = {}) =>
  Object.entries(tools)
    .filter(([, standing]) => standing !== "admitted")
    .sort();

export const fromForm = (form: FormFile): Form => ({
  knobs: withDefaults(form),
  ...(form.layersOff && { layersOff: form.layersOff }),
  ...(form.tools && { tools: form.tools }),
  ...(form.sayTruncated && { sayTruncated: true }),
});

export const withoutLayers = (harness: Harness, layers: readonly Layer[]): Harness => ({
  ...harness,
  layersOff: Layers.parse([...(harness.layersOff ?? []), ...layers]),
});

/** Stores a harness under its content hash. */
export function storeHarness(harness: Harness, blobs: Blobs): DocRef {
  const { rules, files } = harness;
  return blobs.putDoc({
    knobs: formOf(harness),
    rules: rules.map(({ text, earnedBy }) => ({ text, earnedBy })),
    files: sorted(files),
  });
}

export function loadHarness(ref: DocRef, blobs: Blobs): Harness {
  const { knobs, rules, files } = blobs.getDoc(ref, Stored);
  return { ...fromForm(knobs), rules, files: new Map(files) };
}

const Stored = z.object({ knobs: FormFile, rules: Rules, files: StoredTree });
