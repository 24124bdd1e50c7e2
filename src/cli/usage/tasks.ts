import {
  AGENT_FLAGS,
  EXPERIMENT_FLAGS,
  JSON_FLAG,
  LIMIT_FLAGS,
  list,
  numeric,
  RUN_FLAGS,
  SANDBOX_FLAGS,
  SLICE_FLAGS,
  text,
  toggle,
} from "../flags.js";
import type { Command } from "./command.js";
import { SETUP, SUITE } from "./shared.js";

const REPEATS = numeric("how often each tree is judged, at least twice (default: 3)");

export const TASKS_COMMANDS: readonly Command[] = [
  {
    synopsis: "generate <kind>",
    describe: "make a suite of long-context counting tasks, at any size",
    positionals: { kind: { type: "string", choices: ["counting"], describe: "the kind of task" } },
    flags: {
      to: { ...text("the new suite's folder"), demandOption: true },
      tokens: numeric("the length of each task's text, at four characters a token (default: 10000)"),
      count: numeric("how many tasks (default: 9)"),
      seed: EXPERIMENT_FLAGS.seed,
      ...JSON_FLAG,
    },
    examples: ["ralph tasks generate counting --tokens 500000 --count 3 --to ../counting"],
    run: async (argv) => (await import("../import-command.js")).generateTasks(argv),
  },
  {
    synopsis: "import <format> <source>",
    describe: "make a suite of a public benchmark's files, or of your own questions",
    positionals: {
      format: {
        type: "string",
        describe:
          "humaneval, humaneval-x, mbpp, livecodebench, ds1000, spider, bird, swe-bench, aider-polyglot, harbor, fab, oolong, longcot, qa, tau, dbbench, os-interaction, textworld or python-env",
      },
      source: {
        type: "string",
        describe: "a JSON, JSONL, CSV or Parquet file, gzipped or not, or a folder",
      },
    },
    flags: {
      to: { ...text("the new suite's folder"), demandOption: true },
      python: text("the Python, or the virtual environment, that has the tests' libraries"),
      databases: text("spider, bird: the folder of databases (default: database/ beside the file)"),
      repos: text("swe-bench: a local clone, or a folder of clones"),
      judge: text("swe-bench: the test command, in place of the project's usual one"),
      domain: text("tau: the folder of the database and the policy (default: airline/ or retail/ near the file)"),
      sources: text("fab: a folder of source snapshots with a SHA256SUMS, to research in"),
      adapter: text("python-env: a Python file whose make(options) gives an object with reset and step"),
      root: text(
        "swe-bench, harbor, os-interaction: a root file system folder, or a folder of them named after the tasks",
      ),
      match: text("qa: exact, caseless, numeric or pattern, for rows that name none (default: exact)"),
      ...SLICE_FLAGS,
      ...JSON_FLAG,
    },
    examples: ["ralph tasks import humaneval HumanEval.jsonl.gz --to ../humaneval"],
    run: async (argv) => (await import("../import-command.js")).importTasks(argv),
  },
  {
    synopsis: "from-git <repo>",
    describe: "make checked tasks of the commits that change both code and tests",
    positionals: { repo: { type: "string", describe: "a git repository's folder" } },
    flags: {
      to: {
        ...text("the suite's folder; mining into it again goes on where it stopped"),
        demandOption: true,
      },
      judge: RUN_FLAGS.judge,
      setup: SETUP,
      limit: numeric("how many tasks the suite should hold (default: 50)"),
      since: text("a date, a span such as '6 months', or a commit or tag"),
      path: list("only commits or functions under this path; may be repeated"),
      synthesize: toggle("blank out tested functions of the newest commit instead"),
      rewrite: toggle("have the model write each prompt, from the message and the tests"),
      repeats: REPEATS,
      ...AGENT_FLAGS,
      "max-usd": LIMIT_FLAGS["max-usd"],
      "max-tokens": LIMIT_FLAGS["max-tokens"],
      "judge-timeout": LIMIT_FLAGS["judge-timeout"],
      ...SANDBOX_FLAGS,
      ...EXPERIMENT_FLAGS,
    },
    examples: ["ralph tasks from-git . --judge 'npm test' --setup 'npm ci' --to ../suite --limit 20"],
    run: async (argv) => (await import("../ralph-commands.js")).fromGit(argv),
  },
  {
    synopsis: "check <suite>",
    describe: "check that each task is red untouched, green with its reference, and not flaky",
    positionals: { suite: SUITE },
    flags: {
      repeats: REPEATS,
      ...SLICE_FLAGS,
      "judge-timeout": LIMIT_FLAGS["judge-timeout"],
      ...SANDBOX_FLAGS,
      ...EXPERIMENT_FLAGS,
    },
    examples: ["ralph tasks check house-rules"],
    run: async (argv) => (await import("../ralph-commands.js")).checkTasks(argv),
  },
];
