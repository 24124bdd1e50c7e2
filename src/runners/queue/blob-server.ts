import { createHash, hash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Entry, fileEntry, isTreePath, sorted } from "../../../shell/tree.js";
import type { Blobs, DocRef } from "../../../spine/blobs.js";
import { type Extent, readExtent } from "../../../spine/packs.js";
import type { Task } from "../../tasks/task.js";
import type { Answered, Asked } from "./messages.js";
import type { PackedTask } from "./orders.js";

/** The most bytes of blobs in one message to a worker. */
const PIECE_BYTES = 4 * 1024 * 1024;

/** Serves an experiment's blobs by hash, and with them the files of dependency folders, which are on no spine. */
export class BlobServer {
  readonly #trees = new Map<string, Promise<DocRef>>();
  /** By hash: a dependency's file, or a tree's own bytes. */
  readonly #others = new Map<string, Extent | Buffer>();

  constructor(private readonly blobs: Blobs) {}

  async pack({ ref, dependencies }: Task): Promise<PackedTask> {
    const folders: PackedTask["folders"] = {};
    for (const { source } of dependencies) {
      const tree = this.#trees.get(source) ?? this.#hashFolder(source);
      this.#trees.set(source, tree);
      folders[source] = await tree;
    }
    return { task: ref, folders };
  }

  fetch({ blobs, offset }: Asked<"fetch">): Answered<"fetch"> {
    const pieces: string[] = [];
    let remaining = PIECE_BYTES;
    for (const blob of blobs) {
      const source = this.#others.get(blob) ?? this.blobs.extentOf({ blob });
      const from = pieces.length === 0 ? offset : 0;
      const piece = Buffer.isBuffer(source)
        ? source.subarray(from, from + remaining)
        : readPiece(source, from, remaining);
      pieces.push(piece.toString("base64"));
      remaining -= piece.length;
      if (remaining === 0) break;
    }
    return { pieces, isCut: remaining === 0 };
  }

  /** It pauses often: a coordinator that stops answering for long is taken for lost by its workers. */
  async #hashFolder(folder: string): Promise<DocRef> {
    const tree = new Map<string, Entry>();
    const folders: string[] = [];
    const pending = [""];
    for (let parent = pending.pop(); parent !== undefined; parent = pending.pop()) {
      for (const entry of await readdir(join(folder, parent), { withFileTypes: true })) {
        const path = join(parent, entry.name);
        if (!isTreePath(path)) continue;
        if (entry.isSymbolicLink()) tree.set(path, { link: readlinkSync(join(folder, path)) });
        else if (entry.isFile()) tree.set(path, await this.#hashFile(join(folder, path)));
        else if (entry.isDirectory()) {
          folders.push(path);
          pending.push(path);
        }
      }
    }
    const bytes = Buffer.from(JSON.stringify({ files: sorted(tree), folders: folders.sort() }));
    const ref = { doc: hash("sha256", bytes) };
    this.#others.set(ref.doc, bytes);
    return ref;
  }

  async #hashFile(file: string): Promise<Entry> {
    const { size, mode } = lstatSync(file);
    const extent = { file, start: 0, size };
    const hasher = createHash("sha256");
    for (let from = 0; from < size; from += PIECE_BYTES) {
      hasher.update(readPiece(extent, from, PIECE_BYTES));
      await setImmediate();
    }
    const blob = hasher.digest("hex");
    this.#others.set(blob, extent);
    return fileEntry({ blob }, (mode & 0o100) !== 0);
  }
}

const readPiece = ({ file, start, size }: Extent, from: number, most: number): Buffer =>
  readExtent({ file, start: start + from, size: Math.max(0, Math.min(most, size - from)) });
