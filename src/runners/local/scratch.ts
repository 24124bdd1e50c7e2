import { mkdtempSync, readdirSync, realpathSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../../shell/folder.js";
import { lock } from "../../../spine/lock.js";

const PREFIX = "ralph-scratch-";

/** Makes a temporary folder, which the caller must remove. First it removes those that killed processes left behind. */
export function newScratch(): string {
  const temporary = realpathSync(tmpdir());
  for (const name of readdirSync(temporary).filter((each) => each.startsWith(PREFIX))) {
    try {
      lock(join(temporary, name));
      removeFolder(join(temporary, name));
    } catch {} // Its process is still running, or it is another user's.
  }
  // Lock it before it gets the prefix, or another process could remove it as abandoned.
  const made = mkdtempSync(join(temporary, "ralph-"));
  lock(made);
  const scratch = join(temporary, PREFIX + made.slice(-6));
  renameSync(made, scratch);
  return scratch;
}
