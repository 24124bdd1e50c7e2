import type { Command } from "../../settings/command.js";
import {
  AuditFlags,
  BlobFlags,
  ExportFlags,
  LeaderboardFlags,
  PackFlags,
  ReplayFlags,
  ReportFlags,
  ShowFlags,
  TailFlags,
  VerifyFlags,
  ViewFlags,
} from "./settings.js";

export const SPINE_COMMANDS: readonly Command<unknown>[] = [
  {
    synopsis: "verify [dir]",
    describe: "check the chain and every blob, also those of its cells",
    settings: VerifyFlags.shape,
    examples: ["spine verify"],
    run: async (argv) => (await import("../verify-command.js")).verifySpine(argv),
  },
  {
    synopsis: "replay [dir]",
    describe: "work the result out again from the log, for free; or go on with --resume",
    settings: ReplayFlags.shape,
    examples: ["spine replay --resume --max-usd 10", "spine replay --reexecute --harness my-harness"],
    run: async (argv) => (await import("../replay-command.js")).replay(argv),
  },
  {
    synopsis: "report [dir]",
    describe: "the result for people: a terminal summary, Markdown for a pull request, or one HTML file with every run",
    settings: ReportFlags.shape,
    examples: ["spine report --to report.html"],
    run: async (argv) => (await import("../report-command.js")).report(argv),
  },
  {
    synopsis: "view [dir]",
    describe: "serve the report on loopback, and follow the experiment as it runs",
    settings: ViewFlags.shape,
    examples: ["spine view"],
    run: async (argv) => (await import("../view-command.js")).view(argv),
  },
  {
    synopsis: "audit [dir]",
    describe: "work out every verdict again from the judge's stored output, and every decision from the verdicts",
    settings: AuditFlags.shape,
    examples: ["spine audit"],
    run: async (argv) => (await import("../audit-command.js")).audit(argv),
  },
  {
    synopsis: "leaderboard [dirs..]",
    describe: "rank the complete experiments on one suite",
    settings: LeaderboardFlags.shape,
    examples: ["spine leaderboard"],
    run: async (argv) => (await import("../leaderboard-command.js")).leaderboard(argv),
  },
  {
    synopsis: "export [dir]",
    describe: "write every run's result as CSV or JSONL, or its patch for SWE-bench's evaluator",
    settings: ExportFlags.shape,
    examples: ["spine export --to results.csv", "spine export --redact --to shared-copy"],
    run: async (argv) =>
      argv.redact
        ? (await import("../redact-command.js")).exportRedacted(argv)
        : (await import("../export-command.js")).exportResults(argv),
  },
  {
    synopsis: "show [dir]",
    describe: "one run: prompts, replies, diffs and verdicts",
    settings: ShowFlags.shape,
    examples: ["spine show --run cohort/fresh/0/3"],
    run: async (argv) => (await import("../show-command.js")).show(argv),
  },
  {
    synopsis: "tail [dir]",
    describe: "the last events",
    settings: TailFlags.shape,
    examples: ["spine tail --follow"],
    run: async (argv) => (await import("../tail-command.js")).tail(argv),
  },
  {
    synopsis: "blob <hash> [dir]",
    describe: "the content that an event refers to by its hash",
    settings: BlobFlags.shape,
    examples: ["spine blob 083553055f3d"],
    run: async (argv) => (await import("../blob-commands.js")).printBlob(argv),
  },
  {
    synopsis: "pack [dir]",
    describe: "move an older experiment's many blob files into one",
    settings: PackFlags.shape,
    examples: ["spine pack"],
    run: async (argv) => (await import("../blob-commands.js")).pack(argv),
  },
];
