import pLimit, { type LimitFunction } from "p-limit";
import type { SpineEvent } from "../../../spine/chain.js";
import type { ExperimentRecord } from "../../record/record.js";

/** Finds the recorded steps of a job, so that a retry of it, or a run that shares its samples, does not repeat them. */
export class StepIndex {
  readonly #byPlace = new Map<unknown, SpineEvent[]>();
  readonly #keys = new Set<unknown>();
  readonly #turns = new Map<string, LimitFunction>();
  #read = 0;

  constructor(private readonly record: ExperimentRecord) {}

  /** The steps at `place` whose keys start with `key`. */
  beneath(place: string, key: string): SpineEvent[] {
    this.#catchUp();
    return (this.#byPlace.get(place) ?? []).filter(({ data }) => String(data.key).startsWith(`${key}/`));
  }

  /** Reserves the key of a step that is about to be appended. Throws if it is already used. */
  take(key: string): void {
    this.#catchUp();
    if (this.#keys.has(key)) throw new Error(`the step ${key} is on the spine already`);
    this.#keys.add(key);
  }

  /** Locks a place, and returns the function that unlocks it. */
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
