import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { KNOBS } from "../../harness/form.js";
import { Change } from "../../harness/mutations.js";
import { Rule } from "../../harness/rules.js";
import { defineStep } from "../../record/method-steps.js";
import { Outcome } from "../../record/outcome.js";
import { Spend } from "../../record/spend.js";
import { Admitted } from "../shared/rule-extraction.js";
import { ARMS } from "./contract.js";

/** Two runs on one task, of a harness and of its mutant. */
export const Pair = z.object({
  change: Change,
  parent: Outcome,
  mutant: Outcome,
  /** The knobs in which the two differed as they were executed. Credit needs exactly the changed one. */
  apart: z.array(z.enum(KNOBS)),
  revised: z.boolean(),
});
export type Pair = z.infer<typeof Pair>;

/** One generation of one lineage. */
export const Turn = z.object({
  kind: z.literal("turn"),
  arm: z.enum(ARMS),
  lineage: z.number(),
  generation: z.number(),
  task: z.string(),
  origin: z.enum(["given", "authored", "mutant", "inherited"]),
  /** The harness that this one was made from. */
  parent: DocRef.nullable(),
  harness: DocRef.nullable(),
  executed: DocRef.nullable(),
  outcome: Outcome,
  /** The cost of the run and of its author, reviser and extractor. A contrast run is not included. */
  cost: Spend,
  pair: Pair.nullable(),
  /** What the next generation starts from. */
  heir: DocRef.nullable(),
  rules: z.array(Rule),
  rejectedRules: Admitted.shape.rejected,
});
export type Turn = z.infer<typeof Turn>;

export const AllRed = z.object({ kind: z.literal("all-red"), generation: z.number(), stop: z.boolean() });

export const CatalogRead = defineStep(
  "catalog.read",
  z.object({ catalog: DocRef, refused: z.string().optional() }).describe("the catalog at a generation"),
  { freeText: ["refused"] },
);

export const RulesAdmitted = defineStep(
  "rules.admitted",
  Admitted.describe("the extracted rules that passed the leak check"),
  {
    freeText: ["text"],
  },
);
