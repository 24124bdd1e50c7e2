import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import xxhash from "xxhash-wasm";
import { total } from "./sums.js";

const { h64, h64ToString } = await xxhash();

/** A short hash. It is not cryptographic, so use it only where no one gains from a collision. */
export const fingerprint = (...parts: unknown[]): string => h64ToString(JSON.stringify(parts));

/** Random draws that depend on the given parts and on nothing else. */
export class Draws {
  readonly #seed: string;
  #count = 0;

  constructor(...parts: unknown[]) {
    this.#seed = fingerprint(...parts);
  }

  /** Uniform on [0, 1). */
  next(): number {
    return Number(h64(`${this.#seed}:${this.#count++}`) >> 11n) / 2 ** 53;
  }

  /** Like `next`, and far quicker, for millions of draws. */
  stream(): () => number {
    const generator = xoroshiro128plus(Math.floor(this.next() * 2 ** 31));
    generator.jump(); // Its first values follow the seed closely.
    return () => uniformFloat64(generator);
  }

  weighted<T>(items: readonly T[], weightOf: (item: T) => number): T | undefined {
    const weights = items.map(weightOf);
    let left = this.next() * total(weights);
    for (const [index, weight] of weights.entries()) {
      left -= weight;
      if (left < 0) return items[index];
    }
    return items.at(-1);
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.next() * items.length)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, rank: this.next() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }
}
