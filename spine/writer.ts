import { appendFileSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Blobs, syncPath } from "./blobs.js";
import { link, type Position, readBack, readIntact, SPINE_FILE, type SpineEvent } from "./chain.js";
import { lock } from "./lock.js";

/** The one thing that appends to a spine. Events that arrive during a sync share the next one. */
export class Writer {
  readonly blobs: Blobs;
  readonly #file: FileHandle;
  readonly #release: () => void;
  readonly #visit: (event: SpineEvent) => void;
  #head: string;
  #seq: number;
  #batch: { lines: string[]; synced: Promise<void> } | undefined;
  #last: Promise<void> = Promise.resolve();

  /** Locks the folder. `visit` sees every stored event, and then each new one once it is durable. */
  static async open(dir: string, visit: (event: SpineEvent) => void): Promise<Writer> {
    const release = lock(dir);
    let file: FileHandle | undefined;
    try {
      const path = join(dir, SPINE_FILE);
      file = await open(path, "a");
      const end = readIntact(path, visit);
      const writer = new Writer(new Blobs(dir, "write"), file, release, visit, end);
      await syncPath(dir);
      if (end.torn) {
        const bytes = writer.blobs.put(end.torn);
        await writer.blobs.sync();
        await file.truncate(end.bytes);
        if (end.events > 0) await writer.append("spine.torn", { line: end.events + 1, bytes });
      }
      return writer;
    } catch (error) {
      await file?.close();
      release();
      throw error;
    }
  }

  private constructor(
    blobs: Blobs,
    file: FileHandle,
    release: () => void,
    visit: (event: SpineEvent) => void,
    end: Position,
  ) {
    this.blobs = blobs;
    this.#file = file;
    this.#release = release;
    this.#visit = visit;
    this.#head = end.head;
    this.#seq = end.events;
  }

  /** Resolves with the event as a reader will see it, once it is on disk. After a failed write, every append fails. */
  async append(type: string, data: SpineEvent["data"]): Promise<SpineEvent> {
    const seq = this.#seq + 1;
    const line = link(this.#head, { seq, at: new Date().toISOString(), type, data });
    // Damage is never repaired, so one line that readers refuse would end the spine for good.
    const event = readBack(line, seq);
    if (typeof event === "string") throw new Error(`A ${type} event cannot be recorded: ${event}.`);
    this.#head = event.hash;
    this.#seq = event.seq;
    this.#batch ??= this.#nextBatch();
    this.#batch.lines.push(`${line}\n`);
    await this.#batch.synced;
    this.#visit(event);
    return event;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#last]);
    await this.#file.close();
    this.#release();
  }

  #nextBatch(): { lines: string[]; synced: Promise<void> } {
    const lines: string[] = [];
    this.#last = this.#last.then(async () => {
      // Runs that the last sync released each have a next event, and would otherwise split into two batches.
      await setImmediate();
      this.#batch = undefined;
      await this.blobs.sync();
      appendFileSync(this.#file.fd, lines.join(""));
      await this.#file.datasync();
    });
    return { lines, synced: this.#last };
  }
}
