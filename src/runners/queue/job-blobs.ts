import { type BlobRef, Blobs } from "../../../spine/blobs.js";
import type { Line } from "./line.js";

/** Past this size, new blobs go in a letter of their own, as one letter must fit in a string. */
const LETTER_CHARACTERS = 8 * 1024 * 1024;

/** One job's blobs: those of the cache, and its own, which wait here to go to the coordinator with its next event. */
export class JobBlobs extends Blobs {
  readonly #own = new Set<string>();
  readonly #unsent: string[] = [];

  constructor(
    scratch: string,
    private readonly cached: Blobs,
    private readonly line: Line,
  ) {
    super(scratch, "write");
  }

  override put(content: string | Buffer): BlobRef {
    const { blob } = super.put(content);
    if (!this.#own.has(blob)) this.#unsent.push(blob);
    this.#own.add(blob);
    return { blob };
  }

  override get(ref: BlobRef): Buffer {
    return this.#own.has(ref.blob) ? super.get(ref) : this.cached.get(ref);
  }

  /** What is left to send with the next request. A cut line fails that request too. */
  uploads(): string[] {
    let blobs: string[] = [];
    let size: number = 0;
    for (const blob of this.#unsent.splice(0)) {
      const text = super.get({ blob }).toString("base64");
      blobs.push(text);
      size += text.length;
      if (size < LETTER_CHARACTERS) continue;
      this.line.ask("store", { blobs }).catch(() => {});
      [blobs, size] = [[], 0];
    }
    return blobs;
  }
}
