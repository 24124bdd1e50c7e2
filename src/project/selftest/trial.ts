/** The problem that a check found, or undefined if it found none. */
export type Alarm = string | undefined;

/** One part that the self-test covers: its healthy state, the faults to inject, and the check that must catch them. */
export interface Part<State> {
  readonly name: string;
  readonly healthy: State;
  check(state: State): Promise<Alarm>;
  /** `weakened` is the check without the one feature that catches this fault, so it should miss the fault. */
  readonly faults: readonly {
    readonly name: string;
    readonly state: State;
    readonly without: string;
    weakened(state: State): Promise<Alarm>;
  }[];
}

export async function tryPart<State>({ name: part, healthy, check, faults }: Part<State>) {
  const falseAlarm = (await check(healthy)) ?? null;
  const tried = await Promise.all(
    faults.map(async ({ name: fault, state, without, weakened }) => {
      const alarm = await check(state);
      const weakAlarm = await weakened(state);
      return {
        fault,
        caught: alarm !== undefined,
        alarm: alarm ?? null,
        without,
        weakenedMisses: weakAlarm === undefined,
      };
    }),
  );
  const ok = falseAlarm === null && tried.every(({ caught, weakenedMisses }) => caught && weakenedMisses);
  return { part, ok, falseAlarm, faults: tried };
}

export type Tried = Awaited<ReturnType<typeof tryPart>>;
