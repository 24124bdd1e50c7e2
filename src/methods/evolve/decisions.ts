import * as z from "zod";
import { BlobRef, DocRef } from "../../../spine/blobs.js";
import { LAYERS } from "../../harness/layers.js";
import { ChampionFrozen } from "../../record/decisions.js";
import { defineStep } from "../../record/method-steps.js";
import { PROPOSAL_REASONS } from "./reasons.js";

const REJECTIONS = [
  "malformed",
  "undeclared-surface",
  "duplicate",
  "too-large",
  "leak",
  "guard-failed",
  "inert",
  "off-target",
] as const;

export const Rejected = z.object({ fate: z.enum(REJECTIONS), detail: PROPOSAL_REASONS.schema });
export type Rejected = z.infer<typeof Rejected>;

/** Train tasks: those that a proposal rests on, those that it expects to win, and those that it may lose. */
export const Citations = z.object({
  evidence: z.array(z.string()),
  flips: z.array(z.string()),
  risks: z.array(z.string()),
});
export type Citations = z.infer<typeof Citations>;

/** One round of a search: what was proposed, and what became of it. */
export const ProposalDecision = z.object({
  kind: z.literal("proposal"),
  round: z.number(),
  parent: DocRef,
  /** Null for one that was never run. */
  harness: DocRef.nullable(),
  /** As the proposer wrote them: the failure category or harness layer that it blames, and the cause. */
  layer: z.string(),
  cause: z.string(),
  ...Citations.shape,
  fate: z.enum(["adopted", "kept", "dropped", "abstained", ...REJECTIONS]),
  detail: PROPOSAL_REASONS.schema.nullable(),
  race: z
    .object({
      runs: z.number(),
      score: z.number(),
      tasks: z.array(z.object({ task: z.string(), difference: z.number() })),
    })
    .nullable(),
});
export type ProposalDecision = z.infer<typeof ProposalDecision>;

export const SearchEnding = z.enum(["budget", "rounds", "no-failures", "no-ideas", "rewritten", "no-greens", "done"]);
export type SearchEnding = z.infer<typeof SearchEnding>;

export const SearchFrozen = ChampionFrozen.extend({ reason: SearchEnding });

/** The search is over, with the starting harness still its champion. An amendment lets it go on. */
export const Unimproved = z.object({ kind: z.literal("unimproved"), reason: SearchEnding });

/** A layer was switched off on the whole train pool. It stays off if that cost no green. */
export const Pruned = z.object({
  kind: z.literal("pruning"),
  layer: z.enum(LAYERS),
  harness: DocRef,
  greens: z.object({ with: z.number(), without: z.number() }),
  dropped: z.boolean(),
});

/** The best candidates so far. A round of null is the starting harness. */
export const Leaders = z.object({
  kind: z.literal("frontier"),
  best: z.array(
    z.object({ tag: z.string().nullable(), round: z.number().nullable(), harness: DocRef, rate: z.number() }),
  ),
});

/** This is a recorded step because the prompt's wording decides which tasks fit into it. */
export const CitationsRead = defineStep("citations.read", Citations.describe("the train tasks that a proposal names"));

/** This is a recorded step because a library words what is wrong with the file. */
export const ProposalRead = defineStep(
  "proposal.read",
  Citations.extend({
    layer: z.string(),
    cause: z.string(),
    isDone: z.boolean(),
    error: z.string().optional(),
  }).describe("what a proposer wrote of its change in the evidence folder"),
  { freeText: ["layer", "cause", "error"] },
);

export const EditsChecked = defineStep(
  "edits.checked",
  z.object({ rejected: Rejected.optional() }).describe("whether the guards let a proposal's edits through"),
  { freeText: ["text"] },
);

export const LayersRehearsed = defineStep(
  "layers.rehearsed",
  z
    .object({
      layers: z.array(z.enum(LAYERS)),
      /** For each history and layer, a fingerprint of what that layer did. */
      did: BlobRef,
      failure: z.string().optional(),
    })
    .describe("layers tried on recorded histories"),
  { freeText: ["failure"] },
);
