import { appendFileSync, closeSync, existsSync, openSync, readSync, statSync, writeFileSync } from "node:fs";

/** Where a blob's bytes are. */
export interface Extent {
  readonly file: string;
  readonly start: number;
  readonly size: number;
}

/**
 * The files 1.pack, 2.pack and so on of one folder. A pack is a sequence of entries: a line "HASH SIZE", that many
 * bytes, and a newline. Each writer starts a pack of its own, so the torn end that a killed one leaves needs no repair.
 */
export class Packs {
  readonly #index = new Map<string, Extent>();
  /** How far the packs have been indexed. */
  #scanned = { number: 1, bytes: 0 };
  /** The packs that go on after their last whole entry, and where that ends. */
  readonly #broken = new Map<string, number>();
  #own: { file: string; bytes: number } | undefined;

  constructor(private readonly folder: string) {}

  /** Among the entries that have been indexed, the last with this hash. */
  find(blob: string): Extent | undefined {
    return this.#index.get(blob);
  }

  hashes(): Iterable<string> {
    return this.#index.keys();
  }

  /** Where entries could be that were not indexed. */
  broken(): { file: string; from: number }[] {
    return [...this.#broken].map(([file, from]) => ({ file, from }));
  }

  /** Indexes the entries that have been written since the last call. */
  scan(): void {
    for (;;) {
      const { number, bytes } = this.#scanned;
      // Asked first: once the next pack exists, this one has stopped growing.
      const hasNext = existsSync(this.#fileOf(number + 1));
      const file = this.#fileOf(number);
      const { end, isWhole } = indexPack(file, bytes, this.#index);
      this.#scanned = { number, bytes: end };
      if (isWhole) this.#broken.delete(file);
      else this.#broken.set(file, end);
      if (!hasNext) return;
      this.#scanned = { number: number + 1, bytes: 0 };
    }
  }

  /** Writes the blobs, without syncing them, and returns the file that holds them. */
  append(blobs: ReadonlyMap<string, Buffer>): string {
    const { file, bytes: first } = this.#own ?? this.#create();
    const pieces: Buffer[] = [];
    const extents = new Map<string, Extent>();
    let bytes = first;
    for (const [blob, content] of blobs) {
      const header = Buffer.from(`${blob} ${content.length}\n`, "latin1");
      pieces.push(header, content, NEWLINE);
      extents.set(blob, { file, start: bytes + header.length, size: content.length });
      bytes += header.length + content.length + 1;
    }
    // A write that fails, as on a full disk, may leave a torn end. The next one then starts a new pack.
    this.#own = undefined;
    appendFileSync(file, Buffer.concat(pieces));
    this.#own = { file, bytes };
    for (const [blob, extent] of extents) this.#index.set(blob, extent);
    return file;
  }

  #create(): { file: string; bytes: number } {
    let number = this.#scanned.number;
    while (existsSync(this.#fileOf(number))) number += 1;
    writeFileSync(this.#fileOf(number), "", { flag: "wx" });
    return { file: this.#fileOf(number), bytes: 0 };
  }

  #fileOf(number: number): string {
    return `${this.folder}/${number}.pack`;
  }
}

export function readExtent({ file, start, size }: Extent): Buffer {
  const content = Buffer.allocUnsafe(size);
  const descriptor = openSync(file, "r");
  try {
    let filled = 0;
    for (let read = -1; read !== 0 && filled < size; filled += read)
      read = readSync(descriptor, content, filled, size - filled, start + filled);
    return content.subarray(0, filled);
  } finally {
    closeSync(descriptor);
  }
}

const NEWLINE = Buffer.from("\n");
const HEADER = /^([0-9a-f]{64}) (0|[1-9]\d{0,9})\n/;
const MAX_HEADER_BYTES = 76;
const WINDOW_BYTES = 64 * 1024;

/** Indexes the whole entries from the offset `from` on, and returns the offset at which they end. */
function indexPack(file: string, from: number, index: Map<string, Extent>): { end: number; isWhole: boolean } {
  const stat = statSync(file, { throwIfNoEntry: false });
  // Opening a named pipe would wait for ever.
  if (!stat?.isFile()) return { end: from, isWhole: !stat };
  let window: Buffer = Buffer.alloc(0);
  let windowAt = 0;
  const textAt = (start: number, size: number) => {
    const end = Math.min(start + size, stat.size);
    if (end > windowAt + window.length) {
      window = readExtent({ file, start, size: Math.min(WINDOW_BYTES, stat.size - start) });
      windowAt = start;
    }
    return window.toString("latin1", start - windowAt, end - windowAt);
  };
  let offset = from;
  while (offset < stat.size) {
    const [header, blob = "", digits] = HEADER.exec(textAt(offset, MAX_HEADER_BYTES)) ?? [];
    if (!header) break;
    const start = offset + header.length;
    const size = Number(digits);
    if (start + size >= stat.size || textAt(start + size, 1) !== "\n") break;
    index.set(blob, { file, start, size });
    offset = start + size + 1;
  }
  return { end: offset, isWhole: offset >= stat.size };
}
