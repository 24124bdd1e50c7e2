import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { folder, ROOT } from "./world.js";

/** Builds a copy of the source after `change` has edited it. Give the result to `ralph` or `spine` as their `root`. */
export function changedBuild(change) {
  const root = folder();
  for (const name of ["src", "shell", "spine", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(root, name), { recursive: true });
  for (const name of ["node_modules", "poc", "tasks", "mutations", ".ci"])
    symlinkSync(join(ROOT, name), join(root, name));
  change(root);
  execFileSync(process.execPath, [join(ROOT, ".ci/build.js")], { cwd: root });
  return root;
}

export const sourcesIn = (root, dir) =>
  readdirSync(join(root, dir), { recursive: true }).flatMap((name) => (name.endsWith(".ts") ? join(dir, name) : []));
