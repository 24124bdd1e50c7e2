/** The statuses by which a provider says that it gets too much. Anthropic's 529 is "overloaded". */
const TOO_MANY = [429, 529];

/**
 * How many calls one provider gets at once. There is no limit until it says "too many". Each such answer then halves
 * the number, and each round of good ones adds one, as TCP does.
 */
export class Throttle {
  #limit = Infinity;
  #open = 0;
  #cuts = 0;
  readonly #waiting: (() => void)[] = [];

  /**
   * Waits for a free slot. Call the returned function once, with the reply's HTTP status, or 0 if there was no reply.
   */
  async enter(): Promise<(status: number) => void> {
    await new Promise<void>((start) => {
      this.#waiting.push(start);
      this.#serve();
    });
    const cuts = this.#cuts;
    return (status) => {
      // Calls that were sent before the limit was last halved say nothing about the new limit.
      if (TOO_MANY.includes(status) && cuts === this.#cuts) {
        this.#limit = Math.max(1, Math.min(this.#limit, this.#open) / 2);
        this.#cuts += 1;
      } else if (status === 200 && this.#open + 1 > this.#limit) this.#limit += 1 / Math.floor(this.#limit);
      this.#open -= 1;
      this.#serve();
    };
  }

  #serve(): void {
    while (this.#waiting.length > 0 && this.#open + 1 <= this.#limit) {
      this.#open += 1;
      this.#waiting.shift()?.();
    }
  }
}
