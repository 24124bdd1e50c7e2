import { relative } from "node:path";
import * as z from "zod";
import { PASS_SETTINGS } from "../../experiment/pass-settings.js";
import { Config, JUDGE_FLAG, NO_JUDGE, readProject, runSettings } from "../../experiment/project-file.js";
import { AGENT_SETTINGS, LIMIT_SETTINGS, SANDBOX_SETTINGS, SEED_SETTING, Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { isFolder } from "../../input/files.js";
import { flagsOf } from "../../settings/arguments.js";
import type { Command } from "../../settings/command.js";
import { settingsGroup } from "../../settings/groups.js";
import { ISSUES_FLAG } from "../../tasks/mining/issues.js";
import { FAULT_KINDS } from "../../tasks/synthesis/fault.js";
import { inFolder } from "../../tasks/task.js";
import type { CommandHost } from "../define.js";
import { REPEATS } from "../shared/settings.js";

const MineFlags = z.object({
  repo: z.string().describe("a git repository's folder"),
  to: z.string().min(1).describe("the suite's folder; mining into it again goes on where it stopped"),
  ...JUDGE_FLAG,
  setup: Config.shape.setup,
  limit: z.int().min(1).max(10_000).default(50).describe("how many tasks the suite should hold"),
  since: z.string().optional().describe("a date, a span such as '6 months', or a commit or tag"),
  path: z.array(z.string().min(1)).default([]).describe("only commits or functions under this path"),
  synthesize: z
    .boolean()
    .optional()
    .describe("make faults in the newest commit instead, and keep those that its tests notice"),
  fill: z.boolean().optional().describe("take what history gives, and synthesize the rest"),
  kinds: z.array(z.enum(FAULT_KINDS)).min(1).optional().describe("the faults to synthesize (default: all but blank)"),
  issues: ISSUES_FLAG,
  rewrite: z.boolean().optional().describe("have the model write each prompt, from the message and the tests"),
  repeats: REPEATS,
});

const { maxUsd, maxTokens, judgeTimeout } = LIMIT_SETTINGS;

export const mineCommand: Command<CommandHost> = {
  synopsis: "tasks from-git <repo>",
  describe: "make checked tasks of past commits, or of faults in the newest one",
  settings: {
    ...MineFlags.shape,
    ...settingsGroup("The model, for --rewrite", { ...AGENT_SETTINGS, maxUsd, maxTokens }),
    ...settingsGroup("Judge and sandbox", { judgeTimeout }),
    ...SANDBOX_SETTINGS,
    ...SEED_SETTING,
    ...PASS_SETTINGS,
  },
  unlisted: ["strict", "agentCmd", "harness", "layersOff", "providerTool"],
  examples: ["ralph tasks from-git . --judge 'npm test' --setup 'npm ci' --to ../suite --limit 20"],
  async run(argv, host) {
    const { repo: repository, ...mining } = flagsOf(MineFlags, argv);
    const project = isFolder(repository) ? readProject(repository) : { folder: ".", config: {} };
    const { env, services } = project.config;
    const { repositoryRoot } = await import("../../tasks/git.js");
    // A ralph.json in a subfolder names commands for that folder.
    const below =
      Object.keys(project.config).length > 0 ? relative(await repositoryRoot(repository), project.folder) : "";
    const [judge, setup] = (["judge", "setup"] as const).map(
      (name) => mining[name] ?? (project.config[name] && inFolder(below, project.config[name])),
    );
    if (!judge) throw new InputError(NO_JUDGE);
    if (mining.synthesize && (mining.since || mining.rewrite || mining.issues || mining.fill))
      throw new InputError(
        "--synthesize works on the newest commit and writes its own prompts, so --since, --rewrite, --issues and --fill do not apply.",
      );
    if (mining.kinds && !mining.synthesize && !mining.fill)
      throw new InputError("--kinds names faults to synthesize. Add --synthesize or --fill.");

    const { protect, allow, judgeTimeout: timeoutS, ...settings } = runSettings(project, flagsOf(Settings, argv));
    const some = (globs: string[] = []) => (globs.length > 0 ? globs : undefined);
    const template = { judge, setup, env, services, timeoutS, protect: some(protect), allow: some(allow) };
    const { draftMining } = await import("./draft.js");
    await host.start(await draftMining({ ...mining, repository, template }, settings));
  },
};
