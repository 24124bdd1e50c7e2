import { type Store, textOf } from "../../shell/tree.js";
import { bodyOf } from "./front-matter.js";
import type { Harness } from "./harness.js";
import { plainText } from "./instructions.js";
import type { Part } from "./parts.js";
import { linesIn } from "./sections.js";

/** Something that instructions write as code or as a link, and so may be a command or a path. */
export interface Mention {
  readonly text: string;
  /** A `script` is a fenced block of shell, an `unlabelled` block names no language, and a `span` is inline code. */
  readonly form: "script" | "unlabelled" | "span" | "link";
  /** The sentence up to it, without other code. For a block, the line that introduces it. */
  readonly before: string;
}

/** A section's lines, a rule's words, or a skill's SKILL.md. A layer has no text. */
export function textOfPart(part: Part, { files, rules }: Harness, store: Store): string {
  if (part.kind === "layer") return "";
  if (part.kind === "rule") return rules[part.index]?.text ?? "";
  if (part.kind === "section")
    return plainText(
      linesIn(textOf(files.get(part.path), store) ?? "")
        .slice(part.start, part.end)
        .join(""),
    );
  const file = [...files].find(([path]) => path.toLowerCase() === `${part.path}/skill.md`.toLowerCase());
  return plainText(textOf(file?.[1], store) ?? "");
}

const SHELL = /^(sh|bash|zsh|shell|console|shell-session|terminal)$/i;

export function mentionsIn(markdown: string): Mention[] {
  const mentions: Mention[] = [];
  let block: { fence: string; language: string; lines: string[] } | undefined;
  let lastLine = "";
  for (const line of bodyOf(markdown)
    .replaceAll(/<!--.*?-->/gs, "")
    .split("\n")) {
    const [, fence, language = ""] = /^\s*(`{3,}|~{3,})\s*([\w-]*)[^`]*$/.exec(line) ?? [];
    if (block && fence?.startsWith(block.fence) && !language) {
      const form = SHELL.test(block.language) ? "script" : block.language === "" ? "unlabelled" : undefined;
      if (form) mentions.push({ form, text: scriptIn(block.lines), before: lastSentence(`${lastLine} `) });
      block = undefined;
    } else if (block) block.lines.push(line.trim());
    else if (fence) block = { fence, language, lines: [] };
    else if (line.trim()) {
      // A sentence may be wrapped over two lines.
      const start = /^\s*([-*+|#]|\d+\.)/.test(line) ? "" : `${lastLine} `;
      for (const { 1: span, 2: link = "", index } of line.matchAll(/`([^`]+)`|\]\(([^)\s#]+)[^)]*\)/g))
        mentions.push({
          form: span ? "span" : "link",
          text: (span ?? link).trim().replace(/^\$ /, ""),
          before: lastSentence(start + line.slice(Math.max(0, index - MAX_SENTENCE), index)),
        });
      lastLine = line.slice(-MAX_SENTENCE);
    }
  }
  return mentions;
}

const MAX_SENTENCE = 300;

const lastSentence = (text: string): string =>
  text
    .replaceAll(/`[^`]*`/g, "CODE")
    .split(/(?<!\be\.g|\bi\.e)[.!?]\s/)
    .at(-1) ?? "";

/** Where some lines have a prompt, the others are output. */
function scriptIn(lines: readonly string[]): string {
  const typed = lines.filter((line) => line.startsWith("$ ")).map((line) => line.slice(2));
  return (typed.length > 0 ? typed : lines).join("\n");
}

/** Whether what follows these words is something to avoid, as after "never run" or "instead of". */
export const forbids = (before: string): boolean =>
  /\b(never|not|no|avoid|instead of|rather than)\b|n['’]t\b/i.test(
    before
      .split(/;|\bbut\b|[,:] (?=(?:use|run|always)\b)|\b(?:forget|without)\b/i)
      .at(-1)
      ?.replace(/^\W*(if|when)\b[^,]*,/i, "") ?? "",
  );
