#!/usr/bin/env node
import type { Argv } from "yargs";
import {
  APPROVE_FLAG,
  JSON_FLAG,
  numeric,
  RAISABLE_FLAGS,
  RUNNER_FLAGS,
  SEARCH_LIMIT_FLAGS,
  text,
  toggle,
} from "./flags.js";
import { main } from "./main.js";

const reading = () => import("./spine-commands.js");
const withDir = (command: Argv) =>
  command
    .positional("dir", { type: "string", describe: "the experiment's folder (default: the newest in .ralph)" })
    .options(JSON_FLAG);

const METHOD_FLAG = { method: text("the file of your own method, for an experiment of `ralph method`") };

await main("spine", (cli) =>
  cli
    .usage("Check, replay and read the log of an experiment.")
    .command(
      "verify [dir]",
      "check the chain and every blob",
      (command) =>
        withDir(command)
          .option("head", {
            type: "string",
            requiresArg: true,
            describe: "the head that was printed; only this shows a cut tail or a rewrite",
          })
          .example("spine verify", ""),
      async (argv) => (await reading()).verifySpine(argv),
    )
    .command(
      "replay [dir]",
      "work the result out again from the log, for free; or go on with --resume",
      (command) =>
        withDir(command)
          .options({
            resume: {
              type: "boolean",
              describe: "do what is not finished; a raised limit is recorded as an amendment",
            },
            reexecute: toggle(
              "run the agent, environment and judge again on the recorded replies, and name the first difference",
            ),
            harness: text("with --reexecute: a harness in place of the recorded one, B or the champion"),
            ...METHOD_FLAG,
            ...RUNNER_FLAGS,
            ...APPROVE_FLAG,
            ...RAISABLE_FLAGS,
            ...SEARCH_LIMIT_FLAGS,
          })
          .example("spine replay --resume --max-usd 10", "")
          .example("spine replay --reexecute --harness my-harness", ""),
      async (argv) => (await import("./replay-command.js")).replay(argv),
    )
    .command(
      "report [dir]",
      "the result for people: a terminal summary, Markdown for a pull request, or one HTML file with every run",
      (command) =>
        withDir(command)
          .options({
            format: text(
              "text, markdown or html (default: by the ending of --to, or text); or findings, for a folder of experiments",
            ),
            to: text("the file (default: standard output)"),
          })
          .example("spine report --to report.html", ""),
      async (argv) => (await import("./report-commands.js")).report(argv),
    )
    .command(
      "view [dir]",
      "serve the report on loopback, and follow the experiment as it runs",
      (command) =>
        withDir(command)
          .options({ port: numeric("the port (default: a free one)") })
          .example("spine view", ""),
      async (argv) => (await import("./report-commands.js")).view(argv),
    )
    .command(
      "audit [dir]",
      "work out every verdict again from the judge's stored output, and every decision from the verdicts",
      (command) => withDir(command).options(METHOD_FLAG).example("spine audit", ""),
      async (argv) => (await import("./audit-commands.js")).audit(argv),
    )
    .command(
      "leaderboard [dirs..]",
      "rank the complete experiments on one suite",
      (command) =>
        command
          .positional("dirs", { type: "string", describe: "experiments, or folders of them (default: .ralph)" })
          .options({ tasks: text("the suite (default: the one that most of them ran)"), ...JSON_FLAG })
          .example("spine leaderboard", ""),
      async (argv) => (await import("./audit-commands.js")).leaderboard(argv),
    )
    .command(
      "export [dir]",
      "write every run's result as CSV or JSONL, or its patch for SWE-bench's evaluator",
      (command) =>
        withDir(command)
          .options({
            format: text("csv, jsonl or swe-bench (default: csv, or jsonl for such a file)"),
            to: text("the file (default: standard output)"),
            trial: numeric("only this run of each task, from 0"),
            side: text("only this side of a comparison: a or b"),
            redact: toggle("copy the experiment to the folder --to, without code, gold and transcripts"),
          })
          .example("spine export --to results.csv", "")
          .example("spine export --redact --to shared-copy", ""),
      async (argv) =>
        argv.redact
          ? (await import("./redact-command.js")).exportRedacted(argv)
          : (await import("./export-command.js")).exportResults(argv),
    )
    .command(
      "show [dir]",
      "one run: prompts, replies, diffs and verdicts",
      (command) =>
        withDir(command)
          .option("run", {
            type: "string",
            requiresArg: true,
            describe: "a run's place or task; without it, the runs are listed",
          })
          .example("spine show --run cohort/fresh/0/3", ""),
      async (argv) => (await reading()).show(argv),
    )
    .command(
      "tail [dir]",
      "the last events",
      (command) =>
        withDir(command)
          .options({
            json: { type: "boolean", describe: "print each event as a line of JSON" },
            lines: { ...numeric("how many (default: 20)"), alias: "n" },
            follow: { type: "boolean", alias: "f", describe: "print new events until the experiment ends" },
          })
          .example("spine tail --follow", ""),
      async (argv) => (await reading()).tail(argv),
    ),
);
