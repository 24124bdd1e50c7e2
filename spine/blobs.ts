import { hash } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import * as z from "zod";
import { SpineError } from "./error.js";
import { type Extent, Packs, readExtent } from "./packs.js";
import { withheldIn } from "./withheld.js";

export const isHash = (text: string): boolean => HASH.test(text);

const HASH = /^[0-9a-f]{64}$/;
const Hex = z.string().regex(HASH);

/**
 * Refers to opaque bytes. Data whose shape comes from outside is stored this way, so that it cannot pose as a
 * reference.
 */
export const BlobRef = z.object({ blob: Hex });
export type BlobRef = z.infer<typeof BlobRef>;

/** A JSON document whose own references are followed when a spine is verified. */
export const DocRef = z.object({ doc: Hex });
export type DocRef = z.infer<typeof DocRef>;

const MAX_BLOB_BYTES = 2 ** 31 - 1;
const MAX_PENDING_BYTES = 1024 * 1024;
const RECENT_COUNT = 16_384;
const RECENT_BYTES = 2048;

/**
 * Stores large values under their SHA-256. A blob is an entry of a pack, or a file of its own that is named by its
 * hash, and both kinds are read. "write" adds to a pack, "write-files" adds files, and with "read", `put` returns the
 * reference and writes nothing. Another reader is sure to see a new blob only after `sync`.
 */
export class Blobs {
  readonly #folder: string;
  readonly #packs: Packs;
  readonly #stored = new Set<string>();
  /** Blobs on their way into the pack. */
  readonly #pending = new Map<string, Buffer>();
  #pendingBytes = 0;
  /** Small values that were just put. Most are read again at once. */
  readonly #recent = new Map<string, Buffer>();
  readonly #unsynced = new Set<string>();
  /** Files whose names in the folder have been synced. */
  readonly #listed = new Set<string>();
  /** False where `put` need not look for a file of the blob's own. */
  readonly #hasFiles: boolean = true;
  #withheld: ReadonlySet<string> | undefined;

  constructor(
    dir: string,
    private readonly access: "read" | "write" | "write-files",
  ) {
    this.#folder = join(dir, "blobs");
    this.#packs = new Packs(this.#folder);
    if (access === "read") return;
    mkdirSync(this.#folder, { recursive: true });
    this.#packs.scan();
    if (access === "write") this.#hasFiles = this.hashesOfFiles().length > 0;
  }

  put(content: string | Buffer): BlobRef {
    const blob = hash("sha256", content);
    if (this.access === "read" || this.#stored.has(blob)) return { blob };
    const known = this.#packs.find(blob) ?? (this.#hasFiles ? this.#ownFileOf(blob) : undefined);
    // A power cut can leave a blob damaged, and a killed writer may not have synced it.
    if (known && intact(known, blob)) this.#unsynced.add(known.file);
    else if (this.access === "write") this.#queue(blob, Buffer.from(content));
    else this.#writeFile(blob, content);
    this.#stored.add(blob);
    return { blob };
  }

  putDoc(value: unknown): DocRef {
    return { doc: this.put(JSON.stringify(value)).blob };
  }

  get({ blob }: BlobRef): Buffer {
    const held = this.#recent.get(blob) ?? this.#pending.get(blob);
    if (held) return Buffer.from(held);
    const content = intact(this.#packs.find(blob), blob) ?? intact(this.#ownFileOf(blob), blob);
    if (content) return content;
    this.#packs.scan();
    const newer = intact(this.#packs.find(blob), blob);
    if (newer) return newer;
    const entry = this.#packs.find(blob);
    if (entry)
      throw new SpineError("damaged", `blobs/${blob} was altered, in ${basename(entry.file)} from byte ${entry.start}`);
    if (statSync(this.pathOf(blob), { throwIfNoEntry: false }))
      throw new SpineError("damaged", `blobs/${blob} was altered`);
    throw this.#absence(blob);
  }

  /** Where a blob is on disk, for reading it in pieces. Its hash is not checked. */
  extentOf({ blob }: BlobRef): Extent {
    this.#flush();
    const extent = this.#packs.find(blob) ?? this.#ownFileOf(blob);
    if (!extent) throw this.#absence(blob);
    return extent;
  }

  /** The hash of every blob on disk. */
  hashes(): string[] {
    this.#packs.scan();
    return [...this.#packs.hashes(), ...this.hashesOfFiles()];
  }

  /** The hashes of the blobs that are files of their own. Git does not keep the folder if it is empty. */
  hashesOfFiles(): string[] {
    return existsSync(this.#folder) ? readdirSync(this.#folder).filter(isHash) : [];
  }

  /** The path that a blob has if it is a file of its own. */
  pathOf(blob: string): string {
    return `${this.#folder}/${blob}`;
  }

  isWithheld(blob: string): boolean {
    this.#withheld ??= new Set(withheldIn(dirname(this.#folder))?.blobs);
    return this.#withheld.has(blob);
  }

  text(ref: BlobRef): string {
    return this.get(ref).toString();
  }

  getDoc<T>({ doc }: DocRef, schema: z.ZodType<T>): T {
    return schema.parse(JSON.parse(this.text({ blob: doc })));
  }

  /** Makes every blob put so far durable. The writer calls it before the events that name them. */
  async sync(): Promise<void> {
    this.#flush();
    const files = [...this.#unsynced];
    this.#unsynced.clear();
    const isNew = files.some((file) => !this.#listed.has(file));
    for (const file of files) this.#listed.add(file);
    if (isNew) await pLimit(16).map([...files, this.#folder], syncPath);
    else for (const file of files) await syncPath(file);
  }

  #queue(blob: string, content: Buffer): void {
    this.#pending.set(blob, content);
    this.#pendingBytes += content.length;
    if (content.length <= RECENT_BYTES) {
      if (this.#recent.size === RECENT_COUNT) this.#recent.clear();
      this.#recent.set(blob, content);
    }
    if (this.#pendingBytes > MAX_PENDING_BYTES) this.#flush();
  }

  #flush(): void {
    if (this.#pending.size === 0) return;
    this.#unsynced.add(this.#packs.append(this.#pending));
    this.#pending.clear();
    this.#pendingBytes = 0;
  }

  #writeFile(blob: string, content: string | Buffer): void {
    writeFileSync(this.pathOf("incoming"), content);
    renameSync(this.pathOf("incoming"), this.pathOf(blob));
    this.#unsynced.add(this.pathOf(blob));
  }

  #ownFileOf(blob: string): Extent | undefined {
    const file = this.pathOf(blob);
    const stat = statSync(file, { throwIfNoEntry: false });
    return stat?.isFile() ? { file, start: 0, size: stat.size } : undefined;
  }

  #absence(blob: string): SpineError {
    if (this.isWithheld(blob)) return new SpineError("withheld", "withheld from this redacted copy");
    const broken = this.#packs
      .broken()
      .map(({ file, from }) => `${basename(file)} cannot be read from byte ${from} on`);
    return new SpineError(
      "damaged",
      `blobs/${blob} is missing${broken.length > 0 ? `, and ${broken.slice(-3).join(", and ")}` : ""}`,
    );
  }
}

/** The content at an extent, if it has this hash. */
function intact(extent: Extent | undefined, blob: string): Buffer | undefined {
  const content = extent && extent.size <= MAX_BLOB_BYTES ? readExtent(extent) : undefined;
  return content && hash("sha256", content) === blob ? content : undefined;
}

export async function syncPath(path: string): Promise<void> {
  // Only the sync itself is slow enough to be worth a trip to the thread pool.
  const descriptor = openSync(path, "r");
  await syncDescriptor(descriptor).finally(() => closeSync(descriptor));
}

const syncDescriptor = promisify(fsync);
