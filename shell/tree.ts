import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import * as z from "zod";

/** A path that stays inside its tree and out of any .git. */
export const isTreePath = (path: string): boolean =>
  !path.includes("\0") && path.split("/").every((name) => !["", ".", "..", ".git"].includes(name.toLowerCase()));

const Path = z.string().refine(isTreePath, "a path must stay inside its tree and out of .git");

export const Entry = z.union([
  z.object({ file: z.object({ blob: z.string().regex(/^[0-9a-f]{64}$/) }), executable: z.literal(true).optional() }),
  z.object({ link: z.string() }),
]);
export type Entry = z.infer<typeof Entry>;

/** Files and links by path, with their content in a Store. No path is the folder of another. */
export type Tree = ReadonlyMap<string, Entry>;
/** What turns one tree into another; null is a deletion. */
export type Changes = ReadonlyMap<string, Entry | null>;

export const StoredTree = z.array(z.tuple([Path, Entry]));
export const StoredChanges = z.array(z.tuple([Path, Entry.nullable()]));

export interface Store {
  put(content: string | Buffer): { blob: string };
  get(ref: { blob: string }): Buffer;
}

/** For content that is read and must not be kept. */
export function memoryStore(): Store {
  const contents = new Map<string, Buffer>();
  return {
    put(content) {
      const blob = hash("sha256", content);
      contents.set(blob, Buffer.from(content));
      return { blob };
    },
    get: ({ blob }) => contents.get(blob) ?? Buffer.alloc(0),
  };
}

/** Copies the tree's content from one store to another, and returns the tree. */
export function copied(tree: Tree, from: Store, to: Store): Tree {
  for (const entry of tree.values()) if ("file" in entry) to.put(from.get(entry.file));
  return tree;
}

export const EMPTY: Tree = new Map();

/** The form in which trees and changes are stored and hashed. */
export const sorted = <T>(map: ReadonlyMap<string, T>): [string, T][] => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

export const fileEntry = (file: { blob: string }, executable: boolean): Entry =>
  executable ? { file, executable } : { file };

export const isExecutable = (entry: Entry | undefined): boolean =>
  entry !== undefined && "file" in entry && entry.executable === true;

export function sameEntry(a: Entry | null | undefined, b: Entry | null | undefined): boolean {
  if (!a || !b) return !a && !b;
  if ("link" in a || "link" in b) return "link" in a && "link" in b && a.link === b.link;
  return a.file.blob === b.file.blob && a.executable === b.executable;
}

/**
 * Applies changes to a tree, in order. A new path replaces any file or link in its way, and so is never written through
 * a link.
 */
export function overlay(tree: Tree, ...layers: Changes[]): Tree {
  const result = new Map(tree);
  for (const layer of layers) {
    if (layer.size === 0) continue;
    for (const path of result.keys()) if (foldersOf(path).some((folder) => layer.get(folder))) result.delete(path);
    for (const [path, entry] of layer) {
      if (!entry) result.delete(path);
      else {
        for (const folder of foldersOf(path)) result.delete(folder);
        result.set(path, entry);
      }
    }
  }
  return result;
}

export function difference(from: Tree, to: Tree): Changes {
  const changes = new Map<string, Entry | null>();
  for (const path of from.keys()) if (!to.has(path)) changes.set(path, null);
  for (const [path, entry] of to) if (!sameEntry(from.get(path), entry)) changes.set(path, entry);
  return changes;
}

/** "a/b/c" gives "a" and "a/b". */
export function foldersOf(path: string): string[] {
  const folders = [];
  for (let end = path.indexOf("/"); end !== -1; end = path.indexOf("/", end + 1)) folders.push(path.slice(0, end));
  return folders;
}

/** "a/b/c" gives "a/b/c", "b/c" and "c". */
export const suffixesOf = (path: string): string[] =>
  path.split("/").map((_, index, names) => names.slice(index).join("/"));

export function foldersIn(tree: Tree): Set<string> {
  const folders = new Set<string>();
  for (const path of tree.keys())
    if (!folders.has(path.slice(0, Math.max(0, path.lastIndexOf("/")))))
      for (const folder of foldersOf(path)) folders.add(folder);
  return folders;
}

/** Where a path leads once its links are followed. Undefined if it leaves the tree or goes round in a circle. */
export function resolveIn(tree: Tree, path: string): string | undefined {
  const resolved: string[] = [];
  const pending = path.split("/").reverse();
  for (let name = pending.pop(), hops = 0; name !== undefined; name = pending.pop()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (resolved.pop() === undefined) return undefined;
      continue;
    }
    const entry = tree.get([...resolved, name].join("/"));
    if (!entry || "file" in entry) resolved.push(name);
    else if (entry.link.startsWith("/") || ++hops > 40) return undefined;
    else pending.push(...entry.link.split("/").reverse());
  }
  return resolved.join("/");
}

/** A file's text, or undefined for a link, a missing file or binary content. */
export function textOf(entry: Entry | null | undefined, store: Store): string | undefined {
  if (!entry || "link" in entry) return undefined;
  const content = store.get(entry.file);
  return content.includes(0) || !isUtf8(content) ? undefined : content.toString();
}
