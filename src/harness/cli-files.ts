import * as z from "zod";
import {
  difference,
  type Entry,
  foldersOf,
  isTreePath,
  type Store,
  sorted,
  type Tree,
  textOf,
} from "../../shell/tree.js";
import { keptSettings, keysKeptIn, UNREADABLE } from "./cli-settings.js";
import { withoutField } from "./front-matter.js";
import { harnessNameOf, isInstructionFile, joined, plainText } from "./instructions.js";
import { type CliLayout, cliLayoutOf, USUAL_LAYOUT, usualPlaceOf } from "./layouts.js";

/** The part of a harness that is for one CLI: `cli/NAME/PATH` goes to PATH in that CLI's workspace. */

export const cliFile = ({ name }: CliLayout, path: string): string => `cli/${name}/${path}`;

export function cliFileAt(name: string): { cli: CliLayout; path: string } | undefined {
  const [, owner, path] = /^cli\/([^/]+)\/(.+)$/s.exec(name) ?? [];
  const cli = cliLayoutOf(owner);
  return cli && path ? { cli, path } : undefined;
}

/**
 * The harness file that lists where this CLI gets instructions and skills, for those that are not in its usual place.
 */
export const placesFile = ({ name }: CliLayout): string => `cli/${name}.json`;

export const Places = z.record(
  z.string(),
  z
    .string()
    .refine(
      (path) => isTreePath(path) && isInstructionFile(path),
      "expected a place for instructions, such as AGENTS.override.md or .pi/skills/NAME",
    ),
);

export const placesEntry = (places: z.infer<typeof Places>, store: Store): Entry => ({
  file: store.put(`${JSON.stringify(places, Object.keys(places).sort(), 2)}\n`),
});

const placesIn = (files: Tree, cli: CliLayout, store: Store): Map<string, string> =>
  new Map(Object.entries(Places.parse(JSON.parse(textOf(files.get(placesFile(cli)), store) ?? "{}"))));

export function placeOf(name: string, places: ReadonlyMap<string, string>, cli: CliLayout): string | undefined {
  const placed = [name, ...foldersOf(name).reverse()].find((each) => places.has(each));
  return placed ? places.get(placed) + name.slice(placed.length) : usualPlaceOf(name, cli);
}

/** The CLI that a harness has specific files for, if any: the one for which it was read from a repository. */
export const readerOf = (files: Tree): CliLayout | undefined =>
  [...files.keys()].map((name) => cliLayoutOf(/^cli\/(\w+)/.exec(name)?.[1])).find(Boolean);

/** Whether a file under cli/ is a CLAUDE.md or a rule. For any other agent, such text is merged into AGENTS.md. */
export function isCliInstructions(name: string): boolean {
  const path = cliFileAt(name)?.path ?? "";
  return harnessNameOf(path) !== undefined && !path.endsWith("AGENTS.md");
}

/** The subagents, commands, imports and settings in which two harnesses differ. No evolution edits those. */
export const cliFilesChanged = (from: Tree, to: Tree): string[] =>
  [...difference(from, to).keys()].filter((name) => cliFileAt(name) && !isCliInstructions(name));

/** The part of a CLI's file that a harness may hold. Undefined for a settings file with none of the allowed keys. */
export function keptOf(path: string, text: string, cli: CliLayout): string | undefined {
  const keys = keysKeptIn(path, cli);
  if (keys) return keptSettings(path, plainText(text), keys);
  return isInstructionFile(path) && /\.md$/i.test(path) ? plainText(text) : text;
}

export function keptEntry(path: string, entry: Entry | undefined, store: Store, cli: CliLayout): Entry | undefined {
  const text = textOf(entry, store);
  if (text === undefined) return keysKeptIn(path, cli) ? { file: store.put(UNREADABLE) } : entry;
  const kept = keptOf(path, text, cli);
  return kept === undefined ? undefined : { ...entry, file: store.put(kept) };
}

/**
 * A harness's files for one agent. Other CLIs' instructions are merged into the AGENTS.md of their folder, and their
 * other files are dropped.
 */
export function filesFor(files: Tree, cli: CliLayout | undefined, store: Store): Tree {
  const result = new Map(files);
  for (const [name, entry] of sorted(files)) {
    const foreign = cliFileAt(name);
    if (!foreign || foreign.cli === cli) continue;
    result.delete(name);
    const into = harnessNameOf(foreign.path);
    const text = into && joined([result.get(into), entry].map((each) => textOf(each, store) ?? ""));
    if (text) result.set(into, { file: store.put(text) });
  }
  return result;
}

/** Moves the result of `filesFor` to the paths where the agent looks for it in its workspace. */
export function laidOut(files: Tree, cli: CliLayout | undefined, store: Store): Tree {
  const places = cli ? placesIn(files, cli, store) : new Map<string, string>();
  return new Map(
    [...files].flatMap(([name, entry]): [string, Entry][] => {
      const own = cliFileAt(name);
      const path = own?.path ?? (cli ? placeOf(name, places, cli) : usualPlaceOf(name, USUAL_LAYOUT));
      const laid = own ? forWorkspace(own.path, keptEntry(own.path, entry, store, own.cli), store) : entry;
      return path && laid ? [[path, laid]] : [];
    }),
  );
}

/** Removes the `model` field from a subagent or a command, so that it runs on the experiment's model. */
function forWorkspace(path: string, entry: Entry | undefined, store: Store): Entry | undefined {
  const text = isInstructionFile(path) ? textOf(entry, store) : undefined;
  if (text === UNREADABLE) return undefined;
  return text && path.endsWith(".md") ? { ...entry, file: store.put(withoutField(text, "model")) } : entry;
}
