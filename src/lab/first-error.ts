import { NotRecorded } from "../../spine/journal.js";

/** Remembers the first error of some effects. A user's code may catch a stop, and must not go on as if it had not happened. */
export class FirstError {
  #first: { error: unknown } | undefined;

  async guard<T>(effect: () => Promise<T>): Promise<T> {
    try {
      return await effect();
    } catch (error) {
      // NotRecorded is not remembered: replaying an unfinished experiment throws it in one branch, and the other
      // branches must still run.
      if (!(error instanceof NotRecorded)) this.#first ??= { error };
      throw error;
    }
  }

  rethrow(): void {
    if (this.#first) throw this.#first.error;
  }
}
