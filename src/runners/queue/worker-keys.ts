import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { KeyFingerprint } from "../../models/key-fingerprints.js";
import type { Model } from "../../record/contract.js";
import { KeysAnswer, type ToWorker } from "./messages.js";
import { heartbeatKey, type Server } from "./redis.js";
import { RedisChannel } from "./redis-channel.js";

/** A worker that has died keeps its heartbeat for a while, and never answers. */
const MAX_WAIT_MS = 2000;

/** The fingerprints of the keys that the running workers hold, for these models and for every known provider. */
export async function askWorkersKeys({ redis }: Server, models: readonly Model[]): Promise<KeyFingerprint[]> {
  const from = randomBytes(8).toString("hex");
  const salt = randomBytes(16).toString("hex");
  const found = new Map<string, KeyFingerprint>();
  const silent = new Set<string>();
  const answered = new AbortController();
  const channel = new RedisChannel<KeysAnswer, ToWorker>(redis, from, KeysAnswer, ({ worker, fingerprints }) => {
    for (const fingerprint of fingerprints) found.set(fingerprint.digest, fingerprint);
    if (silent.delete(worker) && silent.size === 0) answered.abort();
  });
  const named = models.map(({ keyVariable, headers }) => ({ keyVariable, headers }));
  // A server that fails here is reported when the first job is posted.
  void redis
    .scanStream({ match: heartbeatKey("*"), count: 1000 })
    .toArray()
    .catch(() => [])
    .then((heartbeats: string[][]) => {
      for (const key of heartbeats.flat()) silent.add(key.slice(heartbeatKey("").length));
      for (const worker of silent) channel.send(worker, { is: "keys", from, salt, models: named });
      if (silent.size === 0) answered.abort();
    });
  await sleep(MAX_WAIT_MS, undefined, { signal: answered.signal }).catch(() => {});
  channel.close();
  return [...found.values()];
}
