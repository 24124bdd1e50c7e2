import { CUSTOMER_FLAGS, JSON_FLAG, list, numeric, PER_RUN_FLAGS, SLICE_FLAGS, text } from "../flags.js";
import type { Command } from "./command.js";
import { HARNESS, SHARED, SUITE, WITHOUT_HARNESS } from "./shared.js";

export const RESEARCH_COMMANDS: readonly Command[] = [
  {
    synopsis: "cohort <file>",
    describe: "lineages of harnesses under different inheritance rules",
    positionals: { file: { type: "string", describe: "the experiment file; flags override it" } },
    flags: { ...SHARED, ...PER_RUN_FLAGS, ...CUSTOMER_FLAGS },
    examples: ["ralph cohort poc/m6.json"],
    run: async (argv) => (await import("../ralph-commands.js")).cohort(argv),
  },
  {
    synopsis: "probe <file>",
    describe: "answer one question, with its control, falsifier and predictions on the spine before the first run",
    positionals: { file: { type: "string", describe: "the probe's file; flags override it in every arm" } },
    flags: { ...WITHOUT_HARNESS, ...PER_RUN_FLAGS, ...CUSTOMER_FLAGS },
    examples: ["ralph probe poc/probes/opposed.json"],
    run: async (argv) => (await import("../ralph-commands.js")).probe(argv),
  },
  {
    synopsis: "method <file>",
    describe: "run a method of your own, with resume, budget, workers and a report",
    positionals: { file: { type: "string", describe: "a JavaScript module whose default export is the method" } },
    flags: {
      tasks: { ...text(SUITE.describe), demandOption: true },
      harness: list(`${HARNESS.describe}; may be repeated`),
      param: list("NAME=VALUE, in place of one of the method's defaults; may be repeated"),
      ...SLICE_FLAGS,
      ...WITHOUT_HARNESS,
      ...PER_RUN_FLAGS,
      ...CUSTOMER_FLAGS,
    },
    examples: ["ralph method poc/halving.js --tasks house-rules --harness none --model sim"],
    run: async (argv) => (await import("../method-command.js")).runMethod(argv),
  },
  {
    synopsis: "worker",
    describe: "do the work of experiments that were started with --queue",
    flags: {
      queue: { ...text("the Redis or Valkey server, as redis://HOST:PORT or rediss://"), demandOption: true },
      jobs: numeric("jobs at once (default: cores, at most 4)"),
      cache: text("the folder for fetched tasks and harnesses (default: ~/.cache/ralph-spine)"),
      sandbox: text("auto, or off to take experiments that run without one as well"),
      ...JSON_FLAG,
    },
    examples: ["ralph worker --queue redis://127.0.0.1:6379 --jobs 8"],
    run: async (argv) => (await import("../worker-command.js")).work(argv),
  },
];
