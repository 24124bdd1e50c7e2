import { isDeepStrictEqual } from "node:util";
import type { SpineEvent } from "./chain.js";

type Data = SpineEvent["data"];
type Append = (type: string, data: Data) => Promise<SpineEvent>;

/** A replay reached a step that the spine does not hold. */
export class NotRecorded extends Error {
  constructor(readonly key: string) {
    super(`the spine has no step ${key}`);
  }
}

/** A decision, computed again, is not the one on the spine. */
export class Diverged extends Error {
  constructor(recorded: SpineEvent, computed: string) {
    super(
      `line ${recorded.seq}: ${recorded.data.key} is recorded as ${JSON.stringify(recorded.data)}, but ${computed}`,
    );
  }
}

/**
 * Durable steps, for one pass over a spine. A step is an event with a `key`. `Events` maps each event type to
 * its data. Without `append` the pass is a replay, and effects are forbidden.
 */
export class Journal<Events extends Record<string, Data>> {
  readonly #recorded = new Map<string, SpineEvent>();
  readonly #used = new Set<string>();
  readonly #append: Append | undefined;

  /** `agrees` says whether a recorded decision is the one that was computed again. */
  constructor(
    events: Iterable<SpineEvent>,
    append?: Append,
    private readonly agrees: (recorded: unknown, computed: unknown) => boolean = isDeepStrictEqual,
  ) {
    this.learn(events);
    this.#append = append;
  }

  /** Takes in steps that were recorded elsewhere in the meantime. */
  learn(events: Iterable<SpineEvent>): void {
    for (const event of events) if (typeof event.data.key === "string") this.#recorded.set(event.data.key, event);
  }

  isRecorded(key: string): boolean {
    return this.#recorded.has(key);
  }

  /** The recorded result if there is one; otherwise does the effect and records it. A throw records nothing. */
  async step<T extends keyof Events & string>(
    type: T,
    key: string,
    effect: () => Promise<Events[T]>,
  ): Promise<Events[T]> {
    if (this.#used.has(key)) throw new Error(`The key ${key} was used twice: one sample must never count as two.`);
    this.#used.add(key);
    const recorded = this.#recorded.get(key);
    if (recorded && recorded.type !== type) throw new Diverged(recorded, `it is now a ${type}`);
    if (recorded) return recorded.data as Events[T];
    if (!this.#append) throw new NotRecorded(key);
    const data: Data = { key, ...(await effect()) };
    if (data.key !== key) throw new Error(`The result of the step ${key} has a "key", which would replace the step's.`);
    // The caller gets the parsed copy, so that a first pass and a resumed one see the very same value.
    return (await this.#append(type, data)).data as Events[T];
  }

  /** Records a computed value, or checks it against the one on record. */
  async decide<T extends keyof Events & string>(type: T, key: string, data: Events[T]): Promise<void> {
    const computed = JSON.stringify({ key, ...data });
    await this.step(type, key, async () => data);
    const recorded = this.#recorded.get(key);
    if (recorded && !this.agrees(recorded.data, JSON.parse(computed))) {
      throw new Diverged(recorded, `now comes out as ${computed}`);
    }
  }

  /** Records something that happened and that no later pass will look up. */
  async note<T extends keyof Events & string>(type: T, data: Events[T]): Promise<void> {
    await this.#append?.(type, data);
  }

  /** The recorded steps of one type that this pass has not asked for. */
  unvisited(type: keyof Events & string): SpineEvent[] {
    return [...this.#recorded]
      .filter(([key, event]) => event.type === type && !this.#used.has(key))
      .map(([, event]) => event);
  }
}
