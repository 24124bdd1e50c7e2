import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFolder } from "../input/files.js";

/** Whether nothing is at this path, or only an empty folder. */
export const isNewFolder = (path: string): boolean =>
  !existsSync(path) || (isFolder(path) && readdirSync(path).length === 0);

export function writeFiles(folder: string, files: Readonly<Record<string, string>>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}
