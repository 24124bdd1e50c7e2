import { existsSync, mkdirSync, mkdtempSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { nonFolderIn } from "../folder.js";
import type { SandboxDirs } from "../sandbox-dirs.js";
import type { CacheRequest, SharedCache } from "./shared-cache.js";

/**
 * rustc's incremental cache, handed from one sandbox to later ones. rustc checks it against the content of the source, so
 * it cannot be out of date. The user's own is never lent: it holds whatever was compiled in, keys and withheld files too.
 */

const INCREMENTAL = "debug/incremental";

/** Moves the caches that a command has left to `scratch`. Only a command that ran no agent's code may be trusted so. */
export function takeIncremental({ checkout, workspace }: SandboxDirs, scratch: string): Map<string, string> {
  const taken = new Map<string, string>();
  for (const manifest of checkout.named("Cargo.toml")) {
    const target = posix.join(posix.dirname(manifest), "target");
    const path = join(target, INCREMENTAL);
    if (!existsSync(join(workspace, path)) || nonFolderIn(workspace, path) || !checkout.ignores(`${target}/`)) continue;
    const folder = mkdtempSync(join(scratch, "incremental-"));
    renameSync(join(workspace, path), folder);
    taken.set(target, folder);
  }
  return taken;
}

/** It needs an overlay, as a cache is often too large to copy. */
export function lendIncremental({ dirs, home, protection }: CacheRequest): NonNullable<SharedCache["inHome"]> {
  if (protection !== "overlay") return [];
  return [...(dirs.incrementalCaches ?? [])].flatMap(([target, source], index) => {
    const place = join(target, INCREMENTAL);
    const link = join(dirs.workspace, place);
    if (nonFolderIn(dirs.workspace, place) || existsSync(link) || !dirs.checkout.ignores(`${target}/`)) return [];
    const path = `.cache/rustc/${index}`;
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(home, path), link);
    return [{ source, path, takesWrites: true }];
  });
}
