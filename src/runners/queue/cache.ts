import { createHash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  createReadStream,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import pLimit from "p-limit";
import { removeFolder } from "../../../shell/folder.js";
import { Stop } from "../../../shell/stop.js";
import { foldersOf } from "../../../shell/tree.js";
import { Blobs, type DocRef } from "../../../spine/blobs.js";
import { REFERENCE } from "../../../spine/references.js";
import { InputError } from "../../input/error.js";
import { loadTask, type Task } from "../../tasks/task.js";
import type { JobConnection } from "./job-connection.js";
import { PackedFolder, type PackedTask } from "./orders.js";

/** The overlap between two pieces of a blob when searching for API keys, as a key may span both. */
const OVERLAP_BYTES = 4096;

/**
 * A worker's copy of the blobs and dependency folders that it has fetched. Entries are added atomically, so several
 * workers may share the folder.
 */
export class Cache {
  readonly dir: string;
  readonly blobs: Blobs;
  /** The references that this process has verified, together with everything that they refer to. */
  readonly #verified = new Set<string>();
  readonly #oneAtATime = pLimit(1);

  constructor(
    dir: string,
    /** Tells this worker's unfinished files from another's. */
    private readonly owner: string,
  ) {
    try {
      // Private, as it holds hidden tests and reference solutions.
      for (const folder of ["blobs", "folders"]) mkdirSync(join(dir, folder), { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new InputError(`--cache: ${dir} cannot be made a folder (${(error as NodeJS.ErrnoException).code}).`);
    }
    this.dir = realpathSync(dir);
    this.blobs = new Blobs(this.dir, "read");
  }

  /**
   * Fetches and verifies every blob that the value refers to, directly or through documents. Throws if one holds an API
   * key.
   */
  async gather(value: unknown, connection: JobConnection, keys: readonly string[]): Promise<void> {
    const json = JSON.stringify(value);
    refuseKeys(keys, json);
    if (this.#unknownIn([json]).size > 0) await this.#oneAtATime(() => this.#gather([json], connection, keys));
  }

  unpack({ task: ref, folders }: PackedTask): Task {
    const task = loadTask(ref, this.blobs);
    const dependencies = task.dependencies.map(({ path, source }) => {
      const tree = folders[source];
      if (!tree) throw new Error(`${path} of ${task.id} was not sent`);
      return { path, source: this.#folderOf(tree) };
    });
    return { ...task, dependencies };
  }

  #unknownIn(texts: readonly string[]): Map<string, { blob: string; isDoc: boolean }> {
    const unknown = new Map<string, { blob: string; isDoc: boolean }>();
    for (const text of texts)
      for (const [, kind, blob = ""] of text.matchAll(REFERENCE))
        if (!this.#verified.has(kind + blob)) unknown.set(kind + blob, { blob, isDoc: kind === "doc" });
    return unknown;
  }

  async #gather(texts: readonly string[], connection: JobConnection, keys: readonly string[]): Promise<void> {
    const unknown = this.#unknownIn(texts);
    if (unknown.size === 0) return;
    const missing: string[] = [];
    for (const blob of new Set([...unknown.values()].map((each) => each.blob)))
      if (!(await holds(this.blobs.pathOf(blob), blob))) missing.push(blob);
    await this.#fetch(missing, connection, keys);
    await this.#gather(
      [...unknown.values()].filter(({ isDoc }) => isDoc).map((doc) => this.blobs.text(doc)),
      connection,
      keys,
    );
    for (const reference of unknown.keys()) this.#verified.add(reference);
  }

  async #fetch(blobs: readonly string[], connection: JobConnection, keys: readonly string[]): Promise<void> {
    const incoming = join(this.dir, `incoming-${this.owner}`);
    let done = 0;
    let offset = 0;
    let hasher = createHash("sha256");
    let overlap: Buffer = Buffer.alloc(0);
    try {
      while (done < blobs.length) {
        const { pieces, isCut } = await connection.ask("fetch", { blobs: blobs.slice(done, done + 1000), offset });
        for (const [index, piece] of pieces.entries()) {
          const bytes = Buffer.from(piece, "base64");
          refuseKeys(keys, offset > 0 ? Buffer.concat([overlap, bytes]) : bytes);
          overlap = bytes.subarray(-OVERLAP_BYTES);
          appendFileSync(incoming, bytes);
          hasher.update(bytes);
          offset += bytes.length;
          if (isCut && index === pieces.length - 1) break;
          const blob = blobs[done++] ?? "";
          if (hasher.digest("hex") !== blob) throw new Error(`what the coordinator sent as ${blob} has another hash`);
          renameSync(incoming, this.blobs.pathOf(blob));
          offset = 0;
          hasher = createHash("sha256");
        }
      }
    } finally {
      rmSync(incoming, { force: true });
    }
  }

  #folderOf(ref: DocRef): string {
    const folder = join(this.dir, "folders", ref.doc);
    if (existsSync(folder)) return folder;
    const { files, folders } = this.blobs.getDoc(ref, PackedFolder);
    const made = mkdtempSync(`${folder}-`);
    const tree = new Map(files);
    try {
      // Make the folders before any link, so that no link is followed.
      for (const path of folders) mkdirSync(join(made, path), { recursive: true });
      for (const [path, entry] of tree) {
        if (foldersOf(path).some((above) => tree.has(above))) throw new Error(`${path} lies beneath a file or a link`);
        const file = join(made, path);
        if ("link" in entry) symlinkSync(entry.link, file);
        else {
          copyFileSync(this.blobs.pathOf(entry.file.blob), file);
          chmodSync(file, entry.executable ? 0o755 : 0o644);
        }
      }
      renameSync(made, folder);
    } catch (error) {
      // Another worker with the same cache may have been quicker.
      if (!existsSync(folder)) throw error;
    } finally {
      removeFolder(made);
    }
    return folder;
  }
}

function refuseKeys(keys: readonly string[], content: string | Buffer): void {
  if (keys.some((key) => content.includes(key)))
    throw new Stop(
      "fleet-fault",
      "a worker's API key is written out in a task or a harness, so it is in this experiment's folder and has passed through the queue. Replace the key, and start anew without it",
    );
}

async function holds(file: string, blob: string): Promise<boolean> {
  if (!existsSync(file)) return false;
  const hasher = createHash("sha256");
  await pipeline(createReadStream(file), hasher);
  return hasher.digest("hex") === blob;
}
