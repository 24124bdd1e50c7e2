import { relative } from "node:path";
import * as z from "zod";
import { Config, readProject, runSettings, suiteSettings, withoutAgent } from "../experiment/project-file.js";
import { Settings } from "../experiment/settings.js";
import { InputError } from "../input/error.js";
import { isFolder, orBundled } from "../input/files.js";
import { readJson } from "../input/json.js";
import { repositoryRoot } from "../tasks/git.js";
import { Slice, SliceFlags } from "../tasks/slice.js";
import { inFolder } from "../tasks/task.js";
import { type Arguments, flagsOf, refuseFlags } from "./arguments.js";
import { AGENT_FLAGS } from "./flags.js";
import { begin } from "./run-experiment.js";

const NO_JUDGE = 'Name the test command with --judge "COMMAND", or let "ralph init" find it.';
const Repeats = z.int().min(2).max(1000).default(3);

/** The project's ralph.json under the command line. A judge runs where it was named. */
export function runRequest(argv: Arguments) {
  const project = readProject();
  const flags = flagsOf(Config.extend({ writeTests: z.boolean().optional() }), argv);
  const { judge, learn, env, services } = { ...project.config, ...flags };
  const include = [...(project.config.include ?? []), ...(flags.include ?? [])];
  const goal = {
    goal: "",
    judge,
    folder: flags.judge ? process.cwd() : project.folder,
    include,
    env,
    services,
    learn,
    writeTests: flags.writeTests,
  };
  return { project, goal, settings: runSettings(project, flagsOf(Settings, argv)) };
}

export async function run(argv: Arguments): Promise<void> {
  const { goal: request, settings } = runRequest(argv);
  const goal = String(argv.goal).trim();
  const { judge } = request;
  if (goal === "") throw new InputError("The goal is empty. Say what the agent is to do.");
  if (!judge) throw new InputError(NO_JUDGE);
  const { draftRun } = await import("../methods/run/draft.js");
  await begin(await draftRun({ ...request, goal, judge }, settings), argv);
}

export async function evaluate(argv: Arguments): Promise<void> {
  const Flags = z.object({ trials: z.int().min(1).max(10_000).default(1), answers: z.string().min(1).optional() });
  const { trials, answers } = flagsOf(Flags, argv);
  if (answers) refuseFlags(argv, ["trials", "attempts", ...Object.keys(AGENT_FLAGS)], "--answers, which runs no agent");
  const evaluating = { suite: String(argv.suite), slice: sliceOf(argv), trials, answers };
  const { draftEval } = await import("../methods/eval/draft.js");
  return begin(draftEval(evaluating, suiteSettings(readProject(), flagsOf(Settings, argv))), argv);
}

export async function ask(argv: Arguments): Promise<void> {
  const { question, input } = flagsOf(
    z.object({ question: z.coerce.string().trim(), input: z.string().min(1).optional() }),
    argv,
  );
  if (question === "") throw new InputError("The question is empty. Say what the agent is to answer.");
  const { folder, config } = readProject();
  const { draftAsk } = await import("../methods/ask/draft.js");
  return begin(
    draftAsk(question, input, suiteSettings({ folder, config: withoutAgent(config) }, flagsOf(Settings, argv))),
    argv,
  );
}

const sliceOf = (argv: Arguments): Slice => new Slice(flagsOf(SliceFlags, argv));

export async function cohort(argv: Arguments): Promise<void> {
  const { draftCohort } = await import("../methods/cohort/draft.js");
  return begin(draftCohort(orBundled(String(argv.file)), flagsOf(Settings, argv)), argv);
}

export async function probe(argv: Arguments): Promise<void> {
  const file = orBundled(String(argv.file));
  if (/\.[cm]?[jt]s$/i.test(file))
    throw new InputError(
      `${file}: a probe that is a script calls the library, so run it with Node. This command takes JSON.`,
    );
  const { ProbeFile } = await import("../methods/probe/file.js");
  const { draftProbe } = await import("../methods/probe/draft.js");
  return begin(draftProbe(readJson(file, ProbeFile), file, flagsOf(Settings, argv)), argv);
}

export async function checkTasks(argv: Arguments): Promise<void> {
  const { repeats } = flagsOf(z.object({ repeats: Repeats }), argv);
  const { draftCheck } = await import("../methods/check/run.js");
  return begin(
    draftCheck(String(argv.suite), sliceOf(argv), repeats, suiteSettings(readProject(), flagsOf(Settings, argv))),
    argv,
  );
}

const MiningFlags = Config.pick({ judge: true, setup: true }).extend({
  to: z.string().min(1),
  since: z.string().optional(),
  path: z.array(z.string().min(1)).default([]),
  limit: z.int().min(1).max(10_000).default(50),
  repeats: Repeats,
  synthesize: z.boolean().optional(),
  rewrite: z.boolean().optional(),
});

export async function fromGit(argv: Arguments): Promise<void> {
  const repository = String(argv.repo);
  const project = isFolder(repository) ? readProject(repository) : { folder: ".", config: {} };
  const mining = flagsOf(MiningFlags, argv);
  const { env, services } = project.config;
  // A ralph.json in a subfolder names commands for that folder.
  const below =
    Object.keys(project.config).length > 0 ? relative(await repositoryRoot(repository), project.folder) : "";
  const [judge, setup] = (["judge", "setup"] as const).map(
    (name) => mining[name] ?? (project.config[name] && inFolder(below, project.config[name])),
  );
  if (!judge) throw new InputError(NO_JUDGE);
  if (mining.synthesize && (mining.since || mining.rewrite))
    throw new InputError(
      "--synthesize works on the newest commit and writes its own prompts, so --since and --rewrite do not apply.",
    );
  const { protect, allow, judgeTimeout, ...settings } = runSettings(project, flagsOf(Settings, argv));
  const some = (globs: string[] = []) => (globs.length > 0 ? globs : undefined);
  const template = { judge, setup, env, services, timeoutS: judgeTimeout, protect: some(protect), allow: some(allow) };
  const { draftMining } = await import("../methods/mine/draft.js");
  await begin(await draftMining({ ...mining, repository, template }, settings), argv);
}
