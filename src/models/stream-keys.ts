import { KEY_WITHHELD, withoutKeys } from "./credentials.js";

/** One piece of a reply's text: an item of a line that was cut before and after each such piece. */
interface Delta {
  readonly items: string[];
  readonly index: number;
}

/** The fields in which the three APIs send a reply's text, reasoning and tool arguments piece by piece. */
const DELTA =
  /"(content|text|thinking|reasoning|reasoning_content|refusal|partial_json|arguments|delta)"\s*:\s*"([^"\\]*(?:\\.[^"\\]*)*)(?=")/g;
/** After these events no text goes on. */
const END_OF_TEXT = /^data: ?\[DONE\]|"finish_reason"\s*:\s*"\w|"type"\s*:\s*"(message_stop|response\.completed)"/;

/**
 * Blanks the keys in a stream of server-sent events. A key may be split between two reads from the network, or between
 * the deltas of several events. So a line waits until it is whole, and while its text ends in the start of a key.
 */
export class StreamWithoutKeys {
  #partialLine = "";
  /** The lines that have not been passed on, each as its items. */
  #held: string[][] = [];
  /** By field: the deltas at the end of its text that may be the start of a key. */
  #open = new Map<string, Delta[]>();

  constructor(private readonly keys: readonly string[]) {}

  /** Takes the stream's next text, and returns what may be passed on now. */
  push(text: string): string {
    const whole = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
    const lines = whole > 0 ? (this.#partialLine + text.slice(0, whole)).split(/(?<=[\r\n])/) : [];
    this.#partialLine = (whole > 0 ? "" : this.#partialLine) + text.slice(whole);
    return lines.map((line) => this.#take(line)).join("");
  }

  /** Returns all that was still held back. */
  end(): string {
    return this.#take(this.#partialLine) + this.#release();
  }

  #take(given: string): string {
    const line = withoutKeys(given, this.keys);
    const items: string[] = [];
    const open = new Map<string, Delta[]>();
    let done = 0;
    for (const { 0: match, 1: field = "", 2: text, index } of line.matchAll(DELTA)) {
      if (!text) continue;
      items.push(line.slice(done, index + match.length - text.length), text);
      done = index + match.length;
      const before = open.get(field) ?? this.#open.get(field) ?? [];
      open.set(field, this.#blank([...before, { items, index: items.length - 1 }]));
    }
    items.push(line.slice(done));
    this.#held.push(items);
    if (open.size > 0) this.#open = open;
    if (END_OF_TEXT.test(line)) this.#open.clear();
    return [...this.#open.values()].some((deltas) => deltas.length > 0) ? "" : this.#release();
  }

  /** Blanks each key that these deltas spell together. Returns the last of them, if they end in the start of a key. */
  #blank(deltas: readonly Delta[]): Delta[] {
    const joined = () => deltas.map(textOf).join("");
    for (const key of this.keys)
      for (let at = joined().indexOf(key); at !== -1; at = joined().indexOf(key, at + KEY_WITHHELD.length))
        replaceRange(deltas, at, at + key.length);
    const text = joined();
    let wanted = Math.max(0, ...this.keys.map((key) => overlap(text, key)));
    const open: Delta[] = [];
    for (const delta of deltas.toReversed()) {
      if (wanted <= 0) break;
      open.unshift(delta);
      wanted -= textOf(delta).length;
    }
    return open;
  }

  #release(): string {
    return this.#held.splice(0).flat().join("");
  }
}

/** A whole stream, as `StreamWithoutKeys` passes it on. */
export function streamWithoutKeys(text: string, keys: readonly string[]): string {
  const stream = new StreamWithoutKeys(keys);
  return stream.push(text) + stream.end();
}

const textOf = ({ items, index }: Delta): string => items[index] ?? "";

/** Removes a range of the deltas' joined text, and puts the notice in the delta where it began. */
function replaceRange(deltas: readonly Delta[], from: number, to: number): void {
  let start = 0;
  for (const delta of deltas) {
    const text = textOf(delta);
    if (start < to && start + text.length > from)
      delta.items[delta.index] =
        (from >= start ? text.slice(0, from - start) + KEY_WITHHELD : "") + text.slice(to - start);
    start += text.length;
  }
}

/** The length of the longest end of the text that is a start of the key. */
function overlap(text: string, key: string): number {
  for (let at = Math.max(0, text.length - key.length + 1); at < text.length; at += 1)
    if (text[at] === key[0] && key.startsWith(text.slice(at))) return text.length - at;
  return 0;
}
