import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../shell/toolchains.js";
import { folder } from "./world.js";

/** A root file system of these files, and of these programs with their libraries. */
export function rootWith(programs, files = {}) {
  const root = folder(files);
  for (const name of programs) {
    const program = findProgram(name);
    const libraries = execFileSync("ldd", [program], { encoding: "utf8" }).match(/\/\S+/g);
    for (const [from, to] of [[program, `bin/${name}`], ...libraries.map((path) => [path, path])]) {
      mkdirSync(dirname(join(root, to)), { recursive: true });
      cpSync(realpathSync(from), join(root, to));
    }
  }
  return root;
}
