import { mkdtempSync, readdirSync, realpathSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../../shell/folder.js";
import { lock } from "../../../spine/lock.js";

const PREFIX = "ralph-scratch-";

/** A temporary folder for this process to remove. Those that killed processes left behind are removed first. */
export function newScratch(): string {
  const temporary = realpathSync(tmpdir());
  for (const name of readdirSync(temporary).filter((each) => each.startsWith(PREFIX))) {
    try {
      lock(join(temporary, name));
      removeFolder(join(temporary, name));
    } catch {} // Its owner lives, or it is another user's.
  }
  // It is locked before it has a name that others look at.
  const made = mkdtempSync(join(temporary, "ralph-"));
  lock(made);
  const scratch = join(temporary, PREFIX + made.slice(-6));
  renameSync(made, scratch);
  return scratch;
}
