import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { Blobs, isHash } from "../../spine/blobs.js";
import type { SpineEvent } from "../../spine/chain.js";
import { Journal } from "../../spine/journal.js";
import { type Verification, verify } from "../../spine/verify.js";
import { Writer } from "../../spine/writer.js";
import { withChildren } from "../experiment/verify.js";
import { InputError } from "../input/error.js";
import { METHODS } from "../methods/registry.js";
import { readIntactEvents, spineFile } from "../record/record.js";

/** Checks the chain and every blob, also those of its cells. Only `head` shows a cut tail or a rewrite. */
export function verifySpine(dir: string, head?: string): Verification {
  spineFile(dir);
  return withChildren(verify(dir, head), dir, METHODS);
}

/** Hands over each event once its hash is checked. It throws at damage, and leaves out a torn last line. */
export function readSpine(dir: string, visit: (event: SpineEvent) => void): void {
  readIntactEvents(dir, visit);
}

/** The content of a `{ blob }` or `{ doc }` in an event. It throws if that is missing or altered. */
export function readBlob(dir: string, reference: { blob: string } | { doc: string }): Buffer {
  const blob = "blob" in reference ? reference.blob : reference.doc;
  if (!isHash(blob))
    throw new InputError(`readBlob: expected a SHA-256 in hexadecimal, but got ${JSON.stringify(blob)}.`);
  try {
    if (lastRead?.dir === resolve(dir)) return lastRead.blobs.get({ blob });
  } catch {} // The folder may hold another experiment by now.
  lastRead = { dir: resolve(dir), blobs: new Blobs(resolve(dir), "read") };
  return lastRead.blobs.get({ blob });
}

/** Kept, so that reading each blob of an experiment does not index its packs each time. */
let lastRead: { dir: string; blobs: Blobs } | undefined;

type Data = Record<string, unknown>;

export interface Spine {
  /** Resolves once the event is on disk. */
  append(type: string, data: Data): Promise<SpineEvent>;
  /** The recorded result if the spine has this key. Otherwise it does the effect, and records that. */
  step<T extends Data>(type: string, key: string, effect: () => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** A hash-chained log of your own, with durable steps. It holds the folder's lock until it is closed. */
export async function openSpine(dir: string): Promise<Spine> {
  mkdirSync(dir, { recursive: true });
  const stored: SpineEvent[] = [];
  let visit = (event: SpineEvent): unknown => stored.push(event);
  const writer = await Writer.open(dir, (event) => visit(event));
  visit = () => {};
  const append: Spine["append"] = (type, data) => writer.append(type, data);
  const journal = new Journal<Record<string, Data>>(stored, append);
  return { append, step: journal.step.bind(journal) as Spine["step"], close: () => writer.close() };
}

/** What `spine report` prints, for any experiment. */
export async function report(dir: string, format: "text" | "markdown" | "html" = "text"): Promise<string> {
  if (!["text", "markdown", "html"].includes(format))
    throw new InputError(
      `report: expected the format "text", "markdown" or "html", but got ${JSON.stringify(format)}.`,
    );
  const { readSource } = await import("../report/source.js");
  const { reportOf } = await import("../report/report.js");
  const { rendered } = await import("../report/rendered.js");
  const source = readSource(dir, METHODS);
  return rendered(format, reportOf(source), source);
}
