import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type * as z from "zod";
import { isLiteral } from "../../shell/guard.js";
import { isRoot } from "../../shell/root.js";
import type { Dependency } from "../../shell/sandbox-dirs.js";
import { isWithin } from "../../shell/toolchains.js";
import type { Entry, Store, Tree } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { findIn, isFolder } from "../input/files.js";
import { readJson } from "../input/json.js";
import { hasOnlyChecks } from "./checks.js";
import { Conversation, REFERENCE_FILE } from "./conversation.js";
import { GOLD_FILE, RULES } from "./rules/rules.js";
import { ANSWER_FILE, type TaskSettings } from "./task.js";

/**
 * Checks that the settings in a task.json, at `file`, fit together, and resolves the paths that they name on this
 * machine.
 */
export function resolveSettings(settings: TaskSettings, file: string, mayLackJudge = false): TaskSettings {
  const { judge, rule, write = [ANSWER_FILE], python, root } = settings;
  const fail = (problem: string): never => {
    throw new InputError(`${file}: ${problem}`);
  };
  const writesOneFile = write.length === 1 && write.every(isLiteral);
  if (!judge && !rule && !mayLackJudge && !hasOnlyChecks(settings))
    fail('"judge" is missing. Name the command that decides, or a "rule".');
  if (rule && (RULES[rule].reads === "output") !== Boolean(judge))
    fail(
      `the rule "${rule}" ${judge ? 'starts no command. Delete "judge".' : 'reads the output of a "judge". Name one.'}`,
    );
  if (rule && !judge && !writesOneFile) fail('"write" must name the one file of the answer.');

  if (settings.customer && !settings.environment) fail('a "customer" needs an "environment", whose tools serve them.');
  if (typeof settings.environment === "string" && !writesOneFile)
    fail('"write" must name the one file that gets the final state.');
  if (settings.environment === "shell" && !root) fail('the environment "shell" needs a "root" to work in.');

  const place = (path: string) => resolve(dirname(file), path);
  if (python && !root && !(existsSync(place(python)) && /^(python|pypy)/.test(basename(python))))
    fail(`"python": there is no Python at ${place(python)}. Name one that has the task's libraries.`);
  if (root && !isRoot(place(root))) fail(`"root": ${place(root)} is no root file system, as it has no bin/sh.`);
  if (
    root &&
    [homedir(), dirname(file)].some((own) => existsSync(own) && isWithin(realpathSync(place(root)), realpathSync(own)))
  )
    fail(
      '"root" holds your home or the suite, and would show the agent all of it. Export the system to a folder of its own.',
    );
  return {
    ...settings,
    ...(rule && !judge && { write }),
    ...(python && !root && { python: place(python) }),
    ...(root && { root: realpathSync(place(root)) }),
  };
}

/** Reads and checks a rule's gold and an environment's reference, and stores them as canonical JSON. */
export function goldIn(folder: string, { rule, environment }: TaskSettings, store: Store): Tree {
  const hidden = findIn(folder, "hidden");
  const found = (name: string) => hidden && findIn(hidden, name);
  const entry = (file: string, schema: z.ZodType) => ({ file: store.put(JSON.stringify(readJson(file, schema))) });
  const files = new Map<string, Entry>();
  if (rule) files.set(GOLD_FILE, entry(found(GOLD_FILE) ?? join(folder, "hidden", GOLD_FILE), RULES[rule].gold));
  const reference = environment && found(REFERENCE_FILE);
  if (reference) files.set(REFERENCE_FILE, entry(reference, Conversation));
  return files;
}

export const DATA_FOLDER = ".data";

export function dataOf({ data = {} }: TaskSettings, file: string): Dependency[] {
  const shared = join(realpathSync(dirname(file)), "..", DATA_FOLDER);
  return Object.entries(data).map(([path, name]) => {
    const source = join(shared, name);
    if (isFolder(source) && realpathSync(source) === source) return { path, source };
    throw new InputError(`${file}: "data": expected a folder, and no link, at ${source}.`);
  });
}
