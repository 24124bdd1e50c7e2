import { hash } from "node:crypto";
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { tmpdir, uptime } from "node:os";
import { join } from "node:path";
import { Checkout, type CheckoutState } from "./checkout.js";
import { removeFolder } from "./folder.js";
import type { Store } from "./tree.js";

/** A smaller workspace is written in no time. */
const MIN_FILES = 1000;
/** An agent's and a judge's, for three repositories. */
const MAX_KEPT = 6;

export const keptWorkspacesFolder = (): string => join(tmpdir(), `ralph-workspaces-${process.getuid?.()}`);

/**
 * Keeps the workspace of a large repository from one experiment to the next, in the temporary folder, so that only what
 * has changed is written again. If anything fails here, the workspace is simply written anew.
 */
export class KeptWorkspaces {
  constructor(
    private readonly role: "agent" | "judge",
    private readonly repository: string,
    private readonly scratch: string,
  ) {}

  /** Moves the repository's kept workspace into the scratch folder. Call `clean` on it before it is used. */
  take(store: Store): Checkout | undefined {
    try {
      const kept = this.#place();
      if (!kept || !existsSync(kept)) return undefined;
      // The move is atomic, so of two experiments that start together only one gets it.
      const taken = mkdtempSync(join(this.scratch, "kept-"));
      renameSync(kept, taken);
      // The files were never synced, so a restart may have lost their content.
      if (lstatSync(join(taken, STATE)).mtimeMs < Date.now() - 1000 * uptime()) return undefined;
      const state: CheckoutState = JSON.parse(readFileSync(join(taken, STATE), "utf8"));
      const dir = mkdtempSync(join(this.scratch, "work-"));
      renameSync(join(taken, FILES), dir);
      return new Checkout(dir, store, state);
    } catch {
      return undefined;
    }
  }

  keep(checkout: Checkout): void {
    try {
      const kept = checkout.size >= MIN_FILES && this.#place();
      if (!kept || !checkout.clean()) return;
      const made = mkdtempSync(join(this.scratch, "kept-"));
      writeFileSync(join(made, STATE), JSON.stringify(checkout.state()));
      renameSync(checkout.dir, join(made, FILES));
      renameSync(made, kept);
      removeOldest(join(kept, ".."));
    } catch {}
  }

  /** Undefined where another user could have made or changed the folder. */
  #place(): string | undefined {
    const folder = keptWorkspacesFolder();
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const stat = lstatSync(folder);
    if (!stat.isDirectory() || stat.uid !== process.getuid?.() || (stat.mode & 0o077) !== 0) return undefined;
    return join(folder, `${hash("sha256", this.repository).slice(0, 16)}-${this.role}`);
  }
}

/** Its form is part of the name, as another release may find it. */
const STATE = "state-1.json";
const FILES = "files";

function removeOldest(folder: string): void {
  const kept = readdirSync(folder).map((name) => ({ name, time: lstatSync(join(folder, name)).mtimeMs }));
  for (const { name } of kept.sort((a, b) => b.time - a.time).slice(MAX_KEPT)) removeFolder(join(folder, name));
}
