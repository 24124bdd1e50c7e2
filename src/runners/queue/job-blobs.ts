import { type BlobRef, Blobs } from "../../../spine/blobs.js";
import type { JobConnection } from "./job-connection.js";

/** Past this size, new blobs are uploaded in a separate message, as a message must fit in one string. */
const MESSAGE_CHARACTERS = 8 * 1024 * 1024;

/**
 * One job's blobs. It reads from the worker's cache, and keeps new blobs until they go to the coordinator with the next
 * event.
 */
export class JobBlobs extends Blobs {
  readonly #own = new Set<string>();
  readonly #unsent: string[] = [];

  constructor(
    scratch: string,
    private readonly cached: Blobs,
    private readonly connection: JobConnection,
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

  /** The new blobs to send with the next request. Large ones are sent now; if that fails, so will the next request. */
  uploads(): string[] {
    let blobs: string[] = [];
    let size = 0;
    for (const blob of this.#unsent.splice(0)) {
      const text = super.get({ blob }).toString("base64");
      blobs.push(text);
      size += text.length;
      if (size < MESSAGE_CHARACTERS) continue;
      this.connection.ask("store", { blobs }).catch(() => {});
      blobs = [];
      size = 0;
    }
    return blobs;
  }
}
