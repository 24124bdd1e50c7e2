/** A cap, a cost or what is left. A cap's `usd` is Infinity where there is no price. */
export interface Amount {
  readonly usd: number;
  readonly tokens: number;
}

/** The worst that one call can cost: all of its input, and `outputLimit` tokens of output. */
export interface WorstCase {
  readonly input: Amount;
  readonly usdPerOutputToken: number;
  readonly outputLimit: number;
}

export interface Reservation {
  /** The output limit that the call must be sent with: the one asked for, or a lower one. */
  readonly outputLimit: number;
  readonly amount: Amount;
  /** Must be called exactly once, with what the call really cost. */
  settle(cost: Amount): void;
}

/** Providers refuse a lower limit, and no reply worth paying for fits in one. */
export const MIN_OUTPUT_TOKENS = 16;

/** A hard cap: spent plus reserved never passes it, under any concurrency. Calls are served in order. */
export class Budget {
  #left: Amount;
  #spent: Amount;
  #open = 0;
  readonly #waiting: { call: WorstCase; grant: (reservation: Reservation | undefined) => void }[] = [];

  constructor(cap: Amount, spent: Amount) {
    this.#left = minus(cap, spent);
    this.#spent = spent;
  }

  /**
   * Waits while open reservations may still free enough of the budget. Undefined when the budget cannot pay for the
   * call.
   */
  reserve(call: WorstCase): Promise<Reservation | undefined> {
    return new Promise((grant) => {
      this.#waiting.push({ call, grant });
      this.#serve();
    });
  }

  /** Whether what is left would pay for the worst case of all these calls. */
  affords(calls: readonly WorstCase[]): boolean {
    const { usd, tokens } = calls.map((call) => costOf(call, call.outputLimit)).reduce(minus, this.#left);
    return usd >= 0 && tokens >= 0;
  }

  /** The cap that would pay for what has been spent and for this call's worst case. */
  capNeededFor(call: WorstCase): Amount {
    return plus(this.#spent, costOf(call, call.outputLimit));
  }

  #serve(): void {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      const { call, grant } = next;
      const affordable = this.#affordableOutput(call);
      if (affordable < call.outputLimit && this.#open > 0) return;
      this.#waiting.shift();
      const enough = affordable >= Math.min(MIN_OUTPUT_TOKENS, call.outputLimit);
      grant(enough ? this.#hold(call, Math.min(affordable, call.outputLimit)) : undefined);
    }
  }

  #affordableOutput({ input, usdPerOutputToken }: WorstCase): number {
    const { usd, tokens } = minus(this.#left, input);
    if (usd < 0) return 0;
    return Math.floor(Math.min(tokens, usdPerOutputToken > 0 ? usd / usdPerOutputToken : Infinity));
  }

  #hold(call: WorstCase, outputLimit: number): Reservation {
    const amount = costOf(call, outputLimit);
    this.#left = minus(this.#left, amount);
    this.#open += 1;
    const settle = (cost: Amount) => {
      this.#left = minus(this.#left, minus(cost, amount));
      this.#spent = plus(this.#spent, cost);
      this.#open -= 1;
      this.#serve();
    };
    return { outputLimit, amount, settle };
  }
}

const plus = (a: Amount, b: Amount): Amount => ({ usd: a.usd + b.usd, tokens: a.tokens + b.tokens });
const minus = (a: Amount, b: Amount): Amount => ({ usd: a.usd - b.usd, tokens: a.tokens - b.tokens });

const costOf = ({ input, usdPerOutputToken }: WorstCase, output: number): Amount => ({
  usd: input.usd + output * usdPerOutputToken,
  tokens: input.tokens + output,
});
