import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Checkout } from "../../shell/checkout.js";
import { removeFolder } from "../../shell/folder.js";
import type { Changes, Store, Tree } from "../../shell/tree.js";
import { git, NO_CONFIG } from "./git.js";

/** The changes as a patch for `git apply`, with modes, links and binary files. */
export async function patchOf(original: Tree, changes: Changes, store: Store): Promise<Buffer> {
  const dir = mkdtempSync(join(tmpdir(), "ralph-patch-"));
  try {
    for (const [side, source] of Object.entries({ a: original, b: changes })) {
      const entries = [...changes.keys()].flatMap((path) => {
        const entry = source.get(path);
        return entry ? [[path, entry] as const] : [];
      });
      mkdirSync(join(dir, side));
      new Checkout(join(dir, side), store).setTree(new Map(entries));
    }
    const args = ["diff", "--no-index", "--binary", "--no-prefix", "--no-renames", "--no-ext-diff", "a", "b"];
    const patch = await git(dir, args, { okCodes: [0, 1], env: NO_CONFIG });
    // Git names a new or deleted file's one side twice, which other readers of patches do not expect.
    const headed = patch
      .toString("latin1")
      .replaceAll(/^diff --git ("?)[ab]\/(.+) \1[ab]\/\2$/gm, "diff --git $1a/$2 $1b/$2");
    return Buffer.from(headed, "latin1");
  } finally {
    removeFolder(dir);
  }
}
