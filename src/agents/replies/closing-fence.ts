/** A line that could open or close a code block. */
export interface Fence {
  /** Its index among the reply's lines. */
  readonly line: number;
  /** What stands before the mark: indentation, or words such as "Here it is: ". */
  readonly lead: string;
  readonly mark: string;
  readonly info: string;
}

/** A code block whose end is wanted. */
export interface OpenBlock {
  readonly lines: readonly string[];
  readonly fences: readonly Fence[];
  /** The index in `fences` of the one that opens the block. */
  readonly opening: number;
  /** Whether it holds Markdown or the like, in which code blocks are usual. */
  readonly isDocument: boolean;
  /** The file that the block may replace, as it stands. */
  readonly current: string;
}

/** Bounds on looking ahead, so that the time stays linear for a model that repeats a line without end. */
const MAX_FENCES_AHEAD = 20;
const MAX_STRING_LINES = 500;

export const isBare = ({ lead, info }: Fence): boolean => lead.trim() === "" && info === "";

/**
 * The index of the fence that closes a block. Models often send a file that has code blocks of its own in a fence of the
 * same length, so that by CommonMark's rules the first inner block would end the file.
 */
export function closingFence(block: OpenBlock): number | undefined {
  const { lines, fences, opening, isDocument } = block;
  const outer = fences[opening];
  if (!outer) return undefined;
  let read = outer.line;
  for (let at = opening + 1; at < fences.length; at++) {
    const fence = fences[at];
    if (fence?.lead.trim() !== "" || !fence.mark.startsWith(outer.mark)) continue;
    if (!isDocument) read = endOfStrings(lines, read, fence.line);
    if (read >= fence.line) continue;
    const inner = innerBlockEnd(block, at);
    if (inner === undefined && isBare(fence)) return at;
    at = inner ?? at;
    read = fences[at]?.line ?? read;
  }
  return undefined;
}

/** If the fence at `at` opens a block within the block, the index of the fence that closes that one. */
function innerBlockEnd(block: OpenBlock, at: number): number | undefined {
  const { fences, opening, isDocument } = block;
  const [start, ...ahead] = fences.slice(at, at + MAX_FENCES_AHEAD);
  if (!start) return undefined;
  let depth = 1;
  const offset = ahead.findIndex((fence) => {
    if (fence.mark.startsWith(start.mark) && fence.lead.trim() === "") depth += isBare(fence) ? -1 : 1;
    return depth === 0;
  });
  const end = ahead[offset];
  if (!end) return undefined;
  const isFollowed = ahead.slice(offset + 1).some(isBare);
  if (!isBare(start)) return isFollowed || isDocument ? at + 1 + offset : undefined;
  // A model that chose a longer fence has kept it out of the file.
  const outer = fences[opening];
  if (outer?.mark.length !== 3 || !isFollowed) return undefined;
  const isIndented = start.lead.length > outer.lead.length && start.lead === end.lead;
  return isIndented || (isDocument && looksLikeBlock(block, start, end)) ? at + 1 + offset : undefined;
}

/** Between two bare fences is either a block of the document, or the words between the document and another block. */
function looksLikeBlock({ lines, current }: OpenBlock, start: Fence, end: Fence): boolean {
  const text = (line: number) => lines[line]?.trim() ?? "";
  const introduces = (line: string) => /^$|^#+ |:\**$/.test(line);
  const first = text(start.line + 1);
  const last = text(end.line - 1);
  if (first !== "" && current.includes(`${start.mark}\n${lines[start.line + 1]}\n`)) return true;
  const signsFor = [introduces(text(start.line - 1)), /^$|^(```|~~~|#+ )/.test(text(end.line + 1))];
  const signsAgainst = [first === "", /^$|:\**$/.test(last), /^[#*` ]*[\w./-]+\.\w{1,5}[*`:]*$/.test(last)];
  return signsFor.filter(Boolean).length >= signsAgainst.filter(Boolean).length;
}

/**
 * Reads the code after line `read` and before line `until`, passing over strings and comments of several lines. Gives
 * the last line read, which is beyond `until` if that lies in one.
 */
function endOfStrings(lines: readonly string[], read: number, until: number): number {
  let at = read;
  while (at + 1 < until) {
    at += 1;
    const isEnd = endOfStringOpenedBy(lines[at] ?? "");
    if (!isEnd) continue;
    const length = lines.slice(at + 1, at + MAX_STRING_LINES).findIndex(isEnd) + 1;
    if (length === 0) return until - 1;
    at += length;
  }
  return at;
}

function endOfStringOpenedBy(line: string): ((later: string) => boolean) | undefined {
  const quotes = /^[^"'#]*("""|''')/.exec(line)?.[1];
  if (quotes && line.split(quotes).length === 2) return (later) => later.includes(quotes);
  if (/^\s*\/\*/.test(line) && !line.includes("*/")) return (later) => later.includes("*/");
  const name = /<<[-~]?\s?["']?([A-Z_]{2,})\b/.exec(line)?.[1];
  return name ? (later) => later.trim() === name : undefined;
}
