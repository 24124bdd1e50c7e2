import { readdirSync } from "node:fs";
import { join } from "node:path";

/** Every file of the manual, by its path from the repository's root. */
export const MANUAL_FILES = readdirSync("docs", { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => join(entry.parentPath, entry.name))
  .sort();

export const PAGES = MANUAL_FILES.filter((path) => path.endsWith(".md"));
