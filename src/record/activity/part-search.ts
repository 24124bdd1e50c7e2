import { posix } from "node:path";
import type { Store } from "../../../shell/tree.js";
import { bodyOf, fieldOf } from "../../harness/front-matter.js";
import type { Harness } from "../../harness/harness.js";
import { textOfPart } from "../../harness/mentions.js";
import { estimatedTokens, type Part, partsOf } from "../../harness/parts.js";
import { lettersOf, searchForSkill, TELLING_LENGTH } from "../../harness/reach.js";
import { total } from "../../stats/sums.js";
import { toldBy } from "./failures.js";

/** A part of a harness, with what it takes to find it in a request. */
export interface SoughtPart {
  readonly part: Part;
  /** For a skill: the name of its folder, and the one in its front matter. */
  readonly skillNames: readonly string[];
  /** Its text, and for a skill also its entry in the agent's list of skills. */
  readonly pieces: readonly Piece[];
  tellsToRun(command: string): boolean;
}

export interface Piece {
  readonly isListing: boolean;
  /** How many of its tokens a string holds, and at what share of the string's length they start. */
  findIn(sent: { text: string; letters: string }): { tokens: number; at: number } | undefined;
}

/** A layer's code is never sent, so layers are left out. */
export function soughtPartsOf(harness: Harness, store: Store): SoughtPart[] {
  return partsOf(harness, store)
    .filter(({ kind }) => kind !== "layer")
    .map((part) => {
      const text = textOfPart(part, harness, store);
      let told: SoughtPart["tellsToRun"] | undefined;
      const tellsToRun = (command: string) => {
        told ??= toldBy(text);
        return told(command);
      };
      if (part.kind !== "skill") return { part, skillNames: [], pieces: [textPiece(text)], tellsToRun };
      const folder = posix.basename(part.path);
      const name = fieldOf(text, "name")?.replaceAll(/["']/g, "") ?? folder;
      // A body of a word or two could be in any request by chance.
      const body = lettersOf(bodyOf(text)).length >= TELLING_LENGTH ? [textPiece(text)] : [];
      return { part, skillNames: [folder, name], pieces: [listingPiece(folder, name, text), ...body], tellsToRun };
    });
}

function listingPiece(folder: string, name: string, skill: string): Piece {
  const search = searchForSkill(folder, skill);
  const tokens = estimatedTokens(`${name}: ${fieldOf(skill, "description") ?? ""}`);
  return {
    isListing: true,
    findIn: (sent) =>
      search(sent) === "whole" ? { tokens, at: Math.max(0, sent.text.indexOf(name)) / sent.text.length } : undefined,
  };
}

/** Room between two lines for the line number that a tool puts there. */
const LINE_NUMBER_DIGITS = 6;
/** An agent may cut a long text short. So many of its first letters show that it is this text. */
const LEAST_CUT_LETTERS = 200;

/** Looks for a text's lines in their order. An agent may have dropped its front matter and its comments. */
function textPiece(text: string): Piece {
  const lines: { letters: string; gap: number }[] = [];
  let gap = LINE_NUMBER_DIGITS;
  for (const line of bodyOf(text).split(/\n|(<!--[\s\S]*?-->)/)) {
    const letters = lettersOf(line ?? "");
    const isSkipped = letters === "" || line.startsWith("<!--");
    if (!isSkipped) lines.push({ letters, gap });
    gap = isSkipped ? gap + (line ?? "").length + LINE_NUMBER_DIGITS : LINE_NUMBER_DIGITS;
  }
  const length = total(lines.map(({ letters }) => letters.length));
  const first = lines[0]?.letters;

  const lettersHeld = (sent: string, start: number) => {
    let held = 0;
    let at = start;
    for (const { letters, gap } of lines) {
      const skipped = sent.slice(at, at + gap + letters.length).indexOf(letters);
      if (skipped === -1) break;
      held += letters.length;
      at += skipped + letters.length;
    }
    return held;
  };
  return {
    isListing: false,
    findIn({ letters }) {
      if (!first) return undefined;
      for (let at = letters.indexOf(first); at !== -1; at = letters.indexOf(first, at + first.length)) {
        const held = lettersHeld(letters, at);
        if (held >= Math.min(length, LEAST_CUT_LETTERS))
          return { tokens: Math.ceil((estimatedTokens(text) * held) / length), at: at / letters.length };
      }
      return undefined;
    },
  };
}
