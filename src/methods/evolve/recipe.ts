import type { Pooling, Profile, Recipe, Sizes } from "./contract.js";

/** The numbers that `npm run bench:search` measures. A contract keeps its own copy, so a change here alters no stored experiment. */
export const RECIPE: Recipe = {
  pilot: 4,
  recent: 12,
  wave: 2,
  dropAt: -1,
  races: [
    { search: 600, adoptAt: 4, runs: 150 },
    { search: 200, adoptAt: 3, runs: 60 },
    { search: 40, adoptAt: 2, runs: 30 },
  ],
  heldBack: { least: 0.15, most: 0.6, pairs: 3, runs: 120, maxPairs: 8 },
  patience: 5,
  rewrite: 4,
  saving: { least: 0.1, runs: 12 },
  partialCredit: { below: 0.15, worth: 0.25 },
  giveUp: { race: 10, runs: 40, proposals: 2 },
};

/** A turn of an agent or a person costs far more than one call, and can take in more. */
export const FOLDER_RECIPE: Recipe = { ...RECIPE, failures: 12 };
export const FOLDER_SIZES: Partial<Sizes> = { edits: 12, change: 16_000 };

export const POOLING: Readonly<Record<Pooling["selector"], Pooling>> = {
  screen: { selector: "screen", sentries: 8, lookups: 1, reads: 3 },
  frontier: { selector: "frontier", sentries: 0, lookups: 4, reads: 4 },
};

/** Code takes more room than advice does, and the free-form baseline may rewrite a whole harness. */
export const POOLED_SIZES: Readonly<Record<Pooling["selector"], Partial<Sizes>>> = {
  screen: { change: 4000 },
  frontier: { edits: 12, change: 16_000 },
};

export const SIZES: Sizes = { edits: 3, change: 2000, harness: 32_000, evidence: 16_000 };

export const PROFILE: Profile = {
  layers: [
    { name: "model ability", meaning: "the model cannot do it, however it is told", fixable: false },
    { name: "data", meaning: "the task lacks a file, a package or a service that it needs", fixable: false },
    {
      name: "orchestration",
      meaning: "the agent ran out of time, turns or money, went in circles or did nothing",
      fixable: true,
    },
    { name: "domain meaning", meaning: "the agent lacked or misread a rule of this project", fixable: true },
    { name: "verification", meaning: "the agent did not check its work, or worked against the tests", fixable: true },
    { name: "answer format", meaning: "the work was missing, cut off, or not in a form that loads", fixable: true },
  ],
  rules: [
    { layer: "answer format", reason: ["no-answer", "cut-off"] },
    { layer: "answer format", ending: ["cut-off"] },
    { layer: "orchestration", outcome: ["over-budget", "impeded"] },
    { layer: "orchestration", ending: ["timed-out", "out-of-turns", "refused", "cannot-start"] },
    { layer: "verification", dropped: true },
    { layer: "orchestration", unchanged: true },
    { layer: "data", says: ["No module named", "Cannot find package", "ECONNREFUSED", "command not found"] },
    { layer: "answer format", reason: ["not-loaded"] },
    { layer: "verification", reason: ["tests-vanished", "tests-skipped", "no-report", "no-verdict"] },
    { layer: "verification", history: "sometimes-green" },
    { layer: "model ability", history: "never-green" },
  ],
  otherwise: "domain meaning",
};
