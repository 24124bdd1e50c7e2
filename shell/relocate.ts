import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { walk } from "./folder.js";

/** A workspace's path when its dependencies were installed, and its path now. */
export interface Move {
  readonly from: string;
  readonly to: string;
}

export const asPattern = (text: string): string => text.replaceAll(/[^\w/]/g, "\\$&");

/** Replaces the workspace's old path by its new one, throughout a text. */
export const moved = (text: string, move: Move | undefined): string =>
  move ? text.replaceAll(new RegExp(`(?<![\\w.-])${asPattern(move.from)}(?![\\w.-])`, "g"), () => move.to) : text;

/**
 * A Python virtual environment holds absolute paths: in its programs' first lines, and where the project is installed
 * as editable. This rewrites them, if `folder` is one. It follows no link.
 */
export function relocateEnvironment(folder: string, move: Move): void {
  if (!existsSync(join(folder, "pyvenv.cfg"))) return;
  const rewrite = (path: string) => {
    const file = join(folder, path);
    const stat = lstatSync(file);
    if (!stat.isFile() || stat.size > MAX_SCRIPT_BYTES) return;
    const content = readFileSync(file);
    if (!content.includes(move.from) || !isUtf8(content)) return;
    // uv installs files as hard links into its cache, so writing in place would change the cache too.
    rmSync(file);
    writeFileSync(file, moved(content.toString(), move), { mode: stat.mode });
  };
  walk(folder, rewrite, (path) => ENVIRONMENT_FOLDERS.test(path));
}

export const ENVIRONMENT_FOLDERS = /^(bin|lib(64)?(\/(python|pypy)[^/]*(\/site-packages)?)?)$/;
const MAX_SCRIPT_BYTES = 1024 * 1024;
