#!/usr/bin/env node
import {
  AGENT_FLAGS,
  APPROVE_FLAG,
  CUSTOMER_FLAGS,
  EXPERIMENT_FLAGS,
  JOBS_FLAG,
  JSON_FLAG,
  LIMIT_FLAGS,
  list,
  numeric,
  PER_RUN_FLAGS,
  RUN_FLAGS,
  RUNNER_FLAGS,
  SANDBOX_FLAGS,
  SCRIPT_FLAGS,
  SEARCH_LIMIT_FLAGS,
  SLICE_FLAGS,
  TEST_FLAGS,
  text,
  toggle,
} from "./flags.js";
import { main } from "./main.js";

const commands = () => import("./ralph-commands.js");
const project = () => import("./project-commands.js");
const evolving = () => import("./evolve-commands.js");
const SETUP = text("the command that installs the dependencies, such as 'npm ci'");
const REPEATS = numeric("how often each tree is judged (default: 3)");
const SHARED = { ...AGENT_FLAGS, ...SCRIPT_FLAGS, ...LIMIT_FLAGS, ...SANDBOX_FLAGS, ...EXPERIMENT_FLAGS };
const SUITE = { type: "string", describe: "a folder of tasks, or the name of a bundled suite" } as const;

const { harness: _, "layers-off": __, ...WITHOUT_HARNESS } = SHARED;
const OF_JUDGES = ["attempts", "judge-timeout", "judge-network", "protect", "allow"];
const WITHOUT_JUDGE = Object.fromEntries(Object.entries(SHARED).filter(([flag]) => !OF_JUDGES.includes(flag)));
const HARNESS = {
  type: "string",
  describe: "a folder, a file, a git ref, REF:PATH, none, starter-layers, or an evolution's folder",
} as const;
const EVOLUTION = { type: "string", describe: "the evolution's folder (default: the newest in .ralph)" } as const;
const STAGE_FLAGS = {
  trials: numeric("pairs of runs on each task (default: as many as in validation)"),
  "max-usd": { ...LIMIT_FLAGS["max-usd"], describe: "a higher dollar cap for the whole experiment" },
  "max-tokens": { ...LIMIT_FLAGS["max-tokens"], describe: "a higher token cap for the whole experiment" },
  "dry-run": EXPERIMENT_FLAGS["dry-run"],
  ...RUNNER_FLAGS,
  ...JSON_FLAG,
};

await main("ralph", (cli) =>
  cli
    .usage("Run a coding agent until a judge that it cannot touch says green.")
    .command(
      "run <goal>",
      "the loop, in this repository; on green the change is applied",
      (command) =>
        command
          .positional("goal", { type: "string", describe: "what the agent is to do" })
          .options({
            "write-tests": toggle("first have the agent draft failing tests, for you to approve"),
            ...APPROVE_FLAG,
            learn: toggle("start from this repository's last green harness and its rules, and hand on a green"),
            ...RUN_FLAGS,
            ...SHARED,
          })
          .example(
            "ralph run 'Fix the date parser' --judge 'npm test' --model anthropic/claude-sonnet-4-5 --max-usd 2",
            "",
          ),
      async (argv) => (await commands()).run(argv),
    )
    .command(
      "ask <question>",
      "put one question to an agent, by default the script agent, with no judge",
      (command) =>
        command
          .positional("question", { type: "string", describe: "what the agent is to answer" })
          .options({
            input: text("a text file of any length that the question is about"),
            ...WITHOUT_JUDGE,
            ...PER_RUN_FLAGS,
          })
          .example("ralph ask 'How many of these reviews are angry?' --input reviews.txt --model ollama/qwen3", ""),
      async (argv) => (await commands()).ask(argv),
    )
    .command(
      "eval <suite>",
      "one harness over a suite, or answers that were made elsewhere",
      (command) =>
        command
          .positional("suite", SUITE)
          .options({
            trials: numeric("runs of each task (default: 1)"),
            answers: text("judge the answers in this file, in the form that the suite's benchmark uses, with no model"),
            ...SLICE_FLAGS,
            ...SHARED,
            ...PER_RUN_FLAGS,
            ...CUSTOMER_FLAGS,
          })
          .example("ralph eval house-rules --model sim --trials 3", "")
          .example("ralph eval ../humaneval --answers samples.jsonl", ""),
      async (argv) => (await commands()).evaluate(argv),
    )
    .command(
      "compare <a> <b>",
      "is harness B better than A?",
      (command) =>
        command
          .positional("a", HARNESS)
          .positional("b", HARNESS)
          .options({
            tasks: text(SUITE.describe),
            results: text("a CSV of recorded results, in place of --tasks; A and B name two of its columns"),
            trials: numeric("pairs of runs on each task (default: 1)"),
            "keep-going": toggle("do not stop when a gain looks hopeless"),
            ...TEST_FLAGS,
            ...WITHOUT_HARNESS,
            ...PER_RUN_FLAGS,
            ...CUSTOMER_FLAGS,
          })
          .example("ralph compare HEAD . --tasks ../suite --max-usd 20", "")
          .example("ralph compare before after --results results.csv", ""),
      async (argv) => (await evolving()).compare(argv),
    )
    .command(
      "evolve [file]",
      "search for a better harness, then certify it on tasks that the search never saw",
      (command) =>
        command
          .positional("file", { type: "string", describe: "the experiment file; flags override it" })
          .options({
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
          })
          .example("ralph evolve --tasks ../suite --max-usd 50", "")
          .example("ralph evolve poc/evolve.json", ""),
      async (argv) => (await evolving()).evolve(argv),
    )
    .command(
      "scorecard [dir]",
      "open an evolution's sealed tasks, once, for the unbiased figure",
      (command) => command.positional("dir", EVOLUTION).options(STAGE_FLAGS).example("ralph scorecard", ""),
      async (argv) => (await evolving()).openStage("scorecard", argv),
    )
    .command(
      "controls [dir]",
      "set an evolution's champion beside the seed with retries, and with best-of-N, at equal spend",
      (command) => command.positional("dir", EVOLUTION).options(STAGE_FLAGS).example("ralph controls", ""),
      async (argv) => (await evolving()).openStage("controls", argv),
    )
    .command(
      "apply [dir]",
      "write the promoted harness back to the files that it came from",
      (command) =>
        command
          .positional("dir", EVOLUTION)
          .options({
            unproven: toggle("write a champion that was not promoted"),
            to: text("write the whole harness to this new folder instead"),
            "dry-run": toggle("show the diff and the evidence, and write nothing"),
            ...JSON_FLAG,
          })
          .example("ralph apply --dry-run", ""),
      async (argv) => (await import("./apply-command.js")).apply(argv),
    )
    .command(
      "cohort <file>",
      "lineages of harnesses under different inheritance rules",
      (command) =>
        command
          .positional("file", { type: "string", describe: "the experiment file; flags override it" })
          .options({ ...SHARED, ...PER_RUN_FLAGS, ...CUSTOMER_FLAGS })
          .example("ralph cohort poc/m6.json", ""),
      async (argv) => (await commands()).cohort(argv),
    )
    .command(
      "probe <file>",
      "answer one question, with its control, falsifier and predictions on the spine before the first run",
      (command) =>
        command
          .positional("file", { type: "string", describe: "the probe's file; flags override it in every arm" })
          .options({ ...WITHOUT_HARNESS, ...PER_RUN_FLAGS, ...CUSTOMER_FLAGS })
          .example("ralph probe poc/probes/opposed.json", ""),
      async (argv) => (await commands()).probe(argv),
    )
    .command(
      "method <file>",
      "run a method of your own, with resume, budget, workers and a report",
      (command) =>
        command
          .positional("file", { type: "string", describe: "a JavaScript module whose default export is the method" })
          .options({
            tasks: { ...text(SUITE.describe), demandOption: true },
            harness: list(`${HARNESS.describe}; may be repeated`),
            param: list("NAME=VALUE, in place of one of the method's defaults; may be repeated"),
            ...SLICE_FLAGS,
            ...WITHOUT_HARNESS,
            ...PER_RUN_FLAGS,
            ...CUSTOMER_FLAGS,
          })
          .example("ralph method poc/halving.js --tasks house-rules --harness none --model sim", ""),
      async (argv) => (await import("./method-command.js")).runMethod(argv),
    )
    .command(
      "worker",
      "do the work of experiments that were started with --queue",
      (command) =>
        command
          .options({
            queue: { ...text("the Redis or Valkey server, as redis://HOST:PORT or rediss://"), demandOption: true },
            ...JOBS_FLAG,
            cache: text("the folder for fetched tasks and harnesses (default: ~/.cache/ralph-spine)"),
            sandbox: text("auto, or off to take experiments that run without one as well"),
            ...JSON_FLAG,
          })
          .example("ralph worker --queue redis://127.0.0.1:6379 --jobs 8", ""),
      async (argv) => (await import("./worker-command.js")).work(argv),
    )
    .command(
      "init",
      "find the test command, the agents and the instructions, and write ralph.json",
      (command) =>
        command
          .options({
            judge: RUN_FLAGS.judge,
            setup: SETUP,
            force: toggle("replace an existing ralph.json"),
            ...JSON_FLAG,
            ...AGENT_FLAGS,
            "max-usd": LIMIT_FLAGS["max-usd"],
            "max-tokens": LIMIT_FLAGS["max-tokens"],
          })
          .example("ralph init", ""),
      async (argv) => (await project()).initProject(argv),
    )
    .command(
      "demo",
      "see a cheat caught, a useless edit refused and a real one promoted; it needs no key, git or sandbox",
      (command) =>
        command
          .options({ out: text("a new folder (default: under .ralph)"), ...JOBS_FLAG, ...JSON_FLAG })
          .example("ralph demo", ""),
      async (argv) => (await import("./showing-commands.js")).demo(argv),
    )
    .command(
      "selftest",
      "break the judge, spine, validator and sandbox on purpose, and show that the checks notice",
      (command) => command.options(JSON_FLAG).example("ralph selftest", ""),
      async (argv) => (await import("./showing-commands.js")).testSelf(argv),
    )
    .command(
      "doctor",
      "check the sandbox, agent, key, price, model and judge; it makes a few small model calls",
      (command) =>
        command
          .options({ ...JSON_FLAG, ...RUN_FLAGS, ...AGENT_FLAGS, ...LIMIT_FLAGS, ...SANDBOX_FLAGS })
          .example("ralph doctor", ""),
      async (argv) => (await project()).checkProject(argv),
    )
    .command(
      "rules",
      "the rules that --learn has earned here, with their receipts",
      (command) =>
        command
          .options({ drop: numeric("the number of a rule to delete"), ...JSON_FLAG })
          .example("ralph rules --drop 2", ""),
      async (argv) => (await project()).showRules(argv),
    )
    .command("tasks", "work on a suite", (tasks) =>
      tasks
        .demandCommand(1, "Name what to do: check, from-git, import or generate")
        .example("ralph tasks check house-rules", "")
        .command(
          "generate <kind>",
          "make a suite of long-context counting tasks, at any size",
          (command) =>
            command
              .positional("kind", { type: "string", choices: ["counting"], describe: "the kind of task" })
              .options({
                to: { ...text("the new suite's folder"), demandOption: true },
                tokens: numeric("the length of each task's text, at four characters a token (default: 10000)"),
                count: numeric("how many tasks (default: 9)"),
                seed: EXPERIMENT_FLAGS.seed,
                ...JSON_FLAG,
              })
              .example("ralph tasks generate counting --tokens 500000 --count 3 --to ../counting", ""),
          async (argv) => (await import("./import-command.js")).generateTasks(argv),
        )
        .command(
          "import <format> <source>",
          "make a suite of a public benchmark's files, or of your own questions",
          (command) =>
            command
              .positional("format", {
                type: "string",
                describe:
                  "humaneval, humaneval-x, mbpp, livecodebench, ds1000, spider, bird, swe-bench, aider-polyglot, harbor, fab, oolong, longcot, qa, tau, dbbench, os-interaction, textworld or python-env",
              })
              .positional("source", {
                type: "string",
                describe: "a JSON, JSONL, CSV or Parquet file, gzipped or not, or a folder",
              })
              .options({
                to: { ...text("the new suite's folder"), demandOption: true },
                python: text("the Python, or the virtual environment, that has the tests' libraries"),
                databases: text("spider, bird: the folder of databases (default: database/ beside the file)"),
                repos: text("swe-bench: a local clone, or a folder of clones"),
                judge: text("swe-bench: the test command, in place of the project's usual one"),
                domain: text(
                  "tau: the folder of the database and the policy (default: airline/ or retail/ near the file)",
                ),
                sources: text("fab: a folder of source snapshots with a SHA256SUMS, to research in"),
                adapter: text("python-env: a Python file whose make(options) gives an object with reset and step"),
                root: text(
                  "swe-bench, harbor, os-interaction: a root file system folder, or a folder of them named after the tasks",
                ),
                match: text("qa: exact, caseless, numeric or pattern, for rows that name none (default: exact)"),
                ...SLICE_FLAGS,
                ...JSON_FLAG,
              })
              .example("ralph tasks import humaneval HumanEval.jsonl.gz --to ../humaneval", ""),
          async (argv) => (await import("./import-command.js")).importTasks(argv),
        )
        .command(
          "from-git <repo>",
          "make checked tasks of the commits that change both code and tests",
          (command) =>
            command
              .positional("repo", { type: "string", describe: "a git repository's folder" })
              .options({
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
              })
              .example("ralph tasks from-git . --judge 'npm test' --setup 'npm ci' --to ../suite --limit 20", ""),
          async (argv) => (await commands()).fromGit(argv),
        )
        .command(
          "check <suite>",
          "check that each task is red untouched, green with its reference, and not flaky",
          (command) =>
            command
              .positional("suite", SUITE)
              .options({
                repeats: REPEATS,
                ...SLICE_FLAGS,
                "judge-timeout": LIMIT_FLAGS["judge-timeout"],
                ...SANDBOX_FLAGS,
                ...EXPERIMENT_FLAGS,
              })
              .example("ralph tasks check house-rules", ""),
          async (argv) => (await commands()).checkTasks(argv),
        ),
    ),
);
