import { posix } from "node:path";
import { type Entry, resolveIn, type Store, sorted, type Tree, textOf } from "../../shell/tree.js";

/** Whatever in a workspace a coding agent would read as its instructions or its own configuration. */
export const isInstructionFile = (path: string): boolean =>
  /(^|\/)((AGENTS(\.override)?|CLAUDE(\.local)?)\.md$|\.(claude|agents|codex|opencode|pi)(\/|$)|(opencode\.jsonc?|\.mcp\.json)$)/.test(
    path,
  );

/** A line by which one instruction file takes in the other. Both are read anyway. */
export const IMPORT_LINE = /^@(\.\/)?(AGENTS|CLAUDE)\.md$\n?/m;

export const plainText = (text: string): string => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");

/** With a newline after its last line. */
export const ended = (text: string): string => text.replace(/[^\n]$/, "$&\n");

/**
 * A workspace's own instructions and skills as a harness's files, so that they reach any agent whichever one they were
 * written for. An agent's settings and hooks are not among them.
 */
export function instructionsIn(tree: Tree, store: Store, sources: ReadonlyMap<string, readonly string[]>): Tree {
  const files = new Map<string, Entry>();
  for (const [name, paths] of sources) {
    if (name.startsWith("skills")) {
      const entry = tree.get(paths.at(-1) ?? "");
      const text = /\.md$/i.test(name) ? textOf(entry, store) : undefined;
      if (entry) files.set(name, text === undefined ? entry : { file: store.put(plainText(text)) });
      continue;
    }
    const text = joined(paths.map((path) => textOf(tree.get(path), store) ?? ""));
    if (text) files.set(name, { file: store.put(text) });
  }
  return files;
}

/** Joins several instruction files into one. Identical files are included once. */
export function joined(texts: readonly string[]): string {
  const parts = texts.map((text) => plainText(text).replace(IMPORT_LINE, "")).filter((text) => text.trim());
  return [...new Set(parts)].join("\n");
}

/** The harness's AGENTS.md that an AGENTS.md, a CLAUDE.md or a rule at this path is merged into. */
export function harnessNameOf(path: string): string | undefined {
  const [, folder] =
    /^(.*\/|)(?:AGENTS\.md|CLAUDE\.md)$/.exec(path.replace(/\.claude\/(CLAUDE\.md|rules\/.*\.md)$/, "CLAUDE.md")) ?? [];
  if (folder === undefined || isInstructionFile(folder)) return undefined;
  return folder ? posix.join("nested", folder, "AGENTS.md") : "AGENTS.md";
}

/** What a path in any agent's folder of skills is called in a harness. */
export const skillNameOf = (path: string): string | undefined =>
  /^\.(?:claude|agents|codex|opencode|pi)\/(skills(?:\/.+)?)$/.exec(path)?.[1];

/** For each file of that harness, the workspace's files that it is made from, with links followed. */
export function sourcesIn(tree: Tree): Map<string, string[]> {
  const sources = new Map<string, string[]>();
  const add = (name: string, path: string) => {
    if ("file" in (tree.get(path) ?? {})) sources.set(name, [...(sources.get(name) ?? []), path]);
  };
  const paths = sorted(tree).map(([path]) => path);
  for (const path of paths.filter(isInstructionFile)) {
    const real = resolveIn(tree, path) ?? "";
    const name = harnessNameOf(path);
    const skill = skillNameOf(path);
    if (skill) {
      // A skill, or the whole folder of them, is often a link to the copy that another agent reads.
      for (const source of tree.has(real) ? [real] : paths.filter((each) => each.startsWith(`${real}/`)))
        add(skill + source.slice(real.length), source);
    } else if (name) add(name, real);
  }
  return sources;
}
