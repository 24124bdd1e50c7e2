import { inert } from "../report/inert.js";

/** All that the commands print passes here, so that no text can steer the terminal. */

export function print(lines: readonly string[]): void {
  clearStatus();
  process.stdout.write(`${inert(lines.join("\n"))}\n`);
}

/** A pipe or a file gets the very bytes. */
export function printBytes(bytes: Buffer): void {
  if (process.stdout.isTTY) print([bytes.toString()]);
  else process.stdout.write(bytes);
}

export function printJson(value: unknown): void {
  printJsonLine(`${JSON.stringify(value)}\n`);
}

/** JSON escapes the low control characters, and leaves the high ones. */
export function printJsonLine(line: string): void {
  clearStatus();
  process.stdout.write(
    line.replaceAll(/[\u007f-\u009f]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
  );
}

export function printToStderr(lines: readonly string[]): void {
  clearStatus();
  process.stderr.write(`${inert(lines.join("\n"))}\n`);
}

export const CAN_SHOW_STATUS = process.stderr.isTTY && process.env.TERM !== "dumb";

/** A line that the next output replaces. */
export function showStatus(line: string): void {
  clearStatus();
  process.stderr.write(inert(line).slice(0, (process.stderr.columns || 80) - 1));
  hasStatus = true;
}

let hasStatus = false;

function clearStatus(): void {
  if (hasStatus) process.stderr.write("\r\u001b[K");
  hasStatus = false;
}
