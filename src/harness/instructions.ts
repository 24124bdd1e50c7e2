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
export function instructionsIn(tree: Tree, store: Store): Tree {
  const files = new Map<string, Entry>();
  for (const [name, paths] of sourcesIn(tree)) {
    if (name.startsWith("skills")) {
      const entry = tree.get(paths.at(-1) ?? "");
      const text = /\.md$/i.test(name) ? textOf(entry, store) : undefined;
      if (entry) files.set(name, text === undefined ? entry : { file: store.put(plainText(text)) });
      continue;
    }
    const texts = paths.map((path) => plainText(textOf(tree.get(path), store) ?? "").replace(IMPORT_LINE, ""));
    const parts = new Set(texts.filter((text) => text.trim()));
    if (parts.size > 0) files.set(name, { file: store.put([...parts].join("\n")) });
  }
  return files;
}

/** For each file of that harness, the workspace's files that it is made from, with links followed. */
export function sourcesIn(tree: Tree): Map<string, string[]> {
  const sources = new Map<string, string[]>();
  const add = (name: string, path: string) => {
    if ("file" in (tree.get(path) ?? {})) sources.set(name, [...(sources.get(name) ?? []), path]);
  };
  const paths = sorted(tree).map(([path]) => path);
  for (const path of paths.filter(isInstructionFile)) {
    const real = resolveIn(tree, path) ?? "";
    const [, folder] =
      /^(.*\/|)(?:AGENTS\.md|CLAUDE\.md)$/.exec(path.replace(/\.claude\/(CLAUDE\.md|rules\/.*\.md)$/, "CLAUDE.md")) ??
      [];
    const [, skill] = /^\.(?:claude|agents|codex|opencode|pi)\/(skills(?:\/.+)?)$/.exec(path) ?? [];
    if (skill) {
      // A skill, or the whole folder of them, is often a link to the copy that another agent reads.
      for (const source of tree.has(real) ? [real] : paths.filter((each) => each.startsWith(`${real}/`)))
        add(skill + source.slice(real.length), source);
    } else if (folder !== undefined && !isInstructionFile(folder)) {
      add(folder ? posix.join("nested", folder, "AGENTS.md") : "AGENTS.md", real);
    }
  }
  return sources;
}
