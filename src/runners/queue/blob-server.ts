import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readlinkSync, readSync } from "node:fs";
import { join } from "node:path";
import { walk } from "../../../shell/folder.js";
import { type Entry, fileEntry, isTreePath, sorted } from "../../../shell/tree.js";
import type { Blobs, DocRef } from "../../../spine/blobs.js";
import type { Task } from "../../tasks/task.js";
import type { Answered, Asked } from "./messages.js";
import type { PackedTask } from "./orders.js";

/** The most bytes of blobs in one message to a worker. */
const PIECE_BYTES = 4 * 1024 * 1024;

/** Serves an experiment's blobs by hash, and with them the files of dependency folders, which are on no spine. */
export class BlobServer {
  readonly #trees = new Map<string, DocRef>();
  /** By hash: a file's path, or a tree's own bytes. */
  readonly #others = new Map<string, string | Buffer>();
  readonly #chunk = Buffer.allocUnsafe(PIECE_BYTES);

  constructor(private readonly blobs: Blobs) {}

  pack({ ref, dependencies }: Task): PackedTask {
    return { task: ref, folders: Object.fromEntries(dependencies.map(({ source }) => [source, this.#treeOf(source)])) };
  }

  fetch({ blobs, offset }: Asked<"fetch">): Answered<"fetch"> {
    const pieces: string[] = [];
    let remaining = PIECE_BYTES;
    for (const blob of blobs) {
      const source = this.#others.get(blob) ?? this.blobs.pathOf(blob);
      const from = pieces.length === 0 ? offset : 0;
      const piece =
        typeof source === "string" ? this.#read(source, from, remaining) : source.subarray(from, from + remaining);
      pieces.push(piece.toString("base64"));
      remaining -= piece.length;
      if (remaining === 0) break;
    }
    return { pieces, isCut: remaining === 0 };
  }

  #treeOf(folder: string): DocRef {
    const known = this.#trees.get(folder);
    if (known) return known;
    const tree = new Map<string, Entry>();
    const visit = (path: string) => {
      const file = join(folder, path);
      const stat = lstatSync(file);
      if (!isTreePath(path)) return;
      if (stat.isSymbolicLink()) tree.set(path, { link: readlinkSync(file) });
      if (!stat.isFile()) return;
      const hasher = createHash("sha256");
      for (let from = 0; from < stat.size; from += PIECE_BYTES) hasher.update(this.#read(file, from, PIECE_BYTES));
      const blob = hasher.digest("hex");
      this.#others.set(blob, file);
      tree.set(path, fileEntry({ blob }, (stat.mode & 0o100) !== 0));
    };
    const folders: string[] = [];
    walk(folder, visit, (path) => isTreePath(path) && folders.push(path) > 0);
    const bytes = Buffer.from(JSON.stringify({ files: sorted(tree), folders: folders.sort() }));
    const ref = { doc: createHash("sha256").update(bytes).digest("hex") };
    this.#others.set(ref.doc, bytes);
    this.#trees.set(folder, ref);
    return ref;
  }

  /** The returned buffer is overwritten by the next read. */
  #read(file: string, from: number, most: number): Buffer {
    const descriptor = openSync(file, "r");
    try {
      return this.#chunk.subarray(0, readSync(descriptor, this.#chunk, 0, most, from));
    } finally {
      closeSync(descriptor);
    }
  }
}
