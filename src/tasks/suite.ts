import { readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { EMPTY, type Entry, isTreePath, overlay, type Store } from "../../shell/tree.js";
import { readNotes } from "../harness/notes.js";
import { didYouMean, InputError } from "../input/error.js";
import { bundled, findIn, isFolder, pathIn, readTree } from "../input/files.js";
import { readJson } from "../input/json.js";
import { readText } from "../input/text.js";
import { dataOf, goldIn, resolveSettings } from "./resolve-settings.js";
import type { Slice } from "./slice.js";
import { SuiteStore } from "./store.js";
import { BLANK_TASK, type TaskContent, TaskFile, type TaskSettings } from "./task.js";

/** A suite's folder: a path, or the name of a bundled suite. */
export function locateSuite(name: string, from = "."): string {
  const found = [resolve(from, name), bundled(join("tasks", name.replace(/^tasks\//, "")))].find(isFolder);
  if (found && name !== "") return found;
  throw new InputError(
    `${name}: there is no such suite. Give a folder of tasks, or a bundled suite: ${readdirSync(bundled("tasks")).join(", ")}.`,
  );
}

/** Reads every task of a suite, in the order of their names. One task's folder is a suite of one. */
export function* readSuite(folder: string, store: Store, slice?: Slice, mayLackJudge = false): Generator<TaskContent> {
  let held = 0;
  for (const task of readTasks(folder, store, (names, tags) => slice?.holds(names, tags) ?? true, mayLackJudge)) {
    held += 1;
    yield task;
  }
  slice?.requireSome(held, folder);
}

/** The folders of a suite's tasks. A task's id is its folder's name. */
export function taskFoldersIn(folder: string): string[] {
  const isTask = (path: string) => isFolder(path) && ["task.json", "prompt.md"].some((name) => findIn(path, name));
  const inside = readdirSync(folder).filter((name) => !name.startsWith("."));
  const folders = isTask(folder)
    ? [folder]
    : inside
        .sort()
        .map((name) => join(folder, name))
        .filter(isTask);
  if (folders.length === 0)
    throw new InputError(`${folder}: it holds no task. A task is a folder with a task.json and a prompt.md.`);
  return folders;
}

/** Reads the tasks that are wanted. A task's names are its id, and then its owner's id for it, if it has one. */
export function* readTasks(
  folder: string,
  store: Store,
  isWanted: (names: readonly string[], tags: readonly string[] | undefined) => boolean,
  mayLackJudge: boolean,
): Generator<TaskContent> {
  const stored = new SuiteStore(suiteRoot(folder), store);
  for (const each of taskFoldersIn(folder)) {
    const entries = readdirSync(each);
    const file = pathIn(each, "task.json", entries);
    const settings = readJson(file, TaskFile);
    const names = [basename(each), settings.source?.id ?? []].flat();
    if (!isWanted(names, settings.tags)) continue;
    yield readTask(each, entries, resolveSettings(settings, file, mayLackJudge), store, stored);
  }
}

const PARTS = ["workspace", "hidden", "solution", "notes"];

/** Where a suite keeps what its tasks share, also when it is named by one task's folder. */
export const suiteRoot = (folder: string): string => (findIn(folder, "task.json") ? dirname(folder) : folder);

function readTask(
  folder: string,
  entries: string[],
  settings: TaskSettings,
  store: Store,
  stored: SuiteStore,
): TaskContent {
  const tree = (name: string) => {
    const part = findIn(folder, name, entries);
    return part ? readTree(part, store) : EMPTY;
  };
  refuseMisspeltParts(folder, entries);
  const file = pathIn(folder, "task.json", entries);
  const prompt = readText(pathIn(folder, "prompt.md", entries)).trim();
  if (prompt === "")
    throw new InputError(`${pathIn(folder, "prompt.md")}: it is empty. Say there what the agent is to do.`);
  return {
    ...BLANK_TASK,
    id: basename(folder),
    prompt,
    settings,
    workspace: overlay(settings.base ? stored.read(settings.base) : EMPTY, tree("workspace")),
    hidden: overlay(tree("hidden"), goldIn(folder, settings, store)),
    mountPoint: settings.workdir ?? BLANK_TASK.mountPoint,
    dependencies: dataOf(settings, file),
    solution: new Map<string, Entry | null>([
      ...(settings.deletes ?? []).filter(isTreePath).map((path) => [path, null] as const),
      ...tree("solution"),
    ]),
    notes: findIn(folder, "notes", entries) ? readNotes(folder, store) : EMPTY,
  };
}

/** A misspelt hidden/ would silently leave a task without its tests. */
function refuseMisspeltParts(folder: string, entries: string[]): void {
  const absent = PARTS.filter((part) => !findIn(folder, part, entries));
  for (const name of entries) {
    if (/\.(json|md)$/.test(name) || PARTS.includes(name.toLowerCase())) continue;
    const hint = isFolder(join(folder, name)) && didYouMean(name, absent);
    if (hint) throw new InputError(`${join(folder, name)}: this is no part of a task.${hint}`);
  }
}
