import { join } from "node:path";
import { Blobs } from "./blobs.js";
import { type Damage, readChain, SPINE_FILE, type SpineEvent } from "./chain.js";
import { SpineError } from "./error.js";
import { referenceCheck } from "./references.js";

export type Verification = { events: number; head: string } & ({ ok: true } | ({ ok: false } & Damage));

/** Checks the chain, every blob that it names and, when given, the head that it should end in. */
export function verify(dir: string, expectedHead?: string): Verification {
  const { isTorn: _, ...verification } = examine(dir, expectedHead);
  return verification;
}

/**
 * Like `verify`, but also says whether the only fault is a torn last line, as left by a killed writer or by one that is
 * still writing. `visit` sees each event.
 */
export function examine(
  dir: string,
  expectedHead?: string,
  visit?: (event: SpineEvent) => void,
): Verification & { isTorn: boolean } {
  const checkReferences = referenceCheck(new Blobs(dir, "read"));
  let blobDamage: Damage | undefined;
  let expectedAt: number | undefined;
  const end = readChain(join(dir, SPINE_FILE), (event, line) => {
    visit?.(event);
    if (event.hash === expectedHead) expectedAt = event.seq;
    try {
      if (!blobDamage) checkReferences(line);
    } catch (error) {
      if (!(error instanceof SpineError)) throw error;
      blobDamage = { line: event.seq, reason: error.message };
    }
  });

  const { events, head } = end;
  const failed = (line: number, reason: string, isTorn = false) => ({ ok: false, events, head, line, reason, isTorn });
  const damage = blobDamage ?? end.damage;
  if (damage) return failed(damage.line, damage.reason);
  if (end.torn)
    return failed(events + 1, "the last line is torn, as a killed writer leaves it; resuming sets it aside", true);
  if (events === 0) return failed(1, "the spine is empty");
  if (expectedHead === undefined || expectedHead === head) return { ok: true, events, head, isTorn: false };
  return expectedAt === undefined
    ? failed(events + 1, "the given head is not on this spine: its tail was cut, or it was rewritten")
    : failed(expectedAt + 1, `the given head is that of line ${expectedAt}, and events were added after it`);
}
