import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { overlay, type Store, textOf } from "../../shell/tree.js";
import { readJson } from "../input/json.js";
import { type Knobs, KnobsFile, withDefaults } from "./form.js";
import { formOf, type Harness } from "./harness.js";
import { REMEMBERED } from "./memory.js";
import { Rules } from "./rules.js";

/**
 * The knobs, rules and episode notes that a repository's runs pass on to later runs. Instructions and skills stay the
 * user's to edit.
 */
const Lineage = z.strictObject({
  knobs: KnobsFile,
  rules: Rules,
  episodes: z.record(z.string().regex(REMEMBERED), z.string()),
});
type Lineage = z.infer<typeof Lineage>;

export const lineageFile = (root: string): string => join(root, ".ralph", "lineage.json");

export const readLineage = (root: string): Lineage | undefined =>
  existsSync(lineageFile(root)) ? readJson(lineageFile(root), Lineage) : undefined;

export function writeLineage(root: string, lineage: Lineage): void {
  const file = lineageFile(root);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(join(dirname(file), ".gitignore"), "*\n");
  writeFileSync(`${file}.${process.pid}`, `${JSON.stringify(lineage, null, 2)}\n`);
  renameSync(`${file}.${process.pid}`, file);
}

/** Lays the repository's lineage over a harness. A knob that the harness sets itself stays as it is. */
export const withLineage =
  (root: string, store: Store) =>
  (given: Harness): Harness => {
    const { knobs, rules, episodes } = readLineage(root) ?? { knobs: FOUNDING_KNOBS, rules: given.rules, episodes: {} };
    const own = formOf({ knobs: given.knobs });
    const notes = new Map(Object.entries(episodes).map(([path, text]) => [path, { file: store.put(text) }]));
    return { ...given, knobs: withDefaults({ ...knobs, ...own }), rules, files: overlay(given.files, notes) };
  };

export function saveLineage(root: string, { knobs, rules, files }: Harness, store: Store): void {
  const episodes = [...files]
    .filter(([path]) => REMEMBERED.test(path))
    .map(([path, entry]) => [path, textOf(entry, store) ?? ""]);
  writeLineage(root, { knobs, rules: [...rules], episodes: Object.fromEntries(episodes) });
}

const FOUNDING_KNOBS: Partial<Knobs> = { recallKinds: ["episode"], onGreen: ["remember"] };
