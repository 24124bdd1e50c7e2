import { parse } from "smol-toml";
import * as z from "zod";
import { type Store, sorted, type Tree, textOf } from "../../shell/tree.js";
import { grouped } from "../stats/grouped.js";
import { naturally } from "../stats/natural-order.js";

const LOCK_FILE = /^(uv|poetry|pdm)\.lock$/;
export const REQUIREMENTS_FILE = /^(requirements[\w./-]*|[\w/-]*requirements)\.txt$/;

const Lock = z.object({
  package: z
    .array(
      z.object({
        name: z.string(),
        version: z.string().optional(),
        source: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .catch([]),
});

/** An empty table for a text that is no TOML. The tool that the file is for will say what is wrong with it. */
export function tomlIn(text = ""): unknown {
  try {
    return parse(text);
  } catch {
    return {};
  }
}

/**
 * A constraints file for pip, with the versions of Python packages that a tree's lock file or its requirements pin. A
 * package that is pinned differently for different Pythons may have any version between those. Empty if there is none.
 */
export function pinsOf(tree: Tree, store: Store): string {
  const textsOf = (name: RegExp) =>
    sorted(tree).flatMap(([path, entry]) => (name.test(path) ? (textOf(entry, store) ?? []) : []));
  const locked = textsOf(LOCK_FILE)
    .flatMap((text) => Lock.parse(tomlIn(text)).package)
    .flatMap(({ name, version, source }) => (version && (!source || "registry" in source) ? { name, version } : []));
  const required = textsOf(REQUIREMENTS_FILE).flatMap((text) =>
    [...text.matchAll(/^([\w.-]+)(?:\[.*\])?==([\w.!+]+)(?![\w.*])/gm)].map(([, name = "", version = ""]) => ({
      name,
      version,
    })),
  );
  return [...grouped(locked.length > 0 ? locked : required, ({ name }) => name.toLowerCase().replaceAll(/[_.]/g, "-"))]
    .map(([name, own]) => {
      const [oldest, ...newer] = [...new Set(own.map(({ version }) => version))].sort(naturally);
      return newer.length > 0 ? `${name}>=${oldest},<=${newer.at(-1)}\n` : `${name}==${oldest}\n`;
    })
    .join("");
}
