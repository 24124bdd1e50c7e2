import * as z from "zod";
import { Resources } from "../../shell/resources.js";
import { BlobRef, DocRef } from "../../spine/blobs.js";
import { SURFACES } from "../harness/edits.js";
import { Prediction, ProbeArm } from "../methods/probe/predictions.js";
import {
  Estimate,
  Opening,
  Origin,
  Pooling,
  Profile,
  Recipe,
  Reuse,
  SELECTORS,
  Sizes,
  SPLITS,
  Test,
  Unit,
} from "./design.js";
import { ScriptLimits } from "./invocations.js";

/** Dollars per million tokens, for requests whose input is longer than `above` tokens. */
export const Rates = z.object({
  above: z.number(),
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  cacheWrite1h: z.number(),
});
export type Rates = z.infer<typeof Rates>;

export const WireName = z.enum(["chat", "responses", "messages"]);
export type WireName = z.infer<typeof WireName>;

export const Model = z.object({
  provider: z.string(),
  name: z.string(),
  baseUrl: z.string(),
  /** The API that is spoken to it. Read it with `wireOf`, as older contracts have none. */
  wire: WireName.optional(),
  /** The name of the variable that holds the key; never the key. */
  keyVariable: z.string().nullable(),
  /** The names of the user's own headers; never their values. */
  headers: z.array(z.string()).optional(),
  price: z.array(Rates).nullable(),
  maxOutputTokens: z.number(),
  /** Where the user set no limit: how far it may be lowered for a provider that refuses it as too high. */
  minOutputTokens: z.number().optional(),
  /**
   * How requests are worded, built and reserved. Without it the earlier prompts are used, a hint is dropped from later
   * requests, signatures and cache marks are not added, and input is reserved by its bytes alone, so that a spine which
   * was stored that way re-executes.
   */
  requestVersion: z.literal(2).optional(),
  temperature: z.number().optional(),
  reasoningEffort: z.string().optional(),
  extra: z.record(z.string(), z.unknown()).optional(),
  /** The types of provider-run tools that a program may offer it. */
  providerTools: z.array(z.string()).optional(),
  /** Reached by a CLI on its own login, past the gateway: the cap holds only between attempts. */
  direct: z.boolean().optional(),
  /** The CLI that a role runs through. */
  via: z.string().optional(),
});
export type Model = z.infer<typeof Model>;

/** Whether requests are to be built as they were before `requestVersion`. */
export const isFirstVersion = (model: Model | null): boolean => model !== null && model.requestVersion === undefined;

export const ROLES = [
  "author",
  "reviser",
  "extractor",
  "writer",
  "proposer",
  "customer",
  "monitor",
  "selector",
] as const;
export type Role = (typeof ROLES)[number];

/** The token cap of an experiment that a dollar cap alone holds. */
export const NO_TOKEN_CAP = Number.MAX_SAFE_INTEGER;

export const Limits = z.object({
  attempts: z.number(),
  /** The model calls in one attempt of the tools agent. */
  turns: z.number(),
  timeoutS: z.number(),
  /** Null leaves it to each task. */
  judgeTimeoutS: z.number().nullable(),
  retryS: z.number(),
  /** Null where a model has no price. */
  maxUsd: z.number().nullable(),
  maxTokens: z.number(),
  /** One run's own caps, under the experiment's. Null is the experiment's cap alone. */
  runMaxUsd: z.number().nullable(),
  runMaxTokens: z.number().nullable(),
  /** Of an evolution: the runs of its search and certification, and its proposals. */
  maxRuns: z.number().optional(),
  rounds: z.number().optional(),
  /** Of the script agent. */
  script: ScriptLimits.optional(),
});
export type Limits = z.infer<typeof Limits>;

export const DEFAULT_JUDGE_TIMEOUT_S = 300;

export const ARMS = ["fixed", "fresh", "ungated", "gated-verbatim", "gated-rules"] as const;
export type Arm = (typeof ARMS)[number];

export const Candidate = z.object({
  id: z.string(),
  commit: z.string(),
  blank: z.object({ path: z.string(), name: z.string(), start: z.number(), end: z.number() }).optional(),
});
export type Candidate = z.infer<typeof Candidate>;

/** Answers that were made elsewhere, in place of an agent. */
export const Answers = z.object({
  /** Those of each task, in the tasks' order: a document of `Given`. */
  given: DocRef,
  counts: z.array(z.number()),
  /** The tasks with no answer, the answers to no task of the suite, and the task of each patch that does not apply. */
  unanswered: z.number(),
  unmatched: z.number(),
  unapplied: z.array(z.string()),
  /** The conversations that were paired by the checks that they list, and not by their ids. */
  renumbered: z.number().optional(),
});
export type Answers = z.infer<typeof Answers>;

export const Given = z.array(z.array(z.object({ said: BlobRef, changes: DocRef.optional() })));

export const Cell = z.object({
  name: z.string(),
  suite: z.string(),
  model: z.string(),
  method: z.enum([...SELECTORS, "label-free"]),
  seed: z.number(),
  simulated: z.boolean(),
});
export type Cell = z.infer<typeof Cell>;

export const CELLS_FOLDER = "cells";

const common = {
  /** Of the method. One that decides differently gets a new number, and the old one stays for stored experiments. */
  version: z.literal(1),
  name: z.string(),
  seed: z.number(),
  agent: z.object({ name: z.string(), command: z.string().optional() }).nullable(),
  model: Model.nullable(),
  roles: z.partialRecord(z.enum(ROLES), Model),
  limits: Limits,
  sandbox: z.object({
    kind: z.enum(["bubblewrap", "sandbox-runtime", "off"]),
    judgeNetwork: z.boolean().optional(),
    /** Without it, the defaults hold. */
    resources: Resources.optional(),
    mounts: z.array(z.string()),
    /** The root file systems and the Pythons that tasks name. */
    systems: z.array(z.string()).optional(),
    /** Relative to the experiment's folder. */
    hidden: z.array(z.string()),
  }),
  harness: DocRef,
  /** No harness was given, so each workspace's own instructions are lent to the agent. */
  ownInstructions: z.boolean().optional(),
  /** A CLI gets those of them that were written for it as they are. Under an older contract, all were merged. */
  keepsCliFiles: z.boolean().optional(),
  tasks: z.array(
    z.object({ id: z.string(), task: DocRef, tags: z.array(z.string()).optional(), group: z.string().optional() }),
  ),
  /** What the results must be read with, as the tasks' judges say. */
  caveats: z.array(z.string()).optional(),
};

/** Everything that an experiment's results depend on, frozen before the first step. */
export const Contract = z.discriminatedUnion("method", [
  z.object({
    method: z.literal("run"),
    ...common,
    repository: z.string(),
    withheld: z.array(z.string()),
    writeTests: z.boolean().optional(),
    learn: z.boolean().optional(),
  }),
  z.object({
    method: z.literal("mine"),
    ...common,
    repository: z.string(),
    suite: z.string(),
    /** What every task's task.json starts from. */
    template: DocRef,
    /** Newest first. One that names a function is blanked out of its commit. */
    candidates: z.array(Candidate),
    /** Commits that were dropped at a glance, by reason. */
    passedOver: z.record(z.string(), z.number()),
    /** The tasks in the suite already, and how many more are wanted. */
    existing: z.number(),
    wanted: z.number(),
    repeats: z.number(),
    wave: z.number(),
  }),
  z.object({
    method: z.literal("eval"),
    ...common,
    trials: z.number(),
    answers: Answers.optional(),
    /** Before each run, an author chooses which tools it gets. */
    authorTools: z.boolean().optional(),
  }),
  z.object({ method: z.literal("ask"), ...common }),
  z.object({ method: z.literal("check"), ...common, repeats: z.number() }),
  z.object({
    method: z.literal("cohort"),
    ...common,
    arms: z.array(z.enum(ARMS)),
    lineages: z.number(),
    generations: z.number(),
    revision: z.boolean(),
    inherit: z.enum(["executed", "authored"]),
    onAllRed: z.enum(["warn", "stop"]),
    /** Relative to the experiment's folder. Null is the bundled catalog. */
    catalog: z.string().nullable(),
    predictions: z.array(z.string()),
  }),
  z.object({
    method: z.literal("compare"),
    ...common,
    /** B. The harness is A. */
    challenger: DocRef,
    origins: z.object({ a: Origin, b: Origin }),
    /** In the order of their visits. */
    units: z.array(Unit),
    /** The tasks that a champion was trained on, or that its experiment still keeps sealed. */
    leftOut: z.number(),
    trials: z.number(),
    test: Test,
    /** A hopeless comparison goes on if "worse" or "equivalent" looks this many units away. Null never gives up. */
    patience: z.object({ worse: z.number(), equivalent: z.number() }).nullable(),
    estimate: Estimate,
    reuse: Reuse,
  }),
  z.object({
    method: z.literal("evolve"),
    ...common,
    origin: Origin,
    goal: z.enum(["better", "cheaper"]),
    splits: z.record(z.enum(SPLITS), z.array(Unit)),
    surfaces: z.array(z.enum(SURFACES)),
    gate: z.enum(["betting", "bootstrap"]),
    /** Its alpha is the error rate, shared among the registered candidates. */
    test: Test,
    candidates: z.number(),
    /** Of the champion's runs to the seed's. */
    maxCostRatio: z.number(),
    maxTimeRatio: z.number().nullable(),
    /** The later runs over which the controls spread the search's own cost. */
    horizon: z.number(),
    recipe: Recipe,
    sizes: Sizes,
    profile: Profile,
    estimate: Estimate,
    reuse: Reuse,
    /** Empty at the start. Like the limits, it is amended. */
    opened: z.array(Opening),
    /** Without it, the selector is the race. */
    pooling: Pooling.optional(),
    /** In a matrix: the scorecard follows at once, whatever the champion, with each of its layers left out in turn. */
    closing: z.object({ trials: z.number() }).optional(),
  }),
  z.object({
    method: z.literal("label-free"),
    ...common,
    origin: Origin,
    /** The stream, as the ids of each batch's tasks. */
    batches: z.array(z.array(z.string())),
    branches: z.number(),
    rounds: z.number(),
    /** Of best-of-N, for the report. */
    maxSamples: z.number(),
    /** The longest agent.js, in characters. */
    maxProgram: z.number(),
    /** In a matrix: the stream ends while there is budget for these sealed tasks, on which the last commit meets the seed. */
    closing: z.object({ units: z.array(Unit), trials: z.number(), test: Test }).optional(),
  }),
  z.object({
    method: z.literal("matrix"),
    ...common,
    /** Its alpha is shared among the cells' certifications, and again among the table's tests. */
    test: Test,
    /** Each is an evolution of its own, in cells/NAME. */
    cells: z.array(Cell),
    runsPerCell: z.number(),
  }),
  z.object({
    method: z.literal("probe"),
    ...common,
    question: z.string(),
    /** Every way in which what is asked for could reach the agent. */
    channels: z.array(z.string()),
    /** Each is an evaluation or a cohort of its own, in cells/NAME. */
    arms: z.array(ProbeArm),
    predictions: z.array(Prediction),
  }),
  z.object({
    method: z.literal("custom"),
    ...common,
    /** A user's own method. Its code is not recorded, and `file` is never loaded unless the user names it again. */
    own: z.object({ name: z.string(), version: z.number(), file: z.string().optional() }),
    params: z.record(z.string(), z.unknown()),
    harnesses: z.array(z.object({ name: z.string(), harness: DocRef })),
  }),
]);
export type Contract = z.infer<typeof Contract>;
export type ContractOf<M extends Contract["method"]> = Extract<Contract, { method: M }>;

export const modelsOf = ({ model, roles }: Pick<Contract, "model" | "roles">): Model[] => [
  ...(model ? [model] : []),
  ...Object.values(roles),
];

export const isSimulated = (contract: Pick<Contract, "model" | "roles">): boolean =>
  modelsOf(contract).some(({ provider }) => provider === "sim") ||
  partsOf(contract as Contract).some(({ simulated }) => simulated);

/** The experiments in cells/, of a method that has them. */
export const partsOf = (contract: Contract): readonly { name: string; simulated: boolean }[] =>
  contract.method === "matrix" ? contract.cells : contract.method === "probe" ? contract.arms : [];

export const modelLabel = (model: Model | null): string | null => model && `${model.provider}/${model.name}`;

/** The runs of each of an evaluation's tasks. */
export const trialsOf = ({ tasks, trials, answers }: ContractOf<"eval">): number[] =>
  answers?.counts ?? tasks.map(() => trials);
