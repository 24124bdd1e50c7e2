import { existsSync, lstatSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** A task's own system: a folder, such as `docker export` or debootstrap gives, that bubblewrap shows as `/`. */

export const ROOT_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/** Where this machine's Node appears in it, to carry a port to the gateway, and for a CLI where the system has none. */
export const LENT_NODE = "/run/lent/node";

/** Its `bin` may be an absolute link, which would lead to this machine's. */
export const isRoot = (folder: string): boolean =>
  ["usr/bin/sh", "bin/sh", "bin/busybox"].some(
    (path) =>
      existsSync(join(folder, path, "..")) &&
      lstatSync(join(folder, path, "..")).isDirectory() &&
      lstatSync(join(folder, path), { throwIfNoEntry: false }),
  );

/** Each of its top folders is mounted apart, so that `/` itself takes new mount points. No write reaches the folder. */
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

/** Whether a folder of this machine can be shown at its own path, without covering a part of the system. */
export const fitsIn = (root: string, path: string, hasOverlays: boolean): boolean =>
  !existsSync(join(root, path)) && (hasOverlays || !existsSync(join(root, path.split("/")[1] ?? "")));

const OURS = ["proc", "dev", "sys", "tmp", "run"];
