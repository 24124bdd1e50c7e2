import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { Glob } from "../../shell/guard.js";
import { readJson } from "../input/json.js";
import { readHeaders } from "../models/headers.js";
import { TaskFile } from "../tasks/task.js";
import { overridden, Settings } from "./settings.js";

export const CONFIG_FILE = "ralph.json";

export const Config = z
  .strictObject({
    ...TaskFile.pick({ $schema: true, judge: true, setup: true, env: true, services: true }).shape,
    judge: TaskFile.shape.judge.unwrap().describe("the command that decides, such as `npm test`, run by `sh -c`"),
    ...Settings.shape,
    include: z.array(Glob).meta({
      group: "Judge and sandbox",
      description: "a glob of ignored or withheld files to give the agent and the judge",
    }),
    fix: z.array(z.string().min(1)).meta({
      group: "Judge and sandbox",
      description: "a part of the name of a failing test to fix; the others that fail now are excused",
    }),
    excuse: z.array(z.string().min(1)).meta({
      group: "Judge and sandbox",
      description: "a part of the name of a test that fails now, and may go on failing",
    }),
    learn: z
      .boolean()
      .describe("start from this repository's last green harness and its rules, and hand rules on after a green"),
  })
  .partial();
export type Config = z.infer<typeof Config>;

export interface Project {
  /** Where its ralph.json is; without one, the folder that was asked about. */
  readonly folder: string;
  readonly config: Config;
}

/** The nearest ralph.json, from `from` up to its repository's root. */
export function readProject(from = "."): Project {
  for (let folder = resolve(from); ; folder = dirname(folder)) {
    if (existsSync(join(folder, CONFIG_FILE))) {
      const config = readJson(join(folder, CONFIG_FILE), Config);
      // Register the headers' values as secrets even if a flag overrides them, as the file holds them and they must not
      // be recorded.
      for (const { header = [] } of [config, ...Object.values(config.roles ?? {})]) readHeaders(header);
      return { folder, config };
    }
    if (existsSync(join(folder, ".git")) || folder === dirname(folder)) return { folder: resolve(from), config: {} };
  }
}

export const runSettings = ({ folder, config }: Project, flags: Settings): Settings =>
  overridden(config, folder, flags);

/**
 * The settings for a suite. ralph.json gives the agent, model and sandbox. Its limits and protections are meant for one
 * run, and are left out.
 */
export function suiteSettings({ folder, config }: Project, flags: Settings): Settings {
  const ofOneRun = {
    attempts: true,
    maxUsd: true,
    maxTokens: true,
    protect: true,
    allow: true,
    judgeTimeout: true,
  } as const;
  const settings = overridden(Settings.omit(ofOneRun).strip().parse(config), folder, flags);
  const isAgentOfProject = !(flags.agent || flags.agentCmd || flags.direct) && Boolean(config.agent ?? config.agentCmd);
  return isAgentOfProject ? { ...settings, isAgentOfProject } : settings;
}

/**
 * The config without its agent and harness, for a command that needs a particular agent. The project's were chosen for
 * coding in it.
 */
export const withoutAgent = (config: Config): Config =>
  Config.omit({ agent: true, agentCmd: true, direct: true, harness: true }).strip().parse(config);

export const JUDGE_FLAG = {
  judge: Config.shape.judge.meta({
    group: "Judge and sandbox",
    description: "the command that decides, such as 'npm test' (default: the one in ralph.json)",
  }),
};

export const NO_JUDGE = 'Name the test command with --judge "COMMAND", or let "ralph init" find it.';
