import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Checkout } from "../../shell/checkout.js";
import { removeFolder } from "../../shell/folder.js";
import { runTrusted } from "../../shell/process.js";
import { type Changes, difference, type Store, type Tree } from "../../shell/tree.js";
import { InputError } from "../input/error.js";
import { NO_CONFIG } from "./git.js";

/**
 * The programs that SWE-bench tries, in its order. With --unified, patch runs no ed script. Neither writes outside its
 * folder.
 */
const APPLIERS = [
  ["git", "apply", "--whitespace=nowarn", "-"],
  ["patch", "--unified", "--batch", "--forward", "--fuzz=5", "--strip=1", "--no-backup-if-mismatch"],
] as const;

/** What a patch does to a tree, or undefined if it does not apply. Its content is read from `from` and put in `to`. */
export async function changesBy(patch: string, tree: Tree, from: Store, to: Store): Promise<Changes | undefined> {
  const named: Tree = new Map(
    [...pathsIn(patch)].flatMap((path) => {
      const entry = tree.get(path);
      return entry ? [[path, entry]] : [];
    }),
  );
  const dir = mkdtempSync(join(tmpdir(), "ralph-patch-"));
  const env = { ...NO_CONFIG, GIT_CEILING_DIRECTORIES: dir, GIT_DIR: undefined };
  try {
    for (const argv of APPLIERS) {
      mkdirSync(join(dir, argv[0]));
      const checkout = new Checkout(join(dir, argv[0]), {
        get: (ref) => from.get(ref),
        put: (content) => to.put(content),
      });
      checkout.setTree(named);
      const { exitCode } = await runTrusted(argv, checkout.dir, env, patch.endsWith("\n") ? patch : `${patch}\n`);
      if (exitCode === undefined)
        throw new InputError(`${argv[0]} is not installed, and applying this patch needs it.`);
      if (exitCode === 0) return difference(named, checkout.scan(() => false).tree);
    }
    return undefined;
  } finally {
    removeFolder(dir);
  }
}

/** Only the files that a patch's headers name are written out, as a repository has thousands. */
function pathsIn(patch: string): Set<string> {
  const headers = patch.matchAll(/^(?:--- |\+\+\+ |diff --git |(?:rename|copy) (?:from|to) )([^\t\r\n]+)/gm);
  // A binary file or a mode change is named only in the "diff --git" line. That has the name twice, so its first half
  // is a name even if it has spaces.
  const names = [...headers]
    .flatMap(([, rest = ""]) => [rest.trimEnd(), rest.slice(0, rest.length >> 1), ...rest.split(" ")])
    .map(unquoted);
  return new Set(names.flatMap((name) => [name, name.slice(name.indexOf("/") + 1)]));
}

const ESCAPES: Readonly<Record<string, string>> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Git quotes an unusual name as C would. Bytes that are not ASCII are in octal, unless core.quotePath is off. */
function unquoted(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString("latin1")
    .replaceAll(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, "latin1").toString();
}
