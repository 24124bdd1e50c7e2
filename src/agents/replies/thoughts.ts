const OPENING = /^\s*<think(?:ing)?>/;
const CLOSING = /<\/think(?:ing)?>/g;
const QUOTATION = /\\.|"[^"\\]*(?:\\.[^"\\]*)*"|`[^`]+`|(?<!\w)'[^']*'(?!\w)/g;

/**
 * Removes the thoughts that some servers leave at the start of a reply. The opening tag may be missing, as a chat
 * template can put it in the prompt. A closing tag that the reply only quotes or mentions is kept.
 */
export function withoutThoughts(reply: string): string {
  const tags = closingTagsIn(reply);
  const own = tags.filter(({ isQuoted, isFenced }) => !isQuoted && !isFenced);
  if (!OPENING.test(reply)) {
    const last = own.find(({ endsThoughts }) => endsThoughts);
    return last && reply.slice(last.end).trim() ? reply.slice(last.end) : reply;
  }
  // Thoughts may leave a fence or a quotation open, so some tag must end them.
  const first =
    own.find(({ isMention }) => !isMention) ??
    tags.find(({ isQuoted, isMention }) => !isQuoted && !isMention) ??
    own[0] ??
    tags[0];
  let end = first?.end ?? 0;
  for (const tag of own) if (tag.end > end && OPENING.test(reply.slice(end, tag.end))) end = tag.end;
  return reply.slice(end);
}

interface ClosingTag {
  /** The index just after it. */
  readonly end: number;
  readonly isQuoted: boolean;
  readonly isFenced: boolean;
  /** It is a word of a sentence, as in "the </think> tag". */
  readonly isMention: boolean;
  /** It stands where a model ends its thoughts: at an end of a line, or straight after a sentence. */
  readonly endsThoughts: boolean;
}

function closingTagsIn(reply: string): ClosingTag[] {
  const tags: ClosingTag[] = [];
  let fence: string | undefined;
  let start = 0;
  for (const line of reply.split("\n")) {
    const [, mark, info = ""] =
      /^\s*(?:<think(?:ing)?>|[^`]*: ?)?(`{3,}|~{3,})([^`]*)$/.exec(line.slice(0, 1000)) ?? [];
    if (mark && !fence) fence = mark;
    else if (fence && mark?.startsWith(fence) && /^\s*(<\/think|$)/.test(info)) fence = undefined;
    if (line.includes("</think")) {
      const unquoted = line.replaceAll(QUOTATION, (quotation) => " ".repeat(quotation.length));
      for (const { 0: tag, index } of line.matchAll(CLOSING)) {
        const end = index + tag.length;
        tags.push({
          end: start + end,
          isQuoted: unquoted[index] === " ",
          isFenced: fence !== undefined,
          ...placeOf(line.slice(Math.max(0, index - 200), index), line.slice(end, end + 200)),
        });
      }
    }
    start += line.length + 1;
  }
  return tags;
}

function placeOf(before: string, after: string): Pick<ClosingTag, "isMention" | "endsThoughts"> {
  const isMention = /(^|\w )$/.test(before) && /^( \p{Ll}|[.,;:)])/u.test(after);
  const isExample = /\S.*<think(ing)?>/.test(before);
  const isAtEdge = before.trim() === "" || /[.!?。`] ?$/.test(before) || (after.trim() === "" && /\S$/.test(before));
  return { isMention, endsThoughts: !isMention && !isExample && (isAtEdge || /^ ?[A-Z{`*]/.test(after)) };
}
