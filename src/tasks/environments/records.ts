import { isDeepStrictEqual } from "node:util";
import type { Ending } from "./built-in.js";

/** Records by id. The originals are shared by every episode, so a record is copied before it is changed. */
export class Table<T> {
  readonly #changed = new Map<string, T>();

  constructor(private readonly original: Readonly<Record<string, T>>) {}

  get(id: string): Readonly<T> | undefined {
    return this.#changed.get(id) ?? (Object.hasOwn(this.original, id) ? this.original[id] : undefined);
  }

  all(): [id: string, record: Readonly<T>][] {
    return Object.entries({ ...this.original, ...Object.fromEntries(this.#changed) });
  }

  put(id: string, record: T): T {
    this.#changed.set(id, record);
    return record;
  }

  change(id: string, edit: (record: T) => void): T {
    const record = structuredClone(this.get(id)) as T;
    edit(record);
    return this.put(id, record);
  }

  /** The records that are no longer as they were. */
  get changes(): [string, T][] {
    return [...this.#changed].filter(([id, record]) => !isDeepStrictEqual(record, this.original[id]));
  }
}

/** The final state that the rule `records` reads. */
export const stateOf = (tables: Readonly<Record<string, Pick<Table<unknown>, "changes">>>, ending: Ending): string =>
  JSON.stringify({
    ...ending,
    changes: Object.fromEntries(
      Object.entries(tables).flatMap(([name, { changes }]) => changes.map(([id, record]) => [`${name}/${id}`, record])),
    ),
  });

export const cents = (amount: number): number => Math.round(amount * 100) / 100;
