/**
 * An attempt's time limit. It is paused while the agent waits through no fault of its own, such as for a busy provider.
 */
export class Clock {
  readonly #expiry = new AbortController();
  #leftMs: number;
  #since = 0;
  #pauses = 1;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly seconds: number) {
    this.#leftMs = seconds * 1000;
    this.#resume();
  }

  /** Aborts when the time is up. */
  get signal(): AbortSignal {
    return this.#expiry.signal;
  }

  /** The seconds that it has run for, to a thousandth. */
  get elapsed(): number {
    const running = this.#pauses === 0 ? performance.now() - this.#since : 0;
    return Math.round(this.seconds * 1000 - this.#leftMs + running) / 1000;
  }

  async pausedFor<T>(wait: Promise<T>): Promise<T> {
    this.stop();
    return wait.finally(() => this.#resume());
  }

  stop(): void {
    if (this.#pauses++ > 0) return;
    clearTimeout(this.#timer);
    this.#leftMs -= performance.now() - this.#since;
  }

  #resume(): void {
    if (--this.#pauses > 0) return;
    this.#since = performance.now();
    this.#timer = setTimeout(() => this.#expiry.abort(), Math.max(0, this.#leftMs));
  }
}

/** Gives `work` a signal that aborts with `signal`, or after `seconds`. */
export async function withTimeLimit<T>(
  seconds: number,
  signal: AbortSignal,
  work: (limited: AbortSignal) => Promise<T>,
): Promise<T> {
  const clock = new Clock(seconds);
  try {
    return await work(AbortSignal.any([signal, clock.signal]));
  } finally {
    clock.stop();
  }
}
