import type { Events } from "../record/events.js";
import { retryAfterS } from "./reply.js";
import type { Received } from "./upstream.js";

export const NO_ANSWER = "none within --timeout";

const MAX_PAUSE_S = 30;
/** The retry time for a server that has never answered: its address is more likely wrong than the server restarting. */
const UNREACHED_RETRY_S = 4;
/** The most broken replies for one call, as each may be billed. */
const MAX_BREAKS = 3;

/** Decides, for one call, whether to try again after a failure, and when. */
export class RetryPolicy {
  #failures = 0;
  #breaks = 0;
  #since: number | undefined;

  constructor(private readonly retryS: number) {}

  /** Time spent queueing behind other calls does not count towards this call's retry time. */
  discountWait(waitedMs: number): void {
    if (this.#since !== undefined) this.#since += waitedMs;
  }

  /** The seconds to wait before the next try, or undefined when the provider has failed for good. */
  pauseAfter(result: Events["call.ended"]["result"], received: Received, hasAnswered: boolean): number | undefined {
    this.#since ??= Date.now();
    if (result === "broken") this.#breaks += received.failure?.message === NO_ANSWER ? MAX_BREAKS : 1;
    if (result === "failed" || this.#breaks >= MAX_BREAKS) return undefined;
    const pauseS = Math.max(retryAfterS(received) ?? 0, Math.min(0.25 * 2 ** this.#failures++, MAX_PAUSE_S));
    const limitS = hasAnswered ? this.retryS : Math.min(this.retryS, UNREACHED_RETRY_S);
    return (Date.now() - this.#since) / 1000 + pauseS > limitS ? undefined : pauseS;
  }
}
