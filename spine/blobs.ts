import { hash } from "node:crypto";
import { closeSync, existsSync, fsync, mkdirSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { z } from "zod";
import { SpineError } from "./error.js";
import { withheldIn } from "./withheld.js";

const Hex = z.string().regex(/^[0-9a-f]{64}$/);

/** Opaque bytes. Anything whose shape an outsider chooses is stored this way. */
export const BlobRef = z.object({ blob: Hex });
export type BlobRef = z.infer<typeof BlobRef>;

/** A JSON document whose own references are followed when a spine is verified. */
export const DocRef = z.object({ doc: Hex });
export type DocRef = z.infer<typeof DocRef>;

/** Large values, named by SHA-256. Opened read-only, it names values and stores nothing. */
export class Blobs {
  readonly #folder: string;
  readonly #writable: boolean;
  readonly #stored = new Set<string>();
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
      const file = this.pathOf(blob);
      // A power cut can leave a named blob short, so one that is already there is compared, not trusted.
      if (!existsSync(file) || hash("sha256", readFileSync(file)) !== blob) {
        writeFileSync(join(this.#folder, "incoming"), content);
        renameSync(join(this.#folder, "incoming"), file);
      }
      this.#stored.add(blob);
      this.#unsynced.push(file);
    }
    return { blob };
  }

  putDoc(value: unknown): DocRef {
    return { doc: this.put(JSON.stringify(value)).blob };
  }

  get({ blob }: BlobRef): Buffer {
    const file = this.pathOf(blob);
    if (!existsSync(file))
      throw this.isWithheld(blob)
        ? new SpineError("withheld", "withheld from this redacted copy")
        : new SpineError("damaged", `blobs/${blob} is missing`);
    const content = readFileSync(file);
    if (hash("sha256", content) !== blob) throw new SpineError("damaged", `blobs/${blob} was altered`);
    return content;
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
}

export async function syncPath(path: string): Promise<void> {
  // Only the sync itself is slow enough to be worth a trip to the thread pool.
  const descriptor = openSync(path, "r");
  await promisify(fsync)(descriptor).finally(() => closeSync(descriptor));
}
