import * as z from "zod";
import { type Store, sorted, type Tree, textOf } from "../../shell/tree.js";
import { type Checked, check } from "../input/json.js";
import { isCliInstructions } from "./cli-files.js";
import { FormFile, NOTE_KINDS } from "./form.js";
import { PROGRAM_FILE } from "./guests.js";
import { type Form, formOf, fromForm, type Harness } from "./harness.js";
import { ended, plainText } from "./instructions.js";
import { LAYERS_FILE } from "./layers.js";

/** A harness as text that can be edited. */

export const SURFACES = ["instructions", "skills", "notes", "knobs", "layers", "program"] as const;
export type Surface = (typeof SURFACES)[number];

export const FORM_FILE = "harness.json";
export const RULES_FILE = "rules.json";

export type Texts = ReadonlyMap<string, string>;

/** An empty `old` appends, and creates the file if need be. An empty `new` deletes. */
export const Edit = z.object({ path: z.string(), old: z.string(), new: z.string() });
export type Edit = z.infer<typeof Edit>;

/** A skill's scripts are on no surface, and neither is a new nested file, which could take a workspace file's place. */
export function surfaceOf(path: string, texts: Texts): Surface | undefined {
  if (path === FORM_FILE) return "knobs";
  if (path === LAYERS_FILE) return "layers";
  if (path === PROGRAM_FILE) return "program";
  if (path === "AGENTS.md" || (path.startsWith("nested/") && texts.has(path))) return "instructions";
  if (isCliInstructions(path) && texts.has(path)) return "instructions";
  if (/^skills\/[\w-]{1,64}\/SKILL\.md$/.test(path) || (path.startsWith("skills/") && texts.has(path))) return "skills";
  return NOTE.test(path) || (path.startsWith("notes/") && texts.has(path)) ? "notes" : undefined;
}

const NOTE = new RegExp(`^notes/(${NOTE_KINDS.join("|")})/[\\w-]{1,64}\\.md$`);

export const isCode = (path: string): boolean => path === LAYERS_FILE || path === PROGRAM_FILE;

/** Its Markdown files, its layers, its program, and its knobs that are not at their default. Of one CLI's files, only its instructions. */
export function textsOf(harness: Harness, store: Store): Texts {
  const markdown = sorted(harness.files).flatMap(([path, entry]) => {
    const isText = path.startsWith("cli/") ? isCliInstructions(path) : /\.md$/i.test(path) || isCode(path);
    const text = isText ? textOf(entry, store) : undefined;
    return text === undefined ? [] : [[path, plainText(text)] as const];
  });
  return new Map([...markdown, [FORM_FILE, formText(harness)]]);
}

/** The texts after the edits. A file that is left blank is gone. An edit of the form names the knobs to set. */
export function edited(texts: Texts, edits: readonly Edit[]): Checked<Texts> {
  const next = new Map(texts);
  for (const { path, ...edit } of edits) {
    const [old = "", added = ""] = [edit.old, edit.new].map((text) => text.replaceAll(/\r\n?/g, "\n"));
    const before = next.get(path) ?? "";
    if (/[^\P{Cc}\n\t]|\p{Cs}/u.test(added))
      return { ok: false, error: `its text for ${path} holds a control character` };
    if (path === FORM_FILE) {
      const knobs = knobsIn(added);
      if (!knobs.ok) return { ok: false, error: `${FORM_FILE}: ${knobs.error}` };
      next.set(path, formText(fromForm({ ...JSON.parse(before), ...knobs.value })));
      continue;
    }
    const parts = old === "" ? [ended(before), added.endsWith("\n") ? "" : "\n"] : before.split(old);
    if (parts.length !== 2)
      return {
        ok: false,
        error: `the text to replace stands ${parts.length - 1} times in ${path}, and must stand once`,
      };
    const after = parts.join(added);
    if (
      /^skills\/[^/]+\/SKILL\.md$/.test(path) &&
      after.trim() &&
      !isSkill(after) &&
      (!texts.has(path) || isSkill(before))
    )
      return { ok: false, error: `${path} must start with front matter that gives its name and description` };
    if (after.trim() === "") next.delete(path);
    else next.set(path, after);
  }
  return { ok: true, value: next };
}

/** The harness with `to` in place of its own texts, `from`. */
export function rewritten(harness: Harness, from: Texts, to: Texts, store: Store): Harness {
  const files = new Map([...harness.files].filter(([path]) => to.has(path) || !from.has(path)));
  for (const [path, text] of to)
    if (path !== FORM_FILE && text !== from.get(path)) files.set(path, { file: store.put(text) });
  return { rules: harness.rules, files, ...fromForm(JSON.parse(to.get(FORM_FILE) ?? "{}")) };
}

/** The files of the folder that `readHarness` reads as this harness. */
export function asFolder(harness: Harness, store: Store): Tree {
  const tree = new Map(harness.files).set(FORM_FILE, { file: store.put(formText(harness)) });
  return harness.rules.length > 0 ? tree.set(RULES_FILE, { file: store.put(rulesText(harness)) }) : tree;
}

/** Its texts and its learned rules. No proposer edits those, but an ablation may leave some out. */
export function textsWithRules(harness: Harness, store: Store): Texts {
  const texts = new Map(textsOf(harness, store));
  return harness.rules.length > 0 ? texts.set(RULES_FILE, rulesText(harness)) : texts;
}

const rulesText = ({ rules }: Harness): string =>
  `${JSON.stringify(
    rules.map(({ text, earnedBy }) => ({ text, earnedBy })),
    null,
    2,
  )}\n`;

const formText = (form: Form): string => `${JSON.stringify(formOf(form))}\n`;

function knobsIn(text: string): Checked<FormFile> {
  try {
    return check(FormFile, JSON.parse(text));
  } catch {
    return { ok: false, error: "expected a JSON object of the knobs to set" };
  }
}

function isSkill(text: string): boolean {
  const [, matter = ""] = /^---\n(.*?)\n---$/ms.exec(text.startsWith("---") ? text : "") ?? [];
  return /^name:/m.test(matter) && /^description:/m.test(matter);
}

/** A text's lines in any order, as writing one back to several files may move a line or lose a blank one. */
export const linesOf = (text = ""): string =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .sort()
    .join("\n");
