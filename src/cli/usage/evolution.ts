import {
  CUSTOMER_FLAGS,
  EXPERIMENT_FLAGS,
  JSON_FLAG,
  LIMIT_FLAGS,
  list,
  numeric,
  PER_RUN_FLAGS,
  RUNNER_FLAGS,
  SEARCH_LIMIT_FLAGS,
  TEST_FLAGS,
  text,
  toggle,
} from "../flags.js";
import type { Command } from "./command.js";
import { HARNESS, SHARED, SUITE, WITHOUT_HARNESS } from "./shared.js";

const EVOLUTION = { type: "string", describe: "the evolution's folder (default: the newest in .ralph)" } as const;
const STAGE_FLAGS = {
  trials: numeric("pairs of runs on each task (default: as many as in validation)"),
  "max-usd": { ...LIMIT_FLAGS["max-usd"], describe: "a higher dollar cap for the whole experiment" },
  "max-tokens": { ...LIMIT_FLAGS["max-tokens"], describe: "a higher token cap for the whole experiment" },
  "dry-run": EXPERIMENT_FLAGS["dry-run"],
  ...RUNNER_FLAGS,
  ...JSON_FLAG,
};

export const EVOLUTION_COMMANDS: readonly Command[] = [
  {
    synopsis: "compare <a> <b>",
    describe: "is harness B better than A?",
    positionals: { a: HARNESS, b: HARNESS },
    flags: {
      tasks: text(SUITE.describe),
      results: text("a CSV of recorded results, in place of --tasks; A and B name two of its columns"),
      trials: numeric("pairs of runs on each task (default: 1)"),
      "keep-going": toggle("do not stop when a gain looks hopeless"),
      ...TEST_FLAGS,
      ...WITHOUT_HARNESS,
      ...PER_RUN_FLAGS,
      ...CUSTOMER_FLAGS,
    },
    examples: [
      "ralph compare HEAD . --tasks ../suite --max-usd 20",
      "ralph compare before after --results results.csv",
    ],
    run: async (argv) => (await import("../evolve-commands.js")).compare(argv),
  },
  {
    synopsis: "evolve [file]",
    describe: "search for a better harness, then certify it on tasks that the search never saw",
    positionals: { file: { type: "string", describe: "the experiment file; flags override it" } },
    flags: {
      tasks: text(SUITE.describe),
      goal: text("better, or cheaper and no worse (default: better)"),
      method: text("search, or label-free for a stream of tasks with no answer key (default: search)"),
      batch: numeric("label-free: the tasks in a batch (default: 10)"),
      branches: numeric("label-free: the branches that grow for each batch (default: 3)"),
      selector: text("how candidates are chosen: race, screen (for layers) or frontier (default: race)"),
      surfaces: list("what may be edited: instructions, skills, notes, knobs or layers; may be repeated"),
      profile: text("a JSON file that labels failures by layer, or finance"),
      gate: text("betting or bootstrap (default: betting)"),
      candidates: numeric("how many champions you mean to try on this validation split (default: 1)"),
      "max-cost-ratio": numeric("the most that the champion may cost, as a multiple of the seed (default: 2)"),
      "max-time-ratio": numeric("the same for the agent's time (default: no constraint)"),
      ...TEST_FLAGS,
      ...SHARED,
      ...SEARCH_LIMIT_FLAGS,
      ...PER_RUN_FLAGS,
      ...CUSTOMER_FLAGS,
    },
    examples: ["ralph evolve --tasks ../suite --max-usd 50", "ralph evolve poc/evolve.json"],
    run: async (argv) => (await import("../evolve-commands.js")).evolve(argv),
  },
  {
    synopsis: "scorecard [dir]",
    describe: "open an evolution's sealed tasks, once, for the unbiased figure",
    positionals: { dir: EVOLUTION },
    flags: STAGE_FLAGS,
    examples: ["ralph scorecard"],
    run: async (argv) => (await import("../evolve-commands.js")).openStage("scorecard", argv),
  },
  {
    synopsis: "controls [dir]",
    describe: "set an evolution's champion beside the seed with retries, and with best-of-N, at equal spend",
    positionals: { dir: EVOLUTION },
    flags: STAGE_FLAGS,
    examples: ["ralph controls"],
    run: async (argv) => (await import("../evolve-commands.js")).openStage("controls", argv),
  },
  {
    synopsis: "apply [dir]",
    describe: "write the promoted harness back to the files that it came from",
    positionals: { dir: EVOLUTION },
    flags: {
      unproven: toggle("write a champion that was not promoted"),
      to: text("write the whole harness to this new folder instead"),
      "dry-run": toggle("show the diff and the evidence, and write nothing"),
      ...JSON_FLAG,
    },
    examples: ["ralph apply --dry-run"],
    run: async (argv) => (await import("../apply-command.js")).apply(argv),
  },
];
