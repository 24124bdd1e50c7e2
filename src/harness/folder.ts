import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Entry, Store, Tree } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { findIn, isFolder, listFolder } from "../input/files.js";
import { readJson } from "../input/json.js";
import { readText } from "../input/text.js";
import { readCliFiles } from "./cli-folder.js";
import { FORM_FILE, RULES_FILE } from "./edits.js";
import { FormFile } from "./form.js";
import { BUNDLED_HARNESSES, bundledHarness, GUEST_FILES } from "./guests.js";
import { fromForm, type Harness, NO_HARNESS } from "./harness.js";
import { LAYERS_FILE } from "./layers.js";
import { entryThroughLinks, pathsThroughLinks } from "./linked-files.js";
import { readNotes } from "./notes.js";
import { Rules } from "./rules.js";

/** Reads a harness folder. One file stands for a folder that holds it as harness.json, layers.js or AGENTS.md. */
export function readHarness(path: string, store: Store): Harness {
  if (path === "none") return NO_HARNESS;
  const ours = bundledHarness(path);
  if (ours) return readHarness(ours, store);
  if (!existsSync(path))
    throw new InputError(
      `${path}: there is no such harness. Give a folder, one of its files, or a bundled one: ${BUNDLED_HARNESSES.join(", ")}.`,
    );
  const text = (file: string): Entry => ({ file: store.put(readText(file)) });
  if (!isFolder(path)) {
    const name = nameOfSingle(path);
    return name === FORM_FILE
      ? { ...NO_HARNESS, ...fromForm(readJson(path, FormFile)) }
      : { ...NO_HARNESS, files: new Map([[name, text(path)]]) };
  }

  const form = findIn(path, FORM_FILE);
  const rules = findIn(path, RULES_FILE);
  const skills = findIn(path, "skills");
  const nested = findIn(path, "nested");
  const clis = findIn(path, "cli");
  const instructions = findIn(path, "AGENTS.md") ?? findIn(path, "CLAUDE.md");
  return {
    ...fromForm(form ? readJson(form, FormFile) : {}),
    rules: rules ? readJson(rules, Rules) : [],
    files: new Map([
      ...(instructions ? [["AGENTS.md", text(instructions)] as const] : []),
      ...GUEST_FILES.flatMap((name) => {
        const file = findIn(path, name);
        return file ? [[name, text(file)] as const] : [];
      }),
      ...(skills ? readSkills(skills, store) : []),
      ...(nested ? listFolder(nested) : [])
        .filter((each) => /\/AGENTS\.md$/i.test(each))
        .map((each) => [`nested/${dirname(each)}/AGENTS.md`, text(join(nested ?? "", each))] as const),
      ...(clis && isFolder(clis) ? readCliFiles(clis, store) : []),
      ...readNotes(path, store),
    ]),
  };
}

/** The name that a file gets inside a harness, when that one file is given as the whole harness. */
export const nameOfSingle = (path: string): string =>
  GUEST_FILES.find((name) => name.endsWith(".js") && name === basename(path).toLowerCase()) ??
  (/\.json$/i.test(path) ? FORM_FILE : /\.m?js$/i.test(path) ? LAYERS_FILE : "AGENTS.md");

function readSkills(folder: string, store: Store): Tree {
  return new Map(
    pathsThroughLinks(folder).map((path) => {
      const file = join(folder, path);
      const entry = /\.md$/i.test(path) ? { file: store.put(readText(file)) } : entryThroughLinks(file, store);
      return [`skills/${path}`.replace(/\/skill\.md$/i, "/SKILL.md"), entry];
    }),
  );
}
