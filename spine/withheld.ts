import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { SpineError } from "./error.js";

export const WITHHELD_FILE = "withheld.json";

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
  if (!existsSync(file)) return undefined;
  try {
    return Withheld.parse(JSON.parse(readFileSync(file, "utf8")));
  } catch {
    throw new SpineError("damaged", `${file} is not the list that "spine export --redact" writes`);
  }
}
