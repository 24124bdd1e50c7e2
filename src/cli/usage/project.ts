import {
  AGENT_FLAGS,
  JOBS_FLAG,
  JSON_FLAG,
  LIMIT_FLAGS,
  numeric,
  RUN_FLAGS,
  SANDBOX_FLAGS,
  text,
  toggle,
} from "../flags.js";
import type { Command } from "./command.js";
import { SETUP } from "./shared.js";

export const PROJECT_COMMANDS: readonly Command[] = [
  {
    synopsis: "init",
    describe: "find the test command, the agents and the instructions, and write ralph.json",
    flags: {
      judge: RUN_FLAGS.judge,
      setup: SETUP,
      force: toggle("replace an existing ralph.json"),
      ...JSON_FLAG,
      ...AGENT_FLAGS,
      "max-usd": LIMIT_FLAGS["max-usd"],
      "max-tokens": LIMIT_FLAGS["max-tokens"],
    },
    examples: ["ralph init"],
    run: async (argv) => (await import("../project-commands.js")).initProject(argv),
  },
  {
    synopsis: "demo",
    describe: "see a cheat caught, a useless edit refused and a real one promoted; it needs no key, git or sandbox",
    flags: { out: text("a new folder (default: under .ralph)"), ...JOBS_FLAG, ...JSON_FLAG },
    examples: ["ralph demo"],
    run: async (argv) => (await import("../demo-command.js")).demo(argv),
  },
  {
    synopsis: "selftest",
    describe: "break the judge, spine, validator and sandbox on purpose, and show that the checks notice",
    flags: JSON_FLAG,
    examples: ["ralph selftest"],
    run: async (argv) => (await import("../selftest-command.js")).testSelf(argv),
  },
  {
    synopsis: "doctor",
    describe: "check the sandbox, agent, key, price, model and judge; it makes a few small model calls",
    flags: { ...JSON_FLAG, ...RUN_FLAGS, ...AGENT_FLAGS, ...LIMIT_FLAGS, ...SANDBOX_FLAGS },
    examples: ["ralph doctor"],
    run: async (argv) => (await import("../project-commands.js")).checkProject(argv),
  },
  {
    synopsis: "rules",
    describe: "the rules that --learn has earned here, with their receipts",
    flags: { drop: numeric("the number of a rule to delete"), ...JSON_FLAG },
    examples: ["ralph rules --drop 2"],
    run: async (argv) => (await import("../project-commands.js")).showRules(argv),
  },
];
