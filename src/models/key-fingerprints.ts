import { createHash } from "node:crypto";
import * as z from "zod";

/** Enough to find a key in a text, and not enough to learn the key. */
export const KeyFingerprint = z.object({
  /** In bytes. */
  length: z.int().min(1),
  /** 16 bits of a rolling hash, so that `digest` is computed at few places. */
  mark: z.int(),
  salt: z.string(),
  digest: z.string(),
});
export type KeyFingerprint = z.infer<typeof KeyFingerprint>;

export function fingerprintOf(key: string, salt: string): KeyFingerprint {
  const bytes = Buffer.from(key);
  return { length: bytes.length, mark: markOf(bytes.reduce(rolled, 0)), salt, digest: digestOf(salt, bytes) };
}

/** The Rabin-Karp search. */
export function holdsKey(content: Buffer, { length, mark, salt, digest }: KeyFingerprint): boolean {
  if (content.length < length) return false;
  let weightOfOldest = 1;
  for (let index = 0; index < length; index += 1) weightOfOldest = Math.imul(weightOfOldest, BASE);
  let hash = content.subarray(0, length).reduce(rolled, 0);
  for (let end = length; end <= content.length; end += 1) {
    if (markOf(hash) === mark && digestOf(salt, content.subarray(end - length, end)) === digest) return true;
    hash = (rolled(hash, content[end] ?? 0) - Math.imul(content[end - length] ?? 0, weightOfOldest)) | 0;
  }
  return false;
}

const BASE = 0x9e3779b1;
const rolled = (hash: number, byte: number): number => (Math.imul(hash, BASE) + byte) | 0;
const markOf = (hash: number): number => Math.imul(hash, BASE) >>> 16;
const digestOf = (salt: string, bytes: Buffer): string => createHash("sha256").update(salt).update(bytes).digest("hex");
