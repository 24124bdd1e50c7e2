import type { Redis } from "ioredis";
import type * as z from "zod";
import { jsonIn } from "../../input/json.js";

/** Messages over Redis lists, one list for each reading process. They arrive in order, and an outage may lose some. */
export class RedisChannel<In, Out> {
  readonly #reader: Redis;
  #outgoing = new Map<string, string[]>();
  #isClosed = false;

  constructor(
    private readonly redis: Redis,
    private readonly id: string,
    private readonly schema: z.ZodType<In>,
    private readonly receive: (message: In) => void,
  ) {
    this.#reader = redis.duplicate().on("error", () => {});
    void this.#read();
  }

  send(to: string, message: Out): void {
    if (this.#outgoing.size === 0) setImmediate(() => this.#flush());
    const messages = this.#outgoing.get(to) ?? [];
    this.#outgoing.set(to, messages);
    messages.push(JSON.stringify(message));
  }

  close(): void {
    this.#flush();
    this.#isClosed = true;
    this.#reader.disconnect();
  }

  #flush(): void {
    const outgoing = this.#outgoing;
    this.#outgoing = new Map();
    // Drop messages during an outage. They are repeated afterwards, and buffered ones would arrive twice.
    if (this.redis.status !== "ready") return;
    const pipeline = this.redis.pipeline();
    for (const [to, messages] of outgoing) pipeline.rpush(keyOf(to), ...messages).expire(keyOf(to), KEPT_S);
    pipeline.exec().catch(() => {});
  }

  async #read(): Promise<void> {
    const key = keyOf(this.id);
    while (!this.#isClosed) {
      // BLPOP waits for one message, and the LPOP queued behind it takes those that arrived with it.
      const [first, more] = await Promise.all([this.#reader.blpop(key, 5), this.#reader.lpop(key, 256)]).catch(
        () => new Promise<[null, null]>((resolve) => setTimeout(resolve, 200, [null, null]).unref()),
      );
      for (const text of [...(first?.slice(1) ?? []), ...(more ?? [])]) {
        const message = jsonIn(text, this.schema);
        if (message && !this.#isClosed) this.receive(message);
      }
    }
  }
}

const keyOf = (id: string): string => `ralph:mail:${id}`;
/** How long the messages to a dead process stay in Redis. */
const KEPT_S = 600;
