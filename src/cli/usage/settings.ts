import * as z from "zod";
import { Raises } from "../../experiment/amend.js";
import {
  APPROVE_SETTING,
  PASS_SETTINGS,
  RUNNER_SETTINGS,
  UNATTENDED_SETTINGS,
} from "../../experiment/pass-settings.js";
import { LIMIT_SETTINGS } from "../../experiment/settings.js";
import { ModelSettings } from "../../models/settings.js";
import { JSON_SETTING } from "../../settings/command.js";
import { Counting } from "../../tasks/formats/counting.js";

/** The settings of the commands that are no method's. Each table gives a command its flags and its help, and checks them. */

const Reader = z.object({
  dir: z.string().optional().describe("the experiment's folder (default: the newest in .ralph)"),
  ...JSON_SETTING,
});

const METHOD_FILE = {
  method: z.string().min(1).optional().describe("the file of your own method, for an experiment of `ralph method`"),
};

const OUTPUT_FILE = { to: z.string().min(1).optional().describe("the file (default: standard output)") };

const { header } = ModelSettings.shape;

const Head = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[0-9a-f]{64}$/, "expected the 64 hex characters that were printed")
  .optional();

export const VerifyFlags = Reader.extend({
  head: Head.describe("the head that was printed; only this shows a cut tail or a rewrite"),
  contains: Head.describe("an earlier head, such as the one in a commit's trailer, that must be on the spine"),
});

export const ReplayFlags = Reader.extend({
  resume: z.boolean().default(false).describe("do what is not finished; a raised limit is recorded as an amendment"),
  reexecute: z
    .boolean()
    .default(false)
    .describe("run the agent, environment and judge again on the recorded replies, and name the first difference"),
  harness: z
    .string()
    .min(1)
    .optional()
    .describe("with --reexecute: a harness in place of the recorded one, B or the champion"),
  ...METHOD_FILE,
  header,
  ...APPROVE_SETTING,
  ...RUNNER_SETTINGS,
  ...UNATTENDED_SETTINGS,
  ...Raises.shape,
});

export const ReportFlags = Reader.extend({
  format: z
    .enum(["text", "markdown", "html", "summary", "findings"])
    .optional()
    .describe(
      "text, markdown or html (default: by the ending of --to, or text); summary, the result alone as Markdown; or findings, for a folder of experiments",
    ),
  ...OUTPUT_FILE,
});

export const ViewFlags = Reader.extend({
  port: z
    .int()
    .min(0)
    .max(65_535)
    .optional()
    .describe("the port (default: the same for each folder, or else a free one)"),
});

export const BlobFlags = z.object({
  hash: z
    .string()
    .toLowerCase()
    .regex(/^[0-9a-f]{4,64}$/, "expected 4 to 64 hexadecimal digits")
    .describe("the blob's hash, or its start"),
  dir: Reader.shape.dir,
});

export const PackFlags = Reader;

export const AuditFlags = Reader.extend(METHOD_FILE);

export const LeaderboardFlags = z.object({
  dirs: z.array(z.string()).default([]).describe("experiments, or folders of them (default: .ralph)"),
  tasks: z.string().min(1).optional().describe("the suite (default: the one that most of them ran)"),
  ...JSON_SETTING,
});

export const ExportFlags = Reader.extend({
  format: z
    .enum(["csv", "jsonl", "swe-bench", "atif"])
    .optional()
    .describe(
      "csv, jsonl or swe-bench (default: csv, or jsonl for such a file); or atif, a trajectory for each run in the folder --to",
    ),
  ...OUTPUT_FILE,
  trial: z.int().min(0).optional().describe("only this run of each task, from 0"),
  side: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["a", "b"]))
    .optional()
    .describe("only this side of a comparison: a or b"),
  redact: z.boolean().optional().describe("copy the experiment to the folder --to, without code, gold and transcripts"),
});

export const ShowFlags = Reader.extend({
  run: z.string().optional().describe("a run's place or task; without it, the runs are listed"),
});

export const TailFlags = Reader.extend({
  json: z.boolean().default(false).describe("print each event as a line of JSON"),
  lines: z.int().min(0).default(20).meta({ alias: "n", description: "how many" }),
  follow: z.boolean().default(false).meta({ alias: "f", description: "print new events until the experiment ends" }),
});

const OfChampion = z.object({
  dir: z.string().optional().describe("the evolution's folder (default: the newest in .ralph)"),
  ...METHOD_FILE,
  ...JSON_SETTING,
});

export const ApplyFlags = OfChampion.extend({
  unproven: z.boolean().default(false).describe("write a champion that was not promoted"),
  to: z.string().min(1).optional().describe("write the whole harness to this new folder instead"),
  dryRun: z.boolean().default(false).describe("show the diff and the evidence, and write nothing"),
});

export const StageFlags = OfChampion.extend({
  trials: z.int().min(1).max(100).optional().describe("pairs of runs on each task (default: as many as in validation)"),
  maxUsd: LIMIT_SETTINGS.maxUsd.describe("a higher dollar cap for the whole experiment"),
  maxTokens: LIMIT_SETTINGS.maxTokens.describe("a higher token cap for the whole experiment"),
  dryRun: PASS_SETTINGS.dryRun,
  header,
  ...RUNNER_SETTINGS,
});

export const InitFlags = z.object({
  force: z.boolean().default(false).describe("replace an existing ralph.json"),
  ...JSON_SETTING,
});

const JOBS = RUNNER_SETTINGS.jobs.unwrap();

export const DemoFlags = z.object({
  out: z.string().min(1).optional().describe("a new folder (default: under .ralph)"),
  jobs: JOBS.optional().describe("runs at once (default: cores, at most 4)"),
  ...JSON_SETTING,
});

export const RulesFlags = z.object({
  drop: z.int().min(1).optional().describe("the number of a rule to delete"),
  ...JSON_SETTING,
});

export const WorkerFlags = z.object({
  queue: z.string().describe("the Redis or Valkey server, as redis://HOST:PORT or rediss://"),
  jobs: JOBS.optional().describe("jobs at once (default: cores, at most 4)"),
  cache: z
    .string()
    .min(1)
    .optional()
    .describe("the folder for fetched tasks and harnesses (default: ~/.cache/ralph-spine)"),
  sandbox: z
    .enum(["auto", "off"])
    .default("auto")
    .describe("auto, or off to take experiments that run without one as well"),
  ...JSON_SETTING,
});

export const NewSuite = z.object({ to: z.string().min(1).describe("the new suite's folder"), ...JSON_SETTING });

export const ImportSource = z.object({
  format: z
    .string()
    .describe(
      "humaneval, humaneval-x, mbpp, livecodebench, ds1000, spider, bird, swe-bench, aider-polyglot, harbor, fab, oolong, longcot, qa, skill-evals, tau, tau2, alfworld, claw-eval, dbbench, os-interaction, textworld or python-env",
    ),
  source: z.string().min(1).describe("a JSON, JSONL, CSV or Parquet file, gzipped or not, or a folder"),
});

export const GenerateFlags = Counting.extend({ kind: z.enum(["counting"]).describe("the kind of task: counting") });
