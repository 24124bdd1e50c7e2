import { lstatSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import * as z from "zod";
import { ignoredBy } from "../../shell/ignored.js";
import { ROOT_PATH } from "../../shell/root.js";
import { searchPath } from "../../shell/toolchains.js";
import { foldersIn, resolveIn, type Store, textOf } from "../../shell/tree.js";
import { isSurelyPath, type Reference } from "../harness/references.js";
import { jsonIn } from "../input/json.js";
import type { TaskContent } from "./task.js";

const Package = z.object({ scripts: z.record(z.string(), z.unknown()) });

/**
 * Returns a test of whether an agent on this task may find what a reference names. Instructions seldom say which folder
 * they mean, so a path, a script or a target counts wherever in the workspace it is.
 */
export function presenceIn(task: TaskContent, store: Store): (reference: Reference) => boolean {
  const { workspace, settings, dependencies } = task;
  const folders = foldersIn(workspace);
  const paths = [...workspace.keys(), ...folders].map((path) => `/${path}`);
  const isIgnored = ignoredBy(workspace, store, settings.ignore);
  const mounted = [
    ...dependencies.map(({ path }) => path),
    ...Object.keys(settings.data ?? {}),
    "node_modules",
    ".venv",
  ];
  const textsOf = (name: RegExp) =>
    [...workspace].flatMap(([path, entry]) => (name.test(posix.basename(path)) ? (textOf(entry, store) ?? []) : []));

  function hasPath(name: string): boolean {
    const path = posix.normalize(name).replace(/^(\.\.\/)+|\/$/g, "");
    if (/^\.*$/.test(path) || !(isSurelyPath(name) || folders.has(path.split("/", 1)[0] ?? ""))) return true;
    if (isIgnored(path) || isIgnored(`${path}/`) || mounted.some((each) => `${path}/`.startsWith(`${each}/`)))
      return true;
    const real = resolveIn(workspace, path) ?? path;
    // An import leaves a file's ending out, or writes .js for .ts.
    const stem = `/${real.replace(/\.[cm]?js$/, "")}`;
    return paths.some((each) => each.endsWith(`/${real}`) || each.replace(/\.\w+$/, "").endsWith(stem));
  }

  const programFolders = [
    ...(settings.root ? ROOT_PATH.map((folder) => join(settings.root ?? "", folder)) : searchPath()),
    ...(settings.python ? [dirname(settings.python)] : []),
    ...(settings.env?.PATH?.split(":").map((folder) => join(settings.root ?? "", folder)) ?? []),
    // These are on the PATH of a package's scripts, or of an activated environment.
    ...dependencies.flatMap(({ source }) => [join(source, ".bin"), join(source, "bin")]),
  ];

  return (reference) => {
    switch (reference.kind) {
      case "path":
        return hasPath(reference.name);
      case "program":
        return programFolders.some((folder) => isThere(join(folder, reference.name)));
      case "script":
        return textsOf(/^package\.json$/).some((text) =>
          Object.hasOwn(jsonIn(text, Package)?.scripts ?? {}, reference.word),
        );
      case "target":
        return textsOf(/^(GNUm|M|m)akefile|\.mk$/).some((text) => hasTarget(text, reference.word));
    }
  };
}

/** A link is not followed, as one in a root file system may be absolute. */
function isThere(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

/** A rule whose target is a variable is taken to make any word that the Makefile has elsewhere. */
function hasTarget(makefile: string, word: string): boolean {
  const text = makefile.replaceAll(/\\\r?\n/g, " ");
  const targets = [...text.matchAll(/^([^\s#:=][^\n#:=]*)::?(?![:=])/gm)].flatMap(([, names = ""]) =>
    names.split(/\s+/),
  );
  return targets.some((target) => {
    if (target.includes("$")) return text.split(/[\s=]+/).includes(word);
    const [start = "", end] = target.split("%");
    return end === undefined ? target === word : word.startsWith(start) && word.endsWith(end);
  });
}
