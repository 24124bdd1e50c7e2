import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** A task's own root file system is a folder, as from `docker export` or debootstrap, that is shown as `/`. */

/** The PATH inside it. */
export const ROOT_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/**
 * Where this machine's Node is mounted in such a root. It runs the gateway's port forwarder, and a CLI if the root has
 * no Node.
 */
export const HOST_NODE = "/run/lent/node";

/**
 * Whether a folder is a root file system. A `bin` that is a link is not followed, as it could lead to this machine's
 * own.
 */
export const isRoot = (folder: string): boolean =>
  ["usr/bin/sh", "bin/sh", "bin/busybox"].some(
    (path) =>
      existsSync(join(folder, path, "..")) &&
      lstatSync(join(folder, path, "..")).isDirectory() &&
      lstatSync(join(folder, path), { throwIfNoEntry: false }),
  );

/**
 * Mounts each top-level folder separately, so that new mount points can be made in `/`. No write reaches `root` itself.
 */
export function rootMounts(root: string, hasOverlays: boolean): string[] {
  return readdirSync(root, { withFileTypes: true }).flatMap((entry) => {
    const source = join(root, entry.name);
    const target = `/${entry.name}`;
    if (OURS.includes(entry.name)) return [];
    if (entry.isSymbolicLink()) return ["--symlink", readlinkSync(source), target];
    if (entry.isDirectory() && hasOverlays) return ["--overlay-src", source, "--tmp-overlay", target];
    return entry.isDirectory() || entry.isFile() ? ["--ro-bind", source, target] : [];
  });
}

/** Whether a folder of this machine can be mounted at its usual path without covering part of `root`. */
export const fitsIn = (root: string, path: string, hasOverlays: boolean): boolean =>
  !existsSync(join(root, path)) && (hasOverlays || !existsSync(join(root, path.split("/")[1] ?? "")));

const OURS = ["proc", "dev", "sys", "tmp", "run"];
