import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Entry, foldersOf, memoryStore, type Store, type Tree } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { readJson } from "../input/json.js";
import { cliFile, keptEntry, Places, placesEntry, placesFile } from "./cli-files.js";
import { keysKeptIn } from "./cli-settings.js";
import { isImportable, isPrompt } from "./imports.js";
import { CLI_LAYOUTS, type CliLayout } from "./layouts.js";
import { entryThroughLinks, pathsThroughLinks } from "./linked-files.js";

/** Reads the folder `cli` of a harness. */
export function readCliFiles(folder: string, store: Store): Tree {
  return new Map(
    Object.values(CLI_LAYOUTS).flatMap((cli) => {
      const own = join(folder, cli.name);
      const places = join(folder, basename(placesFile(cli)));
      return [
        ...(isFolder(own) ? readOwn(own, store, cli) : []),
        ...(existsSync(places) ? [[placesFile(cli), placesEntry(readJson(places, Places), store)] as const] : []),
      ];
    }),
  );
}

function readOwn(folder: string, store: Store, cli: CliLayout): [string, Entry][] {
  const paths = pathsThroughLinks(folder);
  // What is left out of a settings file may be a key, which must not reach the store.
  const scratch = memoryStore();
  const isCarried = (path: string) =>
    keysKeptIn(path, cli) ||
    cli.files.test(path) ||
    isPrompt(path) ||
    isImportable(path) ||
    foldersOf(path).some((skill) => paths.includes(`${skill}/SKILL.md`));
  return paths.flatMap((path) => {
    const file = join(folder, path);
    if (!isCarried(path))
      throw new InputError(
        `${file}: a harness cannot hold hooks, plugins or MCP servers, nor a task's code. Remove it.`,
      );
    const whole = entryThroughLinks(file, scratch);
    const entry = keptEntry(path, whole, scratch, cli);
    if (!entry || "link" in entry) return [];
    store.put(scratch.get(entry.file));
    return [[cliFile(cli, path), entry]];
  });
}
