import { renameSync, writeFileSync } from "node:fs";

/** Writes a text and a last newline, so that a kill leaves the old file or the new one. */
export function writeWhole(file: string, text: string): void {
  writeFileSync(`${file}.incoming`, `${text}\n`);
  renameSync(`${file}.incoming`, file);
}

export const writeJson = (file: string, value: unknown): void => writeWhole(file, JSON.stringify(value, null, 2));
