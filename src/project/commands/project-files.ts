import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { walk } from "../../../shell/folder.js";
import { ignoredBy } from "../../../shell/ignored.js";
import { fileEntry, foldersOf, memoryStore } from "../../../shell/tree.js";
import type { Config } from "../../experiment/project-file.js";
import { isFolder } from "../../input/files.js";
import { readBytes } from "../../input/text.js";
import { isDependencyFolder } from "../../tasks/working-tree.js";

export type Commands = Pick<Config, "judge" | "setup">;

/** A project's folder, by paths relative to it. */
export class ProjectFiles {
  #paths: string[] | undefined;

  constructor(private readonly folder: string) {}

  has(path: string): boolean {
    return existsSync(join(this.folder, path));
  }

  /** Empty where there is no such file. */
  text(path: string): string {
    const file = join(this.folder, path);
    return this.has(path) && !isFolder(file) ? String(readBytes(file)) : "";
  }

  /** Every file but those in dependency folders and dot-folders. */
  get paths(): readonly string[] {
    if (this.#paths) return this.#paths;
    const paths: string[] = [];
    const enter = (path: string) =>
      !posix.basename(path).startsWith(".") &&
      !isDependencyFolder(join(this.folder, path)) &&
      !this.ignores(`${path}/`);
    walk(this.folder, (path) => paths.push(path), enter);
    this.#paths = paths.sort();
    return paths;
  }

  /** Whether the .gitignore files above a path ignore it. A folder's path ends in a slash. */
  ignores(path: string): boolean {
    const store = memoryStore();
    const rules = [".", ...foldersOf(path.replace(/\/$/, ""))]
      .map((folder) => posix.join(folder, ".gitignore"))
      .filter((file) => this.has(file))
      .map((file) => [file, fileEntry(store.put(this.text(file)), false)] as const);
    return ignoredBy(new Map(rules), store)(path);
  }
}
