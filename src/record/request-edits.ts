import * as z from "zod";
import { SpineError } from "../../spine/error.js";

/**
 * One request as edits of another. A request is a list of parts, each a JSON text: first its other fields, and then its
 * messages.
 */

const Index = z.int().min(0);
/** New text, or `[part, start, length]` of the earlier request. */
const Span = z.union([z.string(), z.tuple([Index, Index, Index])]);
type Span = z.infer<typeof Span>;

/** `[first, count]` of the earlier request's parts, or one part that is joined from spans. */
export const Edits = z.array(z.union([z.tuple([Index, Index]), z.object({ spans: z.array(Span) })]));
export type Edits = z.infer<typeof Edits>;

/** A request's parts, indexed for comparison when that is first needed. */
export class Parts {
  #positions: Map<string, number> | undefined;
  #chunks: Map<string, { part: number; start: number }> | undefined;

  constructor(readonly texts: readonly string[]) {}

  /** Where each part first occurs. */
  get positions(): ReadonlyMap<string, number> {
    this.#positions ??= new Map(this.texts.map((text, index) => [text, index] as const).reverse());
    return this.#positions;
  }

  /** Where each chunk of text first occurs. */
  get chunks(): ReadonlyMap<string, { part: number; start: number }> {
    if (this.#chunks) return this.#chunks;
    this.#chunks = new Map();
    for (const [part, text] of this.texts.entries())
      for (const { chunk, start } of chunksOf(text))
        if (!this.#chunks.has(chunk)) this.#chunks.set(chunk, { part, start });
    return this.#chunks;
  }

  /** The length of the distinct chunks that both requests hold. */
  sharedWith(other: Parts): number {
    let length = 0;
    for (const chunk of this.chunks.keys()) if (other.chunks.has(chunk)) length += chunk.length;
    return length;
  }
}

export function editsBetween(earlier: Parts, now: Parts): Edits {
  const edits: Edits = [];
  for (const text of now.texts) {
    const last = edits.at(-1);
    const position = earlier.positions.get(text);
    if (Array.isArray(last) && earlier.texts[last[0] + last[1]] === text) last[1] += 1;
    else edits.push(position === undefined ? { spans: spansOf(text, earlier) } : [position, 1]);
  }
  return edits;
}

/** Far above any real request. Without it, forged edits could double a request's length at each call. */
const MAX_LENGTH = 2 ** 27;

/** A part that is kept whole is the same object as before. */
export function applyEdits(earlier: readonly { json: string }[], edits: Edits): { json: string }[] {
  let total = 0;
  const counted = (text: string | undefined, length = text?.length) => {
    total += (length ?? 0) + 1;
    if (text === undefined || text.length !== length || total > MAX_LENGTH)
      throw new SpineError("damaged", "a request's edits do not fit the earlier request that they name");
    return text;
  };
  const textOf = (span: Span) =>
    typeof span === "string"
      ? counted(span)
      : counted(earlier[span[0]]?.json.slice(span[1], span[1] + span[2]), span[2]);

  const parts: { json: string }[] = [];
  for (const edit of edits) {
    if (!Array.isArray(edit)) parts.push({ json: edit.spans.map(textOf).join("") });
    else
      for (let index = edit[0]; index < edit[0] + edit[1]; index += 1) {
        const part = earlier[index];
        counted(part?.json);
        if (part) parts.push(part);
      }
  }
  return parts;
}

/** Finds each chunk in the earlier request, and extends the match in both directions. */
function spansOf(text: string, earlier: Parts): Span[] {
  const spans: Span[] = [];
  let done = 0;
  for (const { chunk, start } of chunksOf(text)) {
    const found = start >= done && chunk.length >= MIN_CHUNK && earlier.chunks.get(chunk);
    if (!found) continue;
    const source = earlier.texts[found.part] ?? "";
    const shift = found.start - start;
    let from = start;
    let to = start + chunk.length;
    while (from > done && text.charCodeAt(from - 1) === source.charCodeAt(from - 1 + shift)) from -= 1;
    while (text.charCodeAt(to) === source.charCodeAt(to + shift)) to += 1;
    if (from > done) spans.push(text.slice(done, from));
    spans.push([found.part, from + shift, to - from]);
    done = to;
  }
  return done < text.length ? [...spans, text.slice(done)] : spans;
}

const MIN_CHUNK = 32;
const MAX_CHUNK = 512;

/**
 * Content-defined chunking: a cut depends on the 32 characters before it, so an insertion moves only the cuts near it.
 */
function chunksOf(text: string): { chunk: string; start: number }[] {
  const chunks = [];
  for (let start = 0; start < text.length; ) {
    const end = cutAfter(text, start);
    chunks.push({ chunk: text.slice(start, end), start });
    start = end;
  }
  return chunks;
}

/** The first place with a very low hash. Repetitive text may have none, and is cut where its hash is lowest. */
function cutAfter(text: string, start: number): number {
  let hash = 0;
  let lowest = Infinity;
  let cut = start + MAX_CHUNK;
  for (let end = start + 1; end <= start + MAX_CHUNK; end += 1) {
    if (end === text.length) return end;
    hash = ((hash << 1) + Math.imul(text.charCodeAt(end - 1), 0x9e3779b1)) | 0;
    const rank = hash >>> 2;
    if (end - start < MIN_CHUNK || rank > lowest) continue;
    if (rank < 2 ** 24) return end;
    lowest = rank;
    cut = end;
  }
  return cut;
}
