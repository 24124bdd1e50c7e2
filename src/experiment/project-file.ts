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
    ...Settings.shape,
    include: z.array(Glob).meta({
      group: "Judge and sandbox",
      description: "a glob of ignored or withheld files to give the agent and the judge",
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
      // Even where a flag displaces them, the file holds their values and must stay off the record.
      for (const { header = [] } of [config, ...Object.values(config.roles ?? {})]) readHeaders(header);
      return { folder, config };
    }
    if (existsSync(join(folder, ".git")) || folder === dirname(folder)) return { folder: resolve(from), config: {} };
  }
}

export const runSettings = ({ folder, config }: Project, flags: Settings): Settings =>
  overridden(config, folder, flags);

/** For a suite, a project says who works and in which sandbox. Its limits and protections are those of one run. */
export function suiteSettings({ folder, config }: Project, flags: Settings): Settings {
  const ofOneRun = {
    attempts: true,
    maxUsd: true,
    maxTokens: true,
    protect: true,
    allow: true,
    judgeTimeout: true,
  } as const;
  return overridden(Settings.omit(ofOneRun).strip().parse(config), folder, flags);
}

/** For work that needs an agent of its own kind. The project's agent and harness are chosen for its code. */
export const withoutAgent = (config: Config): Config =>
  Config.omit({ agent: true, agentCmd: true, direct: true, harness: true }).strip().parse(config);

/** In a file, `judge` is described as a task's is. */
export const JUDGE_FLAG = {
  judge: Config.shape.judge.meta({
    group: "Judge and sandbox",
    description: "the command that decides, such as 'npm test' (default: the one in ralph.json)",
  }),
};

export const NO_JUDGE = 'Name the test command with --judge "COMMAND", or let "ralph init" find it.';
