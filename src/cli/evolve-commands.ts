import { resolve } from "node:path";
import * as z from "zod";
import { Raises } from "../experiment/amend.js";
import { resumeExperiment } from "../experiment/experiment.js";
import { findFolder, isExperiment, methodOf } from "../experiment/folder.js";
import { readProject, suiteSettings, withoutAgent } from "../experiment/project-file.js";
import { Settings } from "../experiment/settings.js";
import { InputError } from "../input/error.js";
import { isFolder, orBundled } from "../input/files.js";
import { readJson } from "../input/json.js";
import { Comparing, draftComparison } from "../methods/compare/draft.js";
import { compareRecorded } from "../methods/compare/recorded.js";
import { describeRecorded } from "../methods/compare/report.js";
import { raisesAgainst } from "../methods/evolve/contract-diff.js";
import { draftEvolution } from "../methods/evolve/draft.js";
import { EvolveFile, Evolving } from "../methods/evolve/file.js";
import { planOpening } from "../methods/evolve/opening.js";
import { draftLabelFree } from "../methods/label-free/draft.js";
import { draftMatrix } from "../methods/matrix/draft.js";
import type { Opening } from "../record/design.js";
import { ExperimentRecord, withRuns } from "../record/record.js";
import { type Arguments, flagsOf, Invocation, refuseFlags } from "./arguments.js";
import { headersFrom } from "./resume-headers.js";
import { begin, conclude, watched } from "./run-experiment.js";
import { print, printJson, tell } from "./terminal.js";

export async function compare(argv: Arguments): Promise<void> {
  const { results, tasks, json } = flagsOf(
    Invocation.extend({ results: z.string().min(1), tasks: z.string() }).partial(),
    argv,
  );
  if ((results === undefined) === (tasks === undefined))
    throw new InputError(
      "Give either --tasks SUITE, to run two harnesses, or --results FILE, to compare two of its columns.",
    );
  if (results === undefined)
    return begin(
      draftComparison(flagsOf(Comparing, argv), suiteSettings(readProject(), flagsOf(Settings, argv))),
      argv,
    );

  const { a, b, ...test } = flagsOf(Comparing.pick({ a: true, b: true, alpha: true, margin: true }), argv);
  refuseFlags(
    argv,
    Object.keys(argv).filter((key) => !["_", "$0", "a", "b", "results", "json", "alpha", "margin"].includes(key)),
    "--results, which runs nothing. It takes --alpha, --margin and --json",
  );
  const summary = compareRecorded(results, [a, b], test);
  if (json) printJson(summary);
  else print(describeRecorded(summary));
}

export async function evolve(argv: Arguments): Promise<void> {
  const { out, json, dryRun, file, queue } = flagsOf(
    Invocation.extend({ file: z.string().transform(orBundled).optional() }),
    argv,
  );
  if (file !== undefined && isFolder(file))
    throw new InputError(`${file}: expected an experiment file, and this is a folder. Name a suite with --tasks.`);
  const flags = flagsOf(Settings, argv);
  const { folder, config } = file === undefined ? readProject() : { folder: ".", config: {} };
  const own = argv.method === "label-free" ? withoutAgent(config) : config;
  const project = file === undefined ? suiteSettings({ folder, config: own }, flags) : flags;
  const settings = Object.fromEntries(Object.entries(project).filter(([, value]) => value !== undefined));
  const asked = { file, flags: flagsOf(Evolving, argv), settings, out };
  const written = file === undefined ? {} : readJson(file, EvolveFile);
  const isLabelFree = (asked.flags.method ?? written.method) === "label-free";
  const proposal = (written.matrix ? draftMatrix : isLabelFree ? draftLabelFree : draftEvolution)(asked, written);
  if (out === undefined || !isExperiment(out) || !methodOf(out)) return begin(proposal, argv);
  const raises = await raisesAgainst(resolve(out), proposal, queue !== undefined);
  if (dryRun) return begin(proposal, argv);
  conclude(
    await watched(flagsOf(Invocation, argv), (conduct) => resumeExperiment(resolve(out), raises, conduct)),
    json,
  );
}

export async function openStage(stage: Opening["stage"], argv: Arguments): Promise<void> {
  const { json, dryRun, trials, ...flags } = flagsOf(
    Invocation.extend({ dir: z.string().optional(), trials: z.int().min(1).max(100).optional() }),
    argv,
  );
  const dir = findFolder(flags.dir, "evolve");
  const raises = flagsOf(Raises, argv);
  const record = withRuns(ExperimentRecord.read(dir));
  const plan = planOpening(record, stage, trials, raises);
  const said = plan ? `The ${stage} stage takes ${plan.work}.` : `The ${stage} stage opens once, and has been opened.`;
  if (dryRun) {
    const { opening, tasks, usd, tokens, problem } = plan ?? {};
    return json
      ? printJson({ dryRun, stage, opened: !plan, trials: opening?.trials, tasks, usd, tokens, problem })
      : print([said, ...(problem ? [problem] : []), "Nothing was run or spent."]);
  }
  if (plan?.problem) throw new InputError(`${said} ${plan.problem}`);
  tell([said]);
  const isDone = !plan && record.ending.status === "complete";
  conclude(
    await watched(flagsOf(Invocation, argv), (conduct) =>
      resumeExperiment(dir, isDone ? {} : raises, { ...conduct, ...headersFrom(argv) }, plan?.opening),
    ),
    json,
  );
}
