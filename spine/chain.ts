import { hash } from "node:crypto";
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { SpineError } from "./error.js";

export const SPINE_FILE = "spine.jsonl";
const MAX_LINE_BYTES = 16 * 1024 * 1024;
const MAX_LINE_DEPTH = 1000;

export interface SpineEvent {
  readonly hash: string;
  readonly seq: number;
  readonly at: string;
  readonly type: string;
  readonly data: Readonly<Record<string, unknown>>;
}

/** How far a chain has been read and verified. */
export interface Position {
  readonly head: string;
  readonly events: number;
  readonly bytes: number;
}

export interface Damage {
  readonly line: number;
  readonly reason: string;
}

interface ChainEnd extends Position {
  readonly damage?: Damage;
  /** A last line with no newline: what a writer killed in the middle of a write leaves. */
  readonly torn?: Buffer;
}

export const START: Position = { head: "0".repeat(64), events: 0, bytes: 0 };

/** The line, without its newline, that follows `previous` in a chain. */
export function link(previous: string, event: Omit<SpineEvent, "hash">): string {
  const rest = JSON.stringify({ seq: event.seq, at: event.at, type: event.type, data: event.data }).slice(1);
  return `{"hash":"${hash("sha256", previous + rest)}",${rest}`;
}

/** Parses a line from `link` as a reader would. Returns the event, or the reason why a reader would call it damaged. */
export const readBack = (line: string, seq: number): SpineEvent | string =>
  Buffer.byteLength(line) > MAX_LINE_BYTES ? TOO_LONG : eventIn(line, line.slice(HASH_AT, HASH_AT + 64), seq);

/** Checks each line on its raw bytes and hands it to `visit`, up to the first damage. Memory use is one chunk. */
export function readChain(file: string, visit: (event: SpineEvent, line: string) => void, from = START): ChainEnd {
  // Opening a named pipe would wait for ever.
  if (!statSync(file).isFile()) return { ...from, damage: { line: from.events + 1, reason: "it is not a plain file" } };
  const descriptor = openSync(file, "r");
  let { head, events, bytes } = from;
  const damaged = (reason: string): ChainEnd => ({ head, events, bytes, damage: { line: events + 1, reason } });
  try {
    let rest = Buffer.alloc(0);
    for (let chunk = Buffer.allocUnsafe(CHUNK_BYTES); ; ) {
      if (rest.length > chunk.length / 2) chunk = Buffer.allocUnsafe(2 * chunk.length);
      rest.copy(chunk);
      const size = readSync(descriptor, chunk, rest.length, chunk.length - rest.length, bytes + rest.length);
      if (size === 0) {
        rest = chunk.subarray(0, rest.length);
        break;
      }
      const read = chunk.subarray(0, rest.length + size);
      let start = 0;
      for (let end = read.indexOf(NEWLINE); end !== -1; end = read.indexOf(NEWLINE, start)) {
        if (end - start > MAX_LINE_BYTES) return damaged(TOO_LONG);
        const line = read.toString("utf8", start, end);
        const event = eventIn(line, hashOf(read, start, end, head), events + 1);
        if (typeof event === "string") return damaged(event);
        visit(event, line);
        head = event.hash;
        events += 1;
        bytes += end + 1 - start;
        start = end + 1;
      }
      rest = read.subarray(start);
      if (rest.length > MAX_LINE_BYTES) return damaged(TOO_LONG);
    }
    if (rest.length === 0) return { head, events, bytes };
    // An interrupted write never adds a byte. So a valid line followed by one more byte is damage, and not a torn line.
    const whole = Buffer.from(rest.subarray(0, -1));
    if (typeof eventIn(whole.toString(), hashOf(whole, 0, whole.length, head), events + 1) !== "string")
      return damaged("its newline was altered");
    return { head, events, bytes, torn: rest };
  } finally {
    closeSync(descriptor);
  }
}

/** Like `readChain`, but throws at damage. A torn last line does not count as damage. */
export function readIntact(file: string, visit: (event: SpineEvent) => void, from = START): ChainEnd {
  const end = readChain(file, (event) => visit(event), from);
  if (end.damage) throw new SpineError("damaged", `${file}, line ${end.damage.line}: ${end.damage.reason}`);
  return end;
}

const CHUNK_BYTES = 1024 * 1024;
const PREFIX_BYTES = 75;
const HASH_AT = '{"hash":"'.length;
const NEWLINE = 10;

const TOO_LONG = `the line is longer than ${MAX_LINE_BYTES} bytes`;

/** The hash that a line should have. To save a copy, it writes the previous hash over the end of the line's prefix. */
function hashOf(bytes: Buffer, start: number, end: number, previous: string): string {
  if (end - start < PREFIX_BYTES) return "";
  const from = start + PREFIX_BYTES - previous.length;
  bytes.write(previous, from, "latin1");
  return hash("sha256", new Uint8Array(bytes.buffer, bytes.byteOffset + from, end - from));
}

/** Parses a line into its event, or returns the reason why it is damaged. */
function eventIn(line: string, expected: string, seq: number): SpineEvent | string {
  if (!expected || line.slice(0, PREFIX_BYTES) !== `{"hash":"${expected}",`) {
    return line.endsWith("\r")
      ? "it ends in a carriage return: something converted the line endings, and a spine must keep its bytes"
      : "its hash does not match its bytes and the line before";
  }
  let event: Partial<SpineEvent>;
  try {
    event = JSON.parse(line);
  } catch {
    return "it is not JSON";
  }
  if (event.seq !== seq) return `its seq is not ${seq}`;
  const { hash: own, at, type, data } = event;
  if (own !== expected || typeof at !== "string" || typeof type !== "string" || typeof data !== "object" || !data) {
    return "it is not an event: expected hash, seq, at, type and data";
  }
  if (line.length > 2 * MAX_LINE_DEPTH && isDeeper(event, MAX_LINE_DEPTH))
    return `it is nested more than ${MAX_LINE_DEPTH} deep`;
  return { hash: expected, seq, at, type, data };
}

const isDeeper = (value: unknown, levels: number): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0 || Object.values(value).some((each) => isDeeper(each, levels - 1)));
