import { lstatSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { readEntry } from "../../shell/checkout.js";
import { isWithin } from "../../shell/toolchains.js";
import { copied, difference, type Entry, memoryStore, type Store, sameEntry, textOf } from "../../shell/tree.js";
import { isCliInstructions } from "../harness/cli-files.js";
import { editedParts } from "../harness/edited-sources.js";
import { asFolder, FORM_FILE, linesOf, RULES_FILE, type Texts, textsOf, textsWithRules } from "../harness/edits.js";
import type { Harness } from "../harness/harness.js";
import { IMPORT_LINE, plainText } from "../harness/instructions.js";
import { isNewFolder } from "../input/files.js";
import { applyChanges } from "../tasks/apply.js";
import { diffOf } from "../tasks/diff.js";
import type { HarnessLocation } from "./harness-location.js";

/** What would bring a champion to the user's files. Nothing is written until `write` is called. */
export interface Delivery {
  readonly files: string[];
  /** Those of `files` that it deletes. */
  readonly deleted: string[];
  readonly diff: string;
  /** Why it must not be written. */
  readonly conflicts: string[];
  /** The harness's other files that have changed since the evolution began. */
  readonly drifted: string[];
  /** Writes all of it, or nothing and says why. */
  write(): string | undefined;
}

/**
 * Writes a champion back to where the starting harness came from. A file that now matches neither of them is a
 * conflict.
 */
export function deliveryToOrigin(location: HarnessLocation, from: Harness, to: Harness, blobs: Store): Delivery {
  const read = location.texts.has(RULES_FILE) ? textsWithRules : textsOf;
  const initial = read(from, blobs);
  const champion = read(to, blobs);
  const store = memoryStore();
  const before = new Map<string, Entry>();
  const changes = new Map<string, Entry | null>();
  const conflicts: string[] = [];
  const drifted: string[] = [...location.drifted];
  const differs = (name: string, a: Texts, b: Texts) => (a.get(name) ?? "").trim() !== (b.get(name) ?? "").trim();
  for (const name of new Set([...initial.keys(), ...champion.keys(), ...location.texts.keys()])) {
    if (
      !differs(name, location.texts, champion) ||
      isReordered(location.texts.get(name), champion.get(name), initial.get(name))
    )
      continue;
    if (!differs(name, initial, champion)) {
      drifted.push(name);
      continue;
    }
    const files = location.filesOf(name);
    const raws = files.map((file) =>
      lstatSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8") : "",
    );
    // A file that git ignores, or a link out of the repository, was no part of the starting harness.
    const isInTheWay = (file: string, index: number) => {
      const stat = lstatSync(file, { throwIfNoEntry: false });
      const isBlank =
        plainText(raws[index] ?? "")
          .replace(IMPORT_LINE, "")
          .trim() === "";
      return stat !== undefined && (!stat.isFile() || (!location.texts.has(name) && !isBlank));
    };
    const unread = files.find((file, index) => raws[index] && textOf(readEntry(file, store), store) === undefined);
    if (files.length === 0) conflicts.push(`${name} has no place in ${location.root}`);
    else if (unread)
      conflicts.push(`${relative(location.root, unread)} is not UTF-8 text, so it was no part of the seed`);
    else if (differs(name, location.texts, initial) || files.some(isInTheWay)) {
      const named = files.map((file) => relative(location.root, file)).join(", ");
      const what = files.length > 1 ? `the text that is joined from ${named}` : named;
      conflicts.push(
        initial.has(name)
          ? `${what} has changed since the evolution began`
          : `${what} was no part of the seed, and would be overwritten`,
      );
    }

    const after = champion.get(name) ?? "";
    const isInstructions = /^(nested\/.*\/)?AGENTS\.md$/.test(name);
    const texts = editedParts(
      raws,
      name === FORM_FILE ? withKnobs(raws[0] ?? "", initial.get(name), after) : after,
      location.hasImports && isInstructions,
      files.findIndex((file) => basename(file) === location.main),
    );
    for (const [index, file] of files.entries()) {
      const found = readEntry(file, store);
      const text = texts[index] ?? "";
      if (text === raws[index]) continue;
      if (found) before.set(file, found);
      // An instruction file is emptied and not removed, as another may link to it or import it.
      changes.set(
        file,
        text === "" && !isInstructions && !isCliInstructions(name)
          ? null
          : { ...(found && "file" in found && found), file: store.put(text) },
      );
    }
  }
  // A skill that is left out takes its scripts and data with it, except those edited since or linked from elsewhere.
  const goneSkills = [...changes].flatMap(([file, entry]) =>
    !entry && /\/SKILL\.md$/i.test(file) ? dirname(file) : [],
  );
  for (const [name, entry] of from.files) {
    if (!name.startsWith("skills/") || initial.has(name) || to.files.has(name)) continue;
    for (const file of location.filesOf(name)) {
      const found = readEntry(file, store);
      if (!found || !goneSkills.some((folder) => isWithin(folder, file))) continue;
      if (sameEntry(found, entry)) {
        before.set(file, found);
        changes.set(file, null);
      } else drifted.push(name);
    }
  }
  const under = <T>(root: string, files: ReadonlyMap<string, T>) =>
    new Map([...files].map(([file, entry]) => [relative(root, file), entry]));
  return {
    files: [...changes.keys()],
    deleted: [...changes].flatMap(([file, entry]) => (entry ? [] : file)),
    diff: diffOf(under(location.root, before), under(location.root, changes), store).replaceAll("\r\n", "\n"),
    conflicts,
    drifted,
    write: () => applyChanges("/", under("/", changes), store),
  };
}

/** Once written, the champion's lines may stand in another order. */
const isReordered = (now?: string, champion?: string, initial?: string): boolean =>
  linesOf(now) === linesOf(champion) && linesOf(now) !== linesOf(initial);

/** The form as the user wrote it, comments included, with only the changed knobs set anew. */
function withKnobs(raw: string, before = "{}", after: string): string {
  const [was, now] = [before, after].map((text): Record<string, unknown> => JSON.parse(text));
  return Object.keys({ ...was, ...now })
    .filter((knob) => JSON.stringify(was?.[knob]) !== JSON.stringify(now?.[knob]))
    .reduce((text, knob) => withKnob(text, knob, now?.[knob]), plainText(raw) || "{}\n");
}

/** A new key goes first and is laid out by hand, as the library's layout moves comments and indents. */
function withKnob(text: string, knob: string, value: unknown): string {
  const edits = modify(text, [knob], value, { getInsertionIndex: () => 0 });
  const indent = /\n[ \t]*(?=")/.exec(text)?.[0] ?? "";
  return applyEdits(
    text,
    edits.map((edit) => (edit.content.startsWith(`"${knob}":`) ? { ...edit, content: indent + edit.content } : edit)),
  );
}

/** The whole champion, as a harness folder. */
export function deliveryTo(folder: string, initial: Harness, champion: Harness, store: Store): Delivery {
  const root = resolve(folder);
  const scratch = memoryStore();
  const treeOf = (harness: Harness) => asFolder({ ...harness, files: copied(harness.files, store, scratch) }, scratch);
  const from = treeOf(initial);
  const to = treeOf(champion);
  return {
    files: [...to.keys()].map((path) => resolve(root, path)),
    deleted: [],
    diff: diffOf(from, difference(from, to), scratch),
    conflicts: isNewFolder(root) ? [] : [`${folder} is there already, and is not an empty folder`],
    drifted: [],
    write() {
      mkdirSync(root, { recursive: true });
      return applyChanges(realpathSync(root), to, scratch);
    },
  };
}
