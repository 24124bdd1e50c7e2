import { isUtf8 } from "node:buffer";
import { readFileSync, type Stats, statSync } from "node:fs";
import { InputError } from "./error.js";

export const MAX_TEXT_BYTES = 4 * 1024 * 1024;

export function requireFile(file: string): Stats {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (stat?.isFile()) return stat;
  throw new InputError(`${file}: expected a file, but ${stat ? "it is not one" : "there is none"}.`);
}

/** A whole file. A named pipe or a device is refused, as reading it might never end. */
export function readBytes(file: string, limit = MAX_TEXT_BYTES): Buffer {
  const { size } = requireFile(file);
  if (size > limit) throw new InputError(`${file}: it has ${size} bytes, and the limit is ${limit}.`);
  return readFileSync(file);
}

/** A text file as people save it: a byte-order mark and CRLF make no difference. */
export function readText(file: string, limit = MAX_TEXT_BYTES): string {
  const bytes = readBytes(file, limit);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new InputError(`${file}: it is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, "\n");
}
