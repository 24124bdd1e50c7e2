import { posix } from "node:path";
import { parse } from "jsonc-parser";
import { quote } from "shell-quote";
import * as z from "zod";
import { guard, hasTestName, isLaunchFile } from "../../../shell/guard.js";
import { type Changes, difference, EMPTY, overlay, type Store, type Tree, textOf } from "../../../shell/tree.js";
import { isInstructionFile } from "../../harness/instructions.js";
import { REQUIREMENTS_FILE } from "../pins.js";
import { protectionsOf, type TaskContent } from "../task.js";

/** A change past this is a migration or a release, and no task. */
const MAX_CHANGED_FILES = 40;

const NO_CODE = [
  /(^|\/)(\.[^/]|docs?\/)/i,
  /\.(md|mdx|rst|txt|adoc|png|svg|jpe?g)$/i,
  // LICENSE.MIT and Changelog are prose, and authors.py is not.
  /(^|\/)(LICEN[CS]E|CHANGELOG|AUTHORS|README)[^/]*$/,
  /(^|\/)(licen[cs]e|changelog|authors|readme)[^/.]*$/i,
];

export const isCode = (path: string): boolean =>
  !hasTestName(path) && !isLaunchFile(path) && !isInstructionFile(path) && !NO_CODE.some((kind) => kind.test(path));

/** Why a commit cannot be a task, judging only by the paths that it changes. */
export function dropReasonByPaths(paths: readonly string[]): string | undefined {
  if (!paths.some(hasTestName)) return "changes no tests";
  if (!paths.some(isCode)) return "changes no code";
  return paths.length > MAX_CHANGED_FILES ? `changes more than ${MAX_CHANGED_FILES} files` : undefined;
}

/**
 * Makes a task from a commit. The parent is the workspace, the commit's tests are hidden, and the rest is the
 * reference. Changes that the agent may not make, such as to a manifest or deleting a test, are already applied to the
 * workspace.
 */
export function fromCommit(template: TaskContent, parent: Tree, child: Tree, store: Store): TaskContent {
  const changes = [...difference(parent, child)];
  const { standing } = guard(protectionsOf(template), child, EMPTY, store);
  // The set-up needs requirements/tests.txt, although it is named like a test.
  const isHidden = (path: string) => hasTestName(path) && !REQUIREMENTS_FILE.test(path);
  const hidden: Tree = new Map(changes.flatMap(([path, entry]) => (entry && isHidden(path) ? [[path, entry]] : [])));
  const rest = changes.filter(([path]) => !hidden.has(path) && !isInstructionFile(path));
  const part = (isFree: boolean): Changes => new Map(rest.filter(([path]) => (standing(path) === "free") === isFree));
  return { ...template, workspace: overlay(parent, part(false)), hidden, solution: part(true) };
}

/** Whether a runner can be given this file. Other test material, such as a fixture or a helper, may affect any test. */
export const isTestOfRunner = (path: string): boolean =>
  /\.([cm]?[jt]sx?|py|go)$/.test(path) && /(^|[._-])(test|spec)s?([._-]|$)/.test(posix.basename(path));

/** The judge's command for the hidden tests alone. */
export function narrowedJudge(
  { settings: { judge = "" }, hidden, workspace }: TaskContent,
  store: Store,
): string | undefined {
  const files = [...hidden.keys()];
  return files.length > 0 && files.every(isTestOfRunner) ? judgeOn(files, judge, workspace, store) : undefined;
}

/** The judge's command for these test files alone, where its runner takes files or packages at the end. */
export function judgeOn(files: readonly string[], judge: string, workspace: Tree, store: Store): string | undefined {
  const last = judge.split(/&&|;/).at(-1)?.trim() ?? "";
  if (/[|<>]|(^|\s)cd\s/.test(judge)) return undefined;
  if (/\bgo test\b.*\.\/\.\.\.$/.test(last))
    return judge.replace(/\.\/\.\.\.$/, () => quote([...new Set(files.map((path) => `./${posix.dirname(path)}`))]));

  const [, manager, name] = /^(npm|pnpm|yarn) (?:run )?([\w:-]+)$/.exec(last) ?? [];
  const script = name && scriptsIn(workspace, store).get(name);
  const runner = (script || last).split(/&&|;/).at(-1) ?? "";
  return /\b(jest|vitest|mocha|ava|pytest)\b|\bnode\b.* --test\b/.test(runner)
    ? `${judge}${manager === "npm" ? " --" : ""} ${quote([...files])}`
    : undefined;
}

const Package = z.object({ scripts: z.record(z.string(), z.string()) });

function scriptsIn(workspace: Tree, store: Store): Map<string, string> {
  const text = textOf(workspace.get("package.json"), store) ?? "";
  return new Map(Object.entries(Package.safeParse(parse(text)).data?.scripts ?? {}));
}
