import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { IGNORE_ALL, RALPH_FOLDER } from "../experiment/folder.js";
import { CONFIG_FILE, Config } from "../experiment/project-file.js";
import { InputError } from "../input/error.js";
import { readHeaders } from "../models/headers.js";
import { repositoryRoot } from "../tasks/git.js";
import { instructionPaths } from "../tasks/own-instructions.js";
import { detectAgent, installedClis, signedInClis } from "./detect-agent.js";
import { detectCommands } from "./detect-commands.js";

const SCHEMA_FILE = `${RALPH_FOLDER}/ralph.schema.json`;

/** Writes a ralph.json in `folder`, from what is found there and what was given. */
export async function init(folder: string, given: Config, force: boolean) {
  const root = await repositoryRoot(folder);
  const file = join(folder, CONFIG_FILE);
  if (existsSync(file) && !force) throw new InputError(`${file} exists. Edit it, or pass --force to write it anew.`);
  const commands = { ...detectCommands(folder, given.judge), ...given };
  if (!commands.judge) throw new InputError('No test command was found here. Name it: ralph init --judge "COMMAND".');
  readHeaders(given.header ?? []);
  const { modelProblem, ...chosen } = await detectAgent(given);
  const config: Config = { $schema: `./${SCHEMA_FILE}`, ...commands, ...chosen };
  writeSchema(folder);
  writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`);
  const instructions = (await instructionPaths(root)).named.filter((path) => /\.md$/i.test(path));
  return { file, config, agents: installedClis(), signedIn: signedInClis(), instructions, modelProblem };
}

/** For editors. It is made from the schema that validates the file, and git ignores it. */
export function writeSchema(folder: string): void {
  mkdirSync(join(folder, RALPH_FOLDER), { recursive: true });
  writeFileSync(join(folder, RALPH_FOLDER, ".gitignore"), IGNORE_ALL);
  writeFileSync(
    join(folder, SCHEMA_FILE),
    `${JSON.stringify(z.toJSONSchema(Config, { target: "draft-7", override: ({ jsonSchema }) => delete jsonSchema.group }), null, 2)}\n`,
  );
}
