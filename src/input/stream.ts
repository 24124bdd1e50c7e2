import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";

/** In characters. LiveCodeBench has records of about 100 MB. */
const MAX_RECORD_LENGTH = 256 * 1024 * 1024;

export const MAX_RECORDS = 1_000_000;

/** Guards against a gzip bomb. Benchmarks compress about 10 to 1, and one repeated sentence about 300 to 1. */
const MAX_GZIP_RATIO = 500;
const SMALL_BYTES = 1024 * 1024;

/** A fault in a file's content. The caller catches it and adds the file's name and the position. */
export class Malformed extends Error {}

/** A text file piece by piece, unzipped if its name ends in .gz. A byte-order mark and CRLF make no difference. */
export async function* textIn(file: string): AsyncGenerator<string> {
  const stored = createReadStream(file);
  const gunzip = /\.gz$/i.test(file) ? pipeline(stored, createGunzip(), () => {}) : undefined;
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let held = "";
  let size = 0;
  try {
    for await (const chunk of gunzip ?? stored) {
      size += chunk.length;
      if (gunzip && size > SMALL_BYTES + MAX_GZIP_RATIO * gunzip.bytesWritten)
        throw new Malformed(
          `the gzip unpacks to more than ${MAX_GZIP_RATIO} times its size, which is the limit. If that is right, unpack it first`,
        );
      const text = held + decoder.decode(chunk, { stream: true });
      held = text.endsWith("\r") ? "\r" : "";
      if (text.includes("\0")) throw new Malformed(NOT_TEXT);
      yield text.slice(0, text.length - held.length).replaceAll(/\r\n?/g, "\n");
    }
    yield decoder.decode() + (held && "\n");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw new Malformed(NOT_TEXT);
    throw code.startsWith("Z_") ? new Malformed(`the gzip is cut off or damaged (${message}). Fetch it again`) : error;
  }
}

const NOT_TEXT =
  "it is not UTF-8 text. Save it as UTF-8; the name of a gzip must end in .gz, and of Parquet in .parquet";

export function requireShort(length: number): void {
  if (length > MAX_RECORD_LENGTH)
    throw new Malformed(`a record is longer than the limit of ${MAX_RECORD_LENGTH} characters`);
}

export async function* linesIn(file: string): AsyncGenerator<string> {
  let rest = "";
  for await (const text of textIn(file)) {
    const [first = "", ...others] = text.split("\n");
    rest += first;
    requireShort(rest.length);
    for (const next of others) {
      yield rest;
      rest = next;
    }
  }
  if (rest) yield rest;
}
