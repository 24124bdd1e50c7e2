import pLimit, { type LimitFunction } from "p-limit";
import { Stop } from "../../shell/stop.js";

/** Limits effects to `jobs` at once. After an error, those that are running may finish and no new one starts. */
export class Slots {
  readonly #limit: LimitFunction;
  #stopped: unknown;

  constructor(
    jobs: number,
    private readonly interrupt: AbortSignal,
  ) {
    this.#limit = pLimit(jobs);
  }

  run<T>(effect: () => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      this.interrupt.throwIfAborted();
      if (this.#stopped) throw this.#stopped;
      return effect().catch((error) => {
        this.#stopped ??= error;
        throw error;
      });
    });
  }
}

/** Results in the order given, whichever finishes first. It fails only once all have ended, so no finished work is lost. */
export async function wave<T, R>(items: readonly T[], each: (item: T) => Promise<R>): Promise<R[]> {
  const settled = await Promise.allSettled(items.map(each));
  const errors = settled.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  const rank = (error: unknown) => (error instanceof Stop ? (error.kind === "interrupted" ? 1 : 2) : 0);
  if (errors.length > 0) throw errors.sort((a, b) => rank(a) - rank(b))[0];
  return settled.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}
