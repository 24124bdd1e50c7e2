import { posix } from "node:path";
import * as z from "zod";
import { foldersOf, type Store, sorted, type Tree, textOf } from "../../shell/tree.js";
import { stringsIn } from "../input/json.js";
import { cliFileAt, isCliInstructions } from "./cli-files.js";
import { UNREADABLE } from "./cli-settings.js";
import { bodyOf, fieldOf } from "./front-matter.js";
import { harnessNameOf, plainText } from "./instructions.js";

/** A harness's file that an agent should have had from the start, and that its requests did not show. */
export const Unreached = z.object({ path: z.string(), reason: z.enum(["absent", "partial", "unreadable"]) });
export type Unreached = z.infer<typeof Unreached>;

/** A file that was missing in `attempts` of the `of` attempts with its harness. */
export const UnreachedCount = Unreached.extend({ harness: z.string(), attempts: z.number(), of: z.number() });
export type UnreachedCount = z.infer<typeof UnreachedCount>;

/** The strings of one request. */
interface Sent {
  readonly text: string;
  readonly letters: string;
}

/** How much of a file a request shows. */
type Search = (sent: Sent) => "whole" | Unreached["reason"];

/**
 * Checks that a harness's instructions and skills appear in an agent's requests. It does not expect what agents load on
 * demand: a subfolder's instructions, a rule for certain paths, or the body of a skill.
 */
export class ReachCheck {
  /** The harness's files that it looks for. */
  readonly expected: readonly string[];
  readonly #missing = new Map<string, { search: Search; reason: Unreached["reason"] }>();
  #hasSeen = false;

  constructor(files: Tree, store: Store) {
    for (const [path] of sorted(files)) {
      const search = searchFor(path, (name) => plainText(textOf(files.get(name), store) ?? ""));
      if (search) this.#missing.set(path, { search, reason: "absent" });
    }
    this.expected = [...this.#missing.keys()];
  }

  see(request: object): void {
    this.#hasSeen = true;
    if (this.#missing.size === 0) return;
    const text = stringsIn(request).join("\n");
    const sent = { text, letters: lettersOf(text) };
    for (const [path, missing] of this.#missing) {
      const found = missing.search(sent);
      if (found === "whole") this.#missing.delete(path);
      else if (found !== "absent") missing.reason = found;
    }
  }

  /** Empty if there was no request, as nothing is known then. */
  get unreached(): Unreached[] {
    return this.#hasSeen ? [...this.#missing].map(([path, { reason }]) => ({ path, reason })) : [];
  }
}

/** Whether a request holds no result of a tool, and so shows only what the program itself has loaded. */
export const isOpening = (request: object): boolean =>
  !/"type":"(tool_result|\w+_call_output)"|"role":"tool"/.test(JSON.stringify(request));

function searchFor(path: string, read: (name: string) => string): Search | undefined {
  if (path === "AGENTS.md") return searchForText(read(path));
  if (/^skills\/.+\/SKILL\.md$/i.test(path))
    return isListedAtStart(path, read) ? searchForSkill(posix.basename(posix.dirname(path)), read(path)) : undefined;
  const inWorkspace = cliFileAt(path)?.path;
  if (inWorkspace === undefined) return undefined;
  const text = read(path);
  if (text === UNREADABLE) return () => "unreadable";
  const isAtStart = isCliInstructions(path) && harnessNameOf(inWorkspace) === "AGENTS.md" && !fieldOf(text, "paths");
  return isAtStart ? searchForText(text) : undefined;
}

/**
 * Whether agents list a skill at the start. They do not list one that only a user may call, one for certain paths, or
 * one inside another skill.
 */
function isListedAtStart(skill: string, read: (name: string) => string): boolean {
  const folder = posix.dirname(skill);
  const text = read(skill);
  return !(
    /^["']?true/i.test(fieldOf(text, "disable-model-invocation") ?? "") ||
    /^\s*allow_implicit_invocation: *false/m.test(read(`${folder}/agents/openai.yaml`)) ||
    fieldOf(text, "paths") ||
    foldersOf(folder).some((outer) => read(`${outer}/SKILL.md`))
  );
}

/** Searches line by line, as an agent may drop comments and front matter, or truncate a long file. */
function searchForText(text: string): Search | undefined {
  const lines = bodyOf(text)
    .split(/\n|<!--[\s\S]*?-->/)
    .map(lettersOf)
    .filter(Boolean);
  const telling = lines.find((line) => line.length >= TELLING_LENGTH);
  if (lines.length === 0) return undefined;
  return ({ letters }) => {
    if (lines.every((line) => letters.includes(line))) return "whole";
    return telling && letters.includes(telling) ? "partial" : "absent";
  };
}

/**
 * A skill counts as present if the request has its path, its whole text, its name with its description, or its name as
 * a list item.
 */
export function searchForSkill(folder: string, skill: string): Search {
  const purpose = fieldOf(skill, "description") ?? bodyOf(skill).trim().split("\n", 1)[0] ?? "";
  const names = [folder, fieldOf(skill, "name")?.replaceAll(/["']/g, "") ?? folder];
  const forms = [
    lettersOf(skill),
    ...names.map((name) => lettersOf(name) + lettersOf(purpose).slice(0, TELLING_LENGTH)),
  ];
  return ({ text, letters }) => {
    const isListed =
      text.includes(`/${folder}/SKILL.md`) ||
      forms.some((form) => letters.includes(form)) ||
      names.some((name) => `${text}\n`.includes(`\n- ${name}\n`));
    return isListed ? "whole" : "absent";
  };
}

/** So many letters in a row are not in a request by chance. */
export const TELLING_LENGTH = 24;

/** Only a text's letters and digits are compared, as each agent quotes, escapes and wraps text in its own way. */
export const lettersOf = (text: string): string =>
  text.replaceAll(/&(lt|gt|amp|quot|apos|#\d+);|\\[nt]|[^\p{L}\p{N}]/gu, "");
