import type * as z from "zod";
import { isTreePath, overlay, textOf } from "../../shell/tree.js";
import type { Blobs } from "../../spine/blobs.js";
import { FORM_FILE, RULES_FILE } from "../harness/edits.js";
import { FormFile } from "../harness/form.js";
import { GUEST_FILES } from "../harness/guests.js";
import { fromForm, type Harness, storeHarness } from "../harness/harness.js";
import { Rules } from "../harness/rules.js";
import { check } from "../input/json.js";

/** A harness with a name. Its runs are placed under that name, and the report shows them by it. */
export class NamedHarness {
  readonly hash: string;
  /** Its text files, by path. */
  readonly files: Readonly<Record<string, string>>;
  readonly #content: Harness;
  readonly #place: string;

  /** `isEdited` adds the hash to its place, as a method may give several variants one name. */
  constructor(
    readonly name: string,
    content: Harness,
    blobs: Blobs,
    isEdited = false,
  ) {
    const texts = [...content.files].map(([path, entry]) => [path, textOf(entry, blobs)]);
    this.hash = storeHarness(content, blobs).doc;
    this.files = Object.fromEntries(texts.filter(([, text]) => text !== undefined));
    this.#content = content;
    this.#place = isEdited ? `${name}@${this.hash.slice(0, 8)}` : name;
    Object.freeze(this);
  }

  /** The full harness: its knobs, its rules and its tree of files. */
  get content(): Harness {
    return this.#content;
  }

  get place(): string {
    return this.#place;
  }
}

const HARNESS_FILE = /^(AGENTS\.md|(skills|notes|nested|cli)\/.+)$/;

/** The harness with these files replaced, as if they were saved in its folder. Null deletes one. */
export function withFiles(harness: Harness, files: Readonly<Record<string, string | null>>, blobs: Blobs): Harness {
  const { [FORM_FILE]: form, [RULES_FILE]: rules, ...others } = files;
  const changes = Object.entries(others).map(([path, text]) => {
    if (!isTreePath(path) || !(HARNESS_FILE.test(path) || GUEST_FILES.some((name) => name === path)))
      throw new Error(
        `lab.edit takes AGENTS.md, ${[FORM_FILE, RULES_FILE, ...GUEST_FILES].join(", ")} and files under skills/, notes/, nested/ and cli/, but got ${path}`,
      );
    return [path, text === null ? null : { file: blobs.put(text) }] as const;
  });
  return {
    ...(form === undefined ? harness : fromForm(parsed(FORM_FILE, FormFile, form ?? "{}"))),
    rules: rules === undefined ? harness.rules : parsed(RULES_FILE, Rules, rules ?? "[]"),
    files: overlay(harness.files, new Map(changes)),
  };
}

function parsed<T>(file: string, schema: z.ZodType<T>, text: string): T {
  const checked = check(schema, JSON.parse(text));
  if (!checked.ok) throw new Error(`lab.edit: ${file}: ${checked.error}`);
  return checked.value;
}
