import { existsSync, lstatSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { nonFolderIn } from "./folder.js";
import type { Uncopied } from "./mirror.js";
import { relocateEnvironment } from "./relocate.js";
import type { Dependency, SandboxDirs } from "./sandbox-dirs.js";

/** Test runners write caches into dependency folders. This file lets them do so without changing the real folders. */

/**
 * The flags for bubblewrap: an overlay on each dependency folder, or else a Mirror with its uncopied parts mounted
 * read-only.
 */
export function dependencyMounts(dirs: SandboxDirs, hasOverlays: boolean): string[] {
  let left = MAX_MOUNTS;
  return dirs.dependencies.flatMap(({ source, path }, index) => {
    if (nonFolderIn(dirs.workspace, path)) return [];
    const target = join(dirs.mountPoint, path);
    if (hasOverlays) return overlayMount(dirs, index, source, target);
    const { copy, uncopied } = mirroredOnce(dirs, { source, path }, `mirrors/${index}`);
    if (uncopied.length > left) return ["--ro-bind", source, target];
    left -= uncopied.length;
    const mounts = uncopied.filter((each) => isMountPoint(copy, each));
    return [
      ...["--bind", copy, target],
      ...mounts.flatMap((each) => ["--ro-bind-try", join(source, each.path), join(target, each.path)]),
    ];
  });
}

export function overlayMount(dirs: SandboxDirs, key: number | string, source: string, target: string): string[] {
  return ["--overlay-src", source, "--overlay", dirs.layer(key, "upper"), dirs.layer(key, "work"), target];
}

/**
 * For a sandbox without mounts: puts a Mirror of each dependency folder in the workspace, with links to its uncopied
 * parts.
 */
export function linkDependencies(dirs: SandboxDirs): void {
  const move = { from: dirs.mountPoint, to: dirs.workspace };
  for (const { source, path } of dirs.dependencies) {
    const target = join(dirs.workspace, path);
    if (nonFolderIn(dirs.workspace, path) || existsSync(target)) continue;
    for (const uncopied of dirs.placeMirror({ source, path }, dirs.workspace, path, move))
      symlinkSync(join(source, uncopied.path), join(target, uncopied.path));
    relocateEnvironment(target, move);
  }
}

/** Bubblewrap takes 9,000 arguments at most, and a mount is three. */
const MAX_MOUNTS = 2500;

const placed = new WeakMap<SandboxDirs, Map<string, Uncopied[]>>();

/**
 * Puts a Mirror at `place` under `dirs.dir`, once, with an empty file or folder as the mount point of each uncopied
 * part.
 */
function mirroredOnce(
  dirs: SandboxDirs,
  dependency: Dependency,
  place: string,
): { copy: string; uncopied: Uncopied[] } {
  const made = placed.get(dirs) ?? new Map<string, Uncopied[]>();
  placed.set(dirs, made);
  const copy = join(dirs.dir, place);
  const known = made.get(place);
  if (known) return { copy, uncopied: known };
  const uncopied = dirs.placeMirror(dependency, dirs.dir, place);
  for (const { path, isFolder } of uncopied) {
    if (isFolder) mkdirSync(join(copy, path));
    else writeFileSync(join(copy, path), "");
  }
  made.set(place, uncopied);
  return { copy, uncopied };
}

/** Whether the mount point is still there: an earlier command may have replaced it with a link. */
function isMountPoint(copy: string, { path, isFolder }: Uncopied): boolean {
  if (nonFolderIn(copy, dirname(path))) return false;
  const stat = lstatSync(join(copy, path), { throwIfNoEntry: false });
  return Boolean(isFolder ? stat?.isDirectory() : stat?.isFile());
}
