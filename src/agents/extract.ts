import { posix } from "node:path";
import { isTreePath } from "../../shell/tree.js";
import { ANSWER_FILE } from "../tasks/task.js";
import { type Block, blocksIn, isMarkdown, isPlainText } from "./replies/blocks.js";
import { LATEST_READER, type ReplyReader } from "./replies/reader.js";

/** What a reply is expected to fill. */
export interface Target {
  readonly path: string;
  /** The words of the task's prompt and of the file as it stands: they tell a solution from a usage example. */
  readonly names: ReadonlySet<string>;
  /** The file as it stands, which a reply may quote before it gives the new one. */
  readonly current?: string | undefined;
}

/**
 * The files in a model's reply, by path; empty when it holds no code or answer. A block goes to the file that it is
 * labelled with, if `accepts` that path. Of the others, the best goes to `target`.
 */
export function filesIn(
  reply: string,
  target: Target | undefined,
  accepts: (path: string) => boolean,
  reader: ReplyReader = LATEST_READER,
): Map<string, string> {
  const text = reader.withoutThoughts(reply).replaceAll("\r\n", "\n");
  const files = new Map<string, string>();
  const unlabelled: Block[] = [];
  for (const block of blocksIn(text, target, reader).filter(({ body }) => body.trim() !== "")) {
    const path = block.labels.find((label) => label !== target?.path && isTreePath(label) && accepts(label));
    if (path && !block.labels.includes(target?.path ?? "") && fits(block, path)) files.set(path, block.body);
    else unlabelled.push(block);
  }
  if (!target) return files;
  // Beside files that it did label, a reply's other blocks are examples, unless they define what the task names.
  const candidates = unlabelled.filter(
    (block) =>
      fits(block, target.path) &&
      (files.size === 0 || block.labels.includes(target.path) || namesDefined(block, target) > 0),
  );
  const document = reader.knowsDocuments ? documentAmong(candidates, target) : undefined;
  const body = isProse(target.path)
    ? (document?.body ?? reader.markedAnswer(text) ?? candidates.at(-1)?.body ?? bareAnswer(text))
    : (best(withoutQuotes(candidates, target.current), target)?.body ?? bareCode(text));
  return body === undefined ? files : files.set(target.path, body.endsWith("\n") ? body : `${body}\n`);
}

/** The block that is the new text of a document, such as a README. A shell line beside it is not. */
function documentAmong(blocks: readonly Block[], { path, current }: Target): Block | undefined {
  if (path === ANSWER_FILE || !(current?.trim() || /\.md$/i.test(path))) return undefined;
  const texts = withoutQuotes(
    blocks.filter(({ language }) => isMarkdown(language) || isPlainText(language)),
    current,
  );
  return (
    texts.findLast(({ language }) => isMarkdown(language)) ??
    texts.findLast(({ labels }) => labels.includes(path)) ??
    texts.toSorted((a, b) => a.body.length - b.body.length).at(-1)
  );
}

/** Leaves out the blocks that only repeat the file, if another is a new version of it. */
function withoutQuotes(blocks: readonly Block[], current = ""): readonly Block[] {
  const linesOf = (text: string) => text.match(/\S(.*\S)?/g) ?? [];
  const lines = linesOf(current);
  const versions = blocks.filter(({ body }) => {
    const own = new Set(linesOf(body));
    const keepsMost = lines.filter((line) => own.has(line)).length > lines.length / 2;
    return keepsMost && linesOf(body).join("\n") !== lines.join("\n");
  });
  const hasQuote = blocks.some(({ body }) => linesOf(body).join("\n") === lines.join("\n"));
  return hasQuote && versions.length > 0 ? versions : blocks;
}

export const isProse = (path: string): boolean => /\.(txt|md)$/i.test(path);

const LANGUAGES = [
  ["js", "mjs", "cjs", "jsx", "ts", "tsx", "javascript", "typescript", "node"],
  ["py", "python", "python3"],
  ["sh", "bash", "shell", "zsh", "console"],
  ["txt", "md", "text", "plaintext", "output", "markdown"],
  ["json", "jsonc"],
  ["diff", "patch"],
  ["html"],
  ["sql", "sqlite"],
];

/** A block in one known language cannot be a file in another: a shell line or sample output is not the code. */
function fits({ language }: Block, path: string): boolean {
  const family = LANGUAGES.find((names) => names.includes(language));
  return !family || isProse(path) || family.includes(posix.extname(path).slice(1));
}

const DEFINITION =
  /\b(?:function\*?|def|class|fn|func)\s+(\w+)|\b(\w+)\s*[=:]\s*(?:async\s*)?(?:function\b|\([^()\n]*\)\s*=>|\w+\s*=>)/g;

const definedIn = ({ body }: Block): string[] =>
  [...body.matchAll(DEFINITION)].map((match) => match[1] ?? match[2] ?? "");

const namesDefined = (block: Block, { names }: Target): number =>
  new Set(definedIn(block).filter((name) => names.has(name))).size;

/** The block that defines the most of what the task names. On a tie the later one, which is usually a correction. */
function best(blocks: readonly Block[], target: Target): Block | undefined {
  const score = (block: Block) =>
    4 * namesDefined(block, target) +
    (definedIn(block).length > 0 ? 2 : 0) +
    (block.labels.includes(target.path) ? 1 : 0);
  return blocks
    .map((block) => ({ block, score: score(block) }))
    .sort((a, b) => a.score - b.score)
    .at(-1)?.block;
}

const bareCode = (text: string): string | undefined =>
  /^(#!|\/[/*]|["']use strict|(export|import|function|async|const|let|var|class|def|package|fn|pub|SELECT|WITH) |from \S+ import |module\.exports|exports\.)/.test(
    text.trim(),
  ) && !text.includes("```")
    ? text.trim()
    : undefined;

/** A few words on one line are the answer itself; more are prose. */
const bareAnswer = (text: string): string | undefined =>
  /^\S+( \S+){0,2}$/.test(text.trim()) ? text.trim() : undefined;
