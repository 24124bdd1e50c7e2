import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { SpineError } from "./error.js";

export const WITHHELD_FILE = "withheld.json";
const MAX_BYTES = 256 * 1024 * 1024;

/** What a redacted copy lacks. It is no part of the chain, so it excuses a missing blob and proves nothing. */
const Withheld = z.object({
  /** The original's head. It is the copy's too, unless a text on the chain was blanked. */
  from: z.string().regex(/^[0-9a-f]{64}$/),
  texts: z.int().min(0),
  blobs: z.array(z.string()),
});
export type Withheld = z.infer<typeof Withheld>;

/** Undefined for an original. */
export function withheldIn(dir: string): Withheld | undefined {
  const file = join(dir, WITHHELD_FILE);
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat) return undefined;
  if (!stat.isFile() || stat.size > MAX_BYTES)
    throw new SpineError("damaged", `${file} is not a plain file of at most ${MAX_BYTES} bytes`);
  try {
    return Withheld.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    throw new SpineError("damaged", `${file} is not the list that "spine export --redact" writes`);
  }
}
