import { MAX_VALUE_DEPTH, TOO_DEEP } from "./json.js";
import { Malformed } from "./stream.js";

/** A value takes far more memory than its text, so a limit on length alone would let `[{},{},…]` use up the heap. */
const MAX_VALUES = 10_000_000;

export function requireFewValues(values: number): void {
  if (values > MAX_VALUES) throw new Malformed(`a record holds more than the limit of ${MAX_VALUES} values`);
}

/** Measures JSON piece by piece, so that a record past a limit is refused before a parser has built it. */
export class JsonLimits {
  #values = 0;
  #depth = 0;
  #isQuoted = false;
  #isEscaped = false;

  add(text: string): void {
    for (let at = 0; at < text.length; at++) {
      const mark = text[at];
      if (this.#isEscaped) this.#isEscaped = false;
      else if (mark === '"') this.#isQuoted = !this.#isQuoted;
      else if (this.#isQuoted) this.#isEscaped = mark === "\\";
      else if (mark === "]" || mark === "}") this.#depth -= 1;
      else if (mark === ",") requireFewValues(++this.#values);
      else if (mark === "[" || mark === "{") {
        requireFewValues(++this.#values);
        if (++this.#depth > MAX_VALUE_DEPTH) throw new Malformed(TOO_DEEP);
      }
    }
  }

  /** Call it between two records, to restart the count of values. */
  next(): void {
    this.#values = 0;
  }
}
