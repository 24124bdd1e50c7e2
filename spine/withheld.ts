import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { SpineError } from "./error.js";

export const WITHHELD_FILE = "withheld.json";
const MAX_BYTES = 256 * 1024 * 1024;

/**
 * Lists what a redacted copy lacks. It is not covered by the hash chain, so it explains a missing blob but proves
 * nothing.
 */
const Withheld = z.object({
  /** The head of the original spine. The copy has the same head, unless a text in an event was blanked. */
  from: z.string().regex(/^[0-9a-f]{64}$/),
  texts: z.int().min(0),
  blobs: z.array(z.string()),
});
export type Withheld = z.infer<typeof Withheld>;

/** Undefined unless the folder is a redacted copy. */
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
