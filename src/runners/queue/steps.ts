import pLimit, { type LimitFunction } from "p-limit";
import type { SpineEvent } from "../../../spine/chain.js";
import type { ExperimentRecord } from "../../record/record.js";

/** The steps that jobs make, for the next delivery of the same job and for runs that share a sample. */
export class Steps {
  readonly #byPlace = new Map<unknown, SpineEvent[]>();
  readonly #keys = new Set<unknown>();
  readonly #turns = new Map<string, LimitFunction>();
  #read = 0;

  constructor(private readonly record: ExperimentRecord) {}

  /** Those at a place whose keys lie beneath `key`. */
  beneath(place: string, key: string): SpineEvent[] {
    this.#catchUp();
    return (this.#byPlace.get(place) ?? []).filter(({ data }) => String(data.key).startsWith(`${key}/`));
  }

  /** Takes a key for a step that is about to be appended. */
  take(key: string): void {
    this.#catchUp();
    if (this.#keys.has(key)) throw new Error(`the step ${key} is on the spine already`);
    this.#keys.add(key);
  }

  /** Waits for the place's earlier holders, and gives the means to let the next one in. */
  hold(place: string): Promise<() => void> {
    const turns = this.#turns.get(place) ?? pLimit(1);
    this.#turns.set(place, turns);
    return new Promise((held) => void turns(() => new Promise<void>(held)));
  }

  #catchUp(): void {
    for (const step of this.record.steps.slice(this.#read)) {
      const here = this.#byPlace.get(step.data.place) ?? [];
      this.#byPlace.set(step.data.place, here);
      here.push(step);
      this.#keys.add(step.data.key);
    }
    this.#read = this.record.steps.length;
  }
}
