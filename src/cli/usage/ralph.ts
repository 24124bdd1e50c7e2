import { DEFAULT_RESOURCES } from "../../../shell/resources.js";
import { Config, JUDGE_FLAG } from "../../experiment/project-file.js";
import { AGENT_SETTINGS, LIMIT_SETTINGS, SANDBOX_SETTINGS } from "../../experiment/settings.js";
import { type Command, JSON_SETTING } from "../../settings/command.js";
import { without } from "../../settings/groups.js";
import { FormatFlags } from "../../tasks/formats/format.js";
import { SliceFlags } from "../../tasks/slice.js";
import {
  ApplyFlags,
  DemoFlags,
  GenerateFlags,
  ImportSource,
  InitFlags,
  NewSuite,
  RulesFlags,
  StageFlags,
  WorkerFlags,
} from "./settings.js";

/** The commands of `ralph` that start no method. Each method's own is in its folder. */

export const CHAMPION_COMMANDS: readonly Command<unknown>[] = [
  {
    synopsis: "scorecard [dir]",
    section: "Testing and improving a harness",
    describe: "open an evolution's sealed tasks, once, for the unbiased figure",
    settings: StageFlags.shape,
    rank: 6,
    examples: ["ralph scorecard"],
    run: async (argv) => (await import("../stage-command.js")).openStage("scorecard", argv),
  },
  {
    synopsis: "controls [dir]",
    describe: "set an evolution's champion beside the seed with retries, and with best-of-N, at equal spend",
    settings: without(StageFlags.shape, "method"),
    rank: 7,
    examples: ["ralph controls"],
    run: async (argv) => (await import("../stage-command.js")).openStage("controls", argv),
  },
  {
    synopsis: "apply [dir]",
    section: "Testing and improving a harness",
    describe: "write the promoted harness back to the files that it came from",
    settings: ApplyFlags.shape,
    rank: 8,
    examples: ["ralph apply --dry-run"],
    run: async (argv) => (await import("../apply-command.js")).apply(argv),
  },
];

export const PROJECT_COMMANDS: readonly Command<unknown>[] = [
  {
    synopsis: "init",
    section: "Getting started",
    describe: "find the test command, the agents and the instructions, and write ralph.json",
    settings: {
      ...InitFlags.shape,
      ...JUDGE_FLAG,
      setup: Config.shape.setup,
      ...AGENT_SETTINGS,
      maxUsd: LIMIT_SETTINGS.maxUsd,
      maxTokens: LIMIT_SETTINGS.maxTokens,
    },
    examples: ["ralph init"],
    run: async (argv) => (await import("../project-commands.js")).initProject(argv),
  },
  {
    synopsis: "demo",
    section: "Getting started",
    describe: "see a cheat caught, a useless edit refused and a real one promoted; it needs no key, git or sandbox",
    settings: DemoFlags.shape,
    examples: ["ralph demo"],
    run: async (argv) => (await import("../demo-command.js")).demo(argv),
  },
  {
    synopsis: "selftest",
    section: "Getting started",
    describe: "break the judge, spine, validator and sandbox on purpose, and show that the checks notice",
    settings: JSON_SETTING,
    examples: ["ralph selftest"],
    run: async (argv) => (await import("../selftest-command.js")).testSelf(argv),
  },
  {
    synopsis: "doctor",
    section: "Getting started",
    describe: "check the sandbox, agent, key, price, model and judge; it makes a few small model calls",
    settings: {
      ...JSON_SETTING,
      ...JUDGE_FLAG,
      include: Config.shape.include,
      ...AGENT_SETTINGS,
      ...LIMIT_SETTINGS,
      ...SANDBOX_SETTINGS,
    },
    unlisted: [
      "protect",
      "allow",
      "strict",
      "layersOff",
      "providerTool",
      "attempts",
      "turns",
      "retryFor",
      ...Object.keys(DEFAULT_RESOURCES),
    ],
    examples: ["ralph doctor"],
    run: async (argv) => (await import("../project-commands.js")).checkProject(argv),
  },
  {
    synopsis: "rules",
    section: "Working with an agent",
    describe: "the rules that --learn has earned here, with their receipts",
    settings: RulesFlags.shape,
    examples: ["ralph rules --drop 2"],
    run: async (argv) => (await import("../project-commands.js")).showRules(argv),
  },
  {
    synopsis: "worker",
    describe: "do the work of experiments that were started with --queue",
    settings: WorkerFlags.shape,
    examples: ["ralph worker --queue redis://127.0.0.1:6379 --jobs 8"],
    run: async (argv) => (await import("../worker-command.js")).work(argv),
  },
];

export const SUITE_COMMANDS: readonly Command<unknown>[] = [
  {
    synopsis: "tasks import <format> <source>",
    describe: "make a suite of a public benchmark's files, or of your own questions",
    settings: { ...ImportSource.shape, ...NewSuite.shape, ...FormatFlags.shape, ...SliceFlags.shape },
    examples: ["ralph tasks import humaneval HumanEval.jsonl.gz --to ../humaneval"],
    run: async (argv) => (await import("../import-command.js")).importTasks(argv),
  },
  {
    synopsis: "tasks generate <kind>",
    describe: "make a suite of long-context counting tasks, at any size",
    settings: { ...NewSuite.shape, ...GenerateFlags.shape },
    examples: ["ralph tasks generate counting --tokens 500000 --count 3 --to ../counting"],
    run: async (argv) => (await import("../import-command.js")).generateTasks(argv),
  },
];
