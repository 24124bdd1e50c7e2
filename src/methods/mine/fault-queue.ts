import { isSeeded } from "../../tasks/synthesis/candidates.js";
import { combined, type Fault, type FaultKind } from "../../tasks/synthesis/fault.js";
import type { Result } from "./mining.js";

/** A file is taken to be untested once all the tests missed this many of its faults, and noticed none. */
const UNTESTED_AFTER = 8;
/** Guessing which tests will notice a fault is given up if, after so many tries, fewer than this share were right. */
const GUESSING = { tries: 48, least: 0.1 };
/** Two or three faults are combined for every so many that are kept alone. */
const COMBINE_EVERY = 7;

export interface Try {
  readonly fault: Fault;
  /** Whether to run all the tests, or only those that are likely to notice it. */
  readonly isWhole: boolean;
}

/** The order in which faults are tried. All the tests are run only once the quicker tries have run out. */
export class FaultQueue {
  /** Each has its next fault last. */
  readonly #narrow: Fault[];
  readonly #whole: Fault[] = [];
  readonly #combinations: Fault[] = [];
  /** The faults that wait for a run of all the tests. */
  readonly #missed = new Set<Fault>();
  /** By file. */
  readonly #unnoticed = new Map<string, number>();
  readonly #parts: Fault[] = [];
  #guesses = { tried: 0, right: 0 };
  #combined = 0;

  constructor(
    private readonly faults: readonly Fault[],
    private readonly kinds: readonly FaultKind[],
    /** The combinations that an earlier command has tried. */
    private readonly known: ReadonlySet<string>,
  ) {
    this.#narrow = faults.filter(({ likelyJudge }) => likelyJudge).reverse();
    for (const fault of faults) if (!fault.likelyJudge) this.#missed.add(fault);
  }

  next(): Try | undefined {
    const combination = this.#combinations.shift();
    if (combination) return { fault: combination, isWhole: !combination.likelyJudge };
    const { tried, right } = this.#guesses;
    if (tried >= GUESSING.tries && right < GUESSING.least * tried)
      for (const fault of this.#narrow.splice(0)) this.#missed.add(fault);
    const narrow = this.#narrow.pop();
    if (narrow) return { fault: narrow, isWhole: false };
    if (this.#missed.size > 0) {
      const waiting = new Set([...this.#whole, ...this.#missed]);
      this.#whole.length = 0;
      for (const fault of this.faults.toReversed()) if (waiting.has(fault)) this.#whole.push(fault);
      this.#missed.clear();
    }
    let fault = this.#whole.pop();
    while (fault?.edits.every(({ path }) => (this.#unnoticed.get(path) ?? 0) >= UNTESTED_AFTER))
      fault = this.#whole.pop();
    return fault && { fault, isWhole: true };
  }

  /** With no result, the likely tests did not notice it. */
  saw({ fault, isWhole }: Try, result: Result | undefined): void {
    if (!isWhole)
      this.#guesses = { tried: this.#guesses.tried + 1, right: this.#guesses.right + Number(result !== undefined) };
    if (!result) return void this.#missed.add(fault);
    const isUnnoticed = "dropped" in result && result.dropped.code === "fault-unnoticed";
    for (const { path } of fault.edits)
      this.#unnoticed.set(path, "make" in result ? -Infinity : (this.#unnoticed.get(path) ?? 0) + Number(isUnnoticed));
    if ("make" in result && isSeeded(fault.kind) && this.kinds.includes("combined"))
      this.#combine(isWhole ? { ...fault, likelyJudge: undefined } : fault);
  }

  /** Each part was noticed alone, so a fix must mend them all. */
  #combine(fault: Fault): void {
    if (!this.#parts.some(({ names }) => names[0] === fault.names[0])) this.#parts.push(fault);
    const size = this.#combined % 3 === 2 ? 3 : 2;
    if (this.#parts.length < (this.kinds.some(isSeeded) ? COMBINE_EVERY : size)) return;
    const combination = combined(this.#parts.splice(0).slice(-size));
    if (!this.known.has(combination.id)) this.#combinations.push(combination);
    this.#combined += 1;
  }
}
