import {
  APPROVE_FLAG,
  HEADER_FLAG,
  JSON_FLAG,
  numeric,
  RAISABLE_FLAGS,
  RUNNER_FLAGS,
  SEARCH_LIMIT_FLAGS,
  text,
  toggle,
} from "../flags.js";
import type { Command } from "./command.js";

const DIR = { type: "string", describe: "the experiment's folder (default: the newest in .ralph)" } as const;
const METHOD_FLAG = { method: text("the file of your own method, for an experiment of `ralph method`") };

export const SPINE_COMMANDS: readonly Command[] = [
  {
    synopsis: "verify [dir]",
    describe: "check the chain and every blob",
    positionals: { dir: DIR },
    flags: { ...JSON_FLAG, head: text("the head that was printed; only this shows a cut tail or a rewrite") },
    examples: ["spine verify"],
    run: async (argv) => (await import("../verify-command.js")).verifySpine(argv),
  },
  {
    synopsis: "replay [dir]",
    describe: "work the result out again from the log, for free; or go on with --resume",
    positionals: { dir: DIR },
    flags: {
      ...JSON_FLAG,
      resume: toggle("do what is not finished; a raised limit is recorded as an amendment"),
      reexecute: toggle(
        "run the agent, environment and judge again on the recorded replies, and name the first difference",
      ),
      harness: text("with --reexecute: a harness in place of the recorded one, B or the champion"),
      ...METHOD_FLAG,
      ...HEADER_FLAG,
      ...RUNNER_FLAGS,
      ...APPROVE_FLAG,
      ...RAISABLE_FLAGS,
      ...SEARCH_LIMIT_FLAGS,
    },
    examples: ["spine replay --resume --max-usd 10", "spine replay --reexecute --harness my-harness"],
    run: async (argv) => (await import("../replay-command.js")).replay(argv),
  },
  {
    synopsis: "report [dir]",
    describe: "the result for people: a terminal summary, Markdown for a pull request, or one HTML file with every run",
    positionals: { dir: DIR },
    flags: {
      ...JSON_FLAG,
      format: text(
        "text, markdown or html (default: by the ending of --to, or text); or findings, for a folder of experiments",
      ),
      to: text("the file (default: standard output)"),
    },
    examples: ["spine report --to report.html"],
    run: async (argv) => (await import("../report-command.js")).report(argv),
  },
  {
    synopsis: "view [dir]",
    describe: "serve the report on loopback, and follow the experiment as it runs",
    positionals: { dir: DIR },
    flags: { ...JSON_FLAG, port: numeric("the port (default: a free one)") },
    examples: ["spine view"],
    run: async (argv) => (await import("../view-command.js")).view(argv),
  },
  {
    synopsis: "audit [dir]",
    describe: "work out every verdict again from the judge's stored output, and every decision from the verdicts",
    positionals: { dir: DIR },
    flags: { ...JSON_FLAG, ...METHOD_FLAG },
    examples: ["spine audit"],
    run: async (argv) => (await import("../audit-command.js")).audit(argv),
  },
  {
    synopsis: "leaderboard [dirs..]",
    describe: "rank the complete experiments on one suite",
    positionals: { dirs: { type: "string", describe: "experiments, or folders of them (default: .ralph)" } },
    flags: { tasks: text("the suite (default: the one that most of them ran)"), ...JSON_FLAG },
    examples: ["spine leaderboard"],
    run: async (argv) => (await import("../leaderboard-command.js")).leaderboard(argv),
  },
  {
    synopsis: "export [dir]",
    describe: "write every run's result as CSV or JSONL, or its patch for SWE-bench's evaluator",
    positionals: { dir: DIR },
    flags: {
      ...JSON_FLAG,
      format: text("csv, jsonl or swe-bench (default: csv, or jsonl for such a file)"),
      to: text("the file (default: standard output)"),
      trial: numeric("only this run of each task, from 0"),
      side: text("only this side of a comparison: a or b"),
      redact: toggle("copy the experiment to the folder --to, without code, gold and transcripts"),
    },
    examples: ["spine export --to results.csv", "spine export --redact --to shared-copy"],
    run: async (argv) =>
      argv.redact
        ? (await import("../redact-command.js")).exportRedacted(argv)
        : (await import("../export-command.js")).exportResults(argv),
  },
  {
    synopsis: "show [dir]",
    describe: "one run: prompts, replies, diffs and verdicts",
    positionals: { dir: DIR },
    flags: { ...JSON_FLAG, run: text("a run's place or task; without it, the runs are listed") },
    examples: ["spine show --run cohort/fresh/0/3"],
    run: async (argv) => (await import("../show-command.js")).show(argv),
  },
  {
    synopsis: "tail [dir]",
    describe: "the last events",
    positionals: { dir: DIR },
    flags: {
      json: toggle("print each event as a line of JSON"),
      lines: { ...numeric("how many (default: 20)"), alias: "n" },
      follow: { type: "boolean", alias: "f", describe: "print new events until the experiment ends" },
    },
    examples: ["spine tail --follow"],
    run: async (argv) => (await import("../tail-command.js")).tail(argv),
  },
];
