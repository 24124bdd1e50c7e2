import { hash } from "node:crypto";
import { closeSync, fsync, mkdirSync, openSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import * as z from "zod";
import { SpineError } from "./error.js";
import { withheldIn } from "./withheld.js";

const Hex = z.string().regex(/^[0-9a-f]{64}$/);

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
const RECENT_COUNT = 16_384;
const RECENT_BYTES = 2048;

/** Stores large values under their SHA-256. When opened read-only, `put` returns the reference and writes nothing. */
export class Blobs {
  readonly #folder: string;
  readonly #writable: boolean;
  readonly #stored = new Set<string>();
  /** Small values that were just put. Most are read again at once. */
  readonly #recent = new Map<string, Buffer>();
  #unsynced: string[] = [];
  #withheld: ReadonlySet<string> | undefined;

  constructor(dir: string, access: "read" | "write") {
    this.#folder = join(dir, "blobs");
    this.#writable = access === "write";
    if (this.#writable) mkdirSync(this.#folder, { recursive: true });
  }

  put(content: string | Buffer): BlobRef {
    const blob = hash("sha256", content);
    if (this.#writable && !this.#stored.has(blob)) {
      this.#write(blob, content);
      this.#stored.add(blob);
      this.#unsynced.push(this.pathOf(blob));
      this.#remember(blob, content);
    }
    return { blob };
  }

  putDoc(value: unknown): DocRef {
    return { doc: this.put(JSON.stringify(value)).blob };
  }

  get({ blob }: BlobRef): Buffer {
    const recent = this.#recent.get(blob);
    if (recent) return Buffer.from(recent);
    const content = this.#read(blob);
    if (content) return content;
    if (content === false) throw new SpineError("damaged", `blobs/${blob} was altered`);
    throw this.isWithheld(blob)
      ? new SpineError("withheld", "withheld from this redacted copy")
      : new SpineError("damaged", `blobs/${blob} is missing`);
  }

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
    const files = this.#unsynced;
    if (files.length === 0) return;
    this.#unsynced = [];
    await pLimit(16).map([...files, this.#folder], syncPath);
  }

  #write(blob: string, content: string | Buffer): void {
    // A power cut can leave a blob truncated, so an existing one is checked against its hash.
    if (this.#read(blob)) return;
    writeFileSync(this.pathOf("incoming"), content);
    renameSync(this.pathOf("incoming"), this.pathOf(blob));
  }

  /** Undefined if the blob is missing, and false if its content does not match its hash. */
  #read(blob: string): Buffer | false | undefined {
    const stat = statSync(this.pathOf(blob), { throwIfNoEntry: false });
    if (!stat) return undefined;
    const content = stat.isFile() && stat.size <= MAX_BLOB_BYTES && readFileSync(this.pathOf(blob));
    return content && hash("sha256", content) === blob && content;
  }

  #remember(blob: string, content: string | Buffer): void {
    if (content.length > RECENT_BYTES) return;
    if (this.#recent.size === RECENT_COUNT) this.#recent.clear();
    this.#recent.set(blob, Buffer.from(content));
  }
}

export async function syncPath(path: string): Promise<void> {
  // Only the sync itself is slow enough to be worth a trip to the thread pool.
  const descriptor = openSync(path, "r");
  await syncDescriptor(descriptor).finally(() => closeSync(descriptor));
}

const syncDescriptor = promisify(fsync);
