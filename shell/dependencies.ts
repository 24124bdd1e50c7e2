import { existsSync, lstatSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { obstacle } from "./folder.js";
import type { Lent } from "./mirror.js";
import { relocateEnvironment } from "./relocate.js";
import type { Dependency, Room } from "./room.js";

/** Test runners write caches into dependency folders. This file lets them do so without changing the real folders. */

/**
 * The flags for bubblewrap: an overlay on each dependency folder, or else a Mirror with its uncopied parts mounted
 * read-only.
 */
export function dependencyMounts(room: Room, hasOverlays: boolean): string[] {
  let left = MAX_MOUNTS;
  return room.dependencies.flatMap(({ source, path }, index) => {
    if (obstacle(room.workspace, path)) return [];
    const target = join(room.mountPoint, path);
    if (hasOverlays) return overlayMount(room, index, source, target);
    const { copy, lent } = mirroredOnce(room, { source, path }, `mirrors/${index}`);
    if (lent.length > left) return ["--ro-bind", source, target];
    left -= lent.length;
    const mounts = lent.filter((each) => isMountPoint(copy, each));
    return [
      ...["--bind", copy, target],
      ...mounts.flatMap((each) => ["--ro-bind-try", join(source, each.path), join(target, each.path)]),
    ];
  });
}

export function overlayMount(room: Room, key: number | string, source: string, target: string): string[] {
  return ["--overlay-src", source, "--overlay", room.layer(key, "upper"), room.layer(key, "work"), target];
}

/**
 * For a sandbox without mounts: puts a Mirror of each dependency folder in the workspace, with links to its uncopied
 * parts.
 */
export function linkDependencies(room: Room): void {
  const move = { from: room.mountPoint, to: room.workspace };
  for (const { source, path } of room.dependencies) {
    const target = join(room.workspace, path);
    if (obstacle(room.workspace, path) || existsSync(target)) continue;
    for (const lent of room.placeMirror({ source, path }, room.workspace, path, move))
      symlinkSync(join(source, lent.path), join(target, lent.path));
    relocateEnvironment(target, move);
  }
}

/** Bubblewrap takes 9,000 arguments at most, and a mount is three. */
const MAX_MOUNTS = 2500;

const placed = new WeakMap<Room, Map<string, Lent[]>>();

/**
 * Puts a Mirror at `place` under `dirs.dir`, once, with an empty file or folder as the mount point of each uncopied
 * part.
 */
function mirroredOnce(room: Room, dependency: Dependency, place: string): { copy: string; lent: Lent[] } {
  const made = placed.get(room) ?? new Map<string, Lent[]>();
  placed.set(room, made);
  const copy = join(room.dir, place);
  const known = made.get(place);
  if (known) return { copy, lent: known };
  const lent = room.placeMirror(dependency, room.dir, place);
  for (const { path, isFolder } of lent) {
    if (isFolder) mkdirSync(join(copy, path));
    else writeFileSync(join(copy, path), "");
  }
  made.set(place, lent);
  return { copy, lent };
}

/** Whether the mount point is still there: an earlier command may have replaced it with a link. */
function isMountPoint(copy: string, { path, isFolder }: Lent): boolean {
  if (obstacle(copy, dirname(path))) return false;
  const stat = lstatSync(join(copy, path), { throwIfNoEntry: false });
  return Boolean(isFolder ? stat?.isDirectory() : stat?.isFile());
}
