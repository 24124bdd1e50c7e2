import { KNOBS, type Knob } from "../../harness/form.js";
import type { Change } from "../../harness/mutations.js";
import { isEvidence } from "../../record/outcome.js";
import type { Pair } from "./decisions.js";

export interface Credit {
  /** Pairs of runs on one task that differed in this knob alone. */
  readonly pairs: number;
  /** The pairs in which one run was green and the other was not. They are counts, not a test of significance. */
  readonly flips: { green: Change["to"]; notGreen: Change["to"]; count: number }[];
  readonly status: "unproven" | "flipped";
}

/**
 * Whether a pair's result can be attributed to its one changed knob. It cannot if a run revised its harness on the way.
 */
export const earnsCredit = ({ change, parent, mutant, apart, revised }: Pair): boolean =>
  !revised && apart.length === 1 && apart[0] === change.knob && isEvidence(parent) && isEvidence(mutant);

export function attribution(pairs: readonly Pair[]): Record<Knob, Credit> {
  const creditOf = (knob: Knob): Credit => {
    const own = pairs.filter((pair) => pair.change.knob === knob && earnsCredit(pair));
    const flips = new Map<string, Credit["flips"][number]>();
    for (const { change, parent, mutant } of own) {
      if ((parent === "green") === (mutant === "green")) continue;
      const [green, notGreen] = mutant === "green" ? [change.to, change.from] : [change.from, change.to];
      const id = JSON.stringify([green, notGreen]);
      flips.set(id, { green, notGreen, count: (flips.get(id)?.count ?? 0) + 1 });
    }
    return { pairs: own.length, flips: [...flips.values()], status: flips.size > 0 ? "flipped" : "unproven" };
  };
  return Object.fromEntries(KNOBS.map((knob) => [knob, creditOf(knob)])) as Record<Knob, Credit>;
}

export function describeCredit({ pairs, flips }: Credit): string {
  const wins = flips.map(
    ({ green, notGreen, count }) =>
      `${JSON.stringify(green)} beat ${JSON.stringify(notGreen)}${count > 1 ? ` ${count} times` : ""}`,
  );
  return `${pairs} ${pairs === 1 ? "pair" : "pairs"}, ${wins.join("; ") || "unproven"}`;
}
