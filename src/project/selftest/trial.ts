/** Why a check raises its alarm, or undefined where it is content. */
export type Alarm = string | undefined;

/** One part of the instrument: how it is when healthy, how it can break, and the check that watches it. */
export interface Part<State> {
  readonly name: string;
  readonly healthy: State;
  check(state: State): Promise<Alarm>;
  /** `weakened` is the check with the one thing left out that this fault needs. */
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
