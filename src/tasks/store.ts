import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { MAX_PATH_BYTES } from "../../shell/folder.js";
import { Entry, isTreePath, type Store, sorted, type Tree } from "../../shell/tree.js";
import { Blobs, DocRef } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { InputError } from "../input/error.js";
import { MAX_TREE_FILES } from "../input/files.js";
import { grouped } from "../stats/grouped.js";

export const STORE_FOLDER = ".store";

/**
 * The workspaces of a suite's tasks, each file and each folder listing stored once under its hash. A task costs only
 * what differs from the others. `store` is where the content comes from when writing, and goes to when reading.
 */
export class SuiteStore {
  readonly #dir: string;
  readonly #copied = new Set<string>();
  /** Kept, so that a listing which many tasks share is written and synced once. */
  #writer: Blobs | undefined;

  constructor(
    suite: string,
    private readonly store: Store,
  ) {
    this.#dir = join(suite, STORE_FOLDER);
  }

  async write(tree: Tree): Promise<string> {
    this.#writer ??= this.#open();
    const blobs = this.#writer;
    const writeFolder = (entries: [string, Entry][]): DocRef => {
      const listing = new Map<string, Entry | DocRef>();
      for (const [name, inside] of grouped(entries, ([path]) => path.split("/", 1).join())) {
        const [[first, entry]] = inside;
        const below = inside.map(([path, each]): [string, Entry] => [path.slice(name.length + 1), each]);
        listing.set(name, first === name ? entry : writeFolder(below));
      }
      return blobs.putDoc(sorted(listing));
    };
    for (const entry of tree.values()) {
      if ("file" in entry && !existsSync(blobs.pathOf(entry.file.blob))) blobs.put(this.store.get(entry.file));
    }
    const { doc } = writeFolder([...tree]);
    await blobs.sync();
    return doc;
  }

  read(hash: string): Tree {
    const blobs = new Blobs(this.#dir, "read");
    const tree = new Map<string, Entry>();
    // Folders are counted too: a few listings that name each other can stand for any number of them.
    let folders = 0;
    const readFolder = (ref: DocRef, prefix: string) => {
      if (++folders > MAX_TREE_FILES || prefix.length > MAX_PATH_BYTES)
        throw new InputError(
          `${this.#dir}: a workspace holds more than ${MAX_TREE_FILES} folders, or a path of more than ${MAX_PATH_BYTES} characters.`,
        );
      for (const [name, entry] of blobs.getDoc(ref, Listing)) {
        if ("doc" in entry) readFolder(entry, `${prefix + name}/`);
        else tree.set(prefix + name, entry);
        if (tree.size > MAX_TREE_FILES)
          throw new InputError(`${this.#dir}: a workspace holds more than ${MAX_TREE_FILES} files.`);
        if ("file" in entry && !this.#copied.has(entry.file.blob))
          this.#copied.add(this.store.put(blobs.get(entry.file)).blob);
      }
    };
    try {
      readFolder({ doc: hash }, "");
    } catch (error) {
      if (!(error instanceof SpineError || error instanceof z.ZodError || error instanceof SyntaxError)) throw error;
      throw new InputError(`${this.#dir}: ${error.message}. The task needs its suite's .store folder, byte for byte.`);
    }
    return tree;
  }

  #open(): Blobs {
    // One file for each blob, so that a suite under version control changes only by what was added.
    const blobs = new Blobs(this.#dir, "write-files");
    // A store is checked by its hashes, so git must never convert its line endings.
    writeFileSync(join(this.#dir, ".gitattributes"), "* -text -diff\n");
    return blobs;
  }
}

const Name = z.string().refine((name) => isTreePath(name) && !name.includes("/"));
/** With a name twice, a path could be both a link and the folder of another. */
const Listing = z
  .array(z.tuple([Name, z.union([Entry, DocRef])]))
  .refine((entries) => new Map(entries).size === entries.length, "a name is listed twice");
