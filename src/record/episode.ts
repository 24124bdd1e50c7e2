import * as z from "zod";
import type { Store } from "../../shell/tree.js";
import type { BlobRef } from "../../spine/blobs.js";
import { LAYERS } from "../harness/layers.js";

/** One pass of the tools agent, as the agent saw it. Layers and proposers are shown this, and nothing else of a task. */

export const ToolSpec = z.object({
  name: z.string(),
  description: z.string(),
  schema: z.record(z.string(), z.unknown()),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

/** `input` is the arguments as an object, or their text where that is no JSON object. */
export const Call = z.object({ name: z.string(), input: z.union([z.record(z.string(), z.unknown()), z.string()]) });
export type Call = z.infer<typeof Call>;

/** One call with its result, or a reply without one and what was answered to it. */
export const Step = z.object({
  turn: z.number(),
  text: z.string(),
  call: Call.nullable(),
  result: z.string(),
  error: z.boolean(),
  blocked: z.boolean(),
});
export type Step = z.infer<typeof Step>;

export const Intervention = z.object({
  layer: z.enum(LAYERS),
  /** 0 is before the first. */
  turn: z.number(),
  action: z.enum([
    "repaired",
    "recovered",
    "blocked",
    "described",
    "hinted",
    "appended",
    "called",
    "retrieved",
    "failed",
  ]),
  tool: z.string().optional(),
  detail: z.string(),
});
export type Intervention = z.infer<typeof Intervention>;

export const Episode = z.object({
  /** The first message. */
  task: z.string(),
  /** With the environment's own descriptions. */
  tools: z.array(ToolSpec),
  turns: z.number(),
  hasCustomer: z.boolean(),
  /** `asked` is what the model called, before any layer. In a step that is `byLayer`, the model was not asked. */
  steps: z.array(Step.extend({ asked: Call.nullable(), byLayer: z.boolean().optional() })),
  interventions: z.array(Intervention),
});
export type Episode = z.infer<typeof Episode>;

export const describeCall = (call: Call): string =>
  `${call.name}(${typeof call.input === "string" ? call.input : JSON.stringify(call.input)})`;

/** The episode of a run's last attempt. */
export const episodeOf = (
  { last }: { last?: { episode?: BlobRef | undefined } | undefined },
  store: Store,
): Episode | undefined => last?.episode && Episode.parse(JSON.parse(store.get(last.episode).toString()));
