// @ts-check
// Successive halving: all harnesses meet a few tasks, the worse half leaves, and the rest meet twice as many.
import { Draws } from "ralph-spine";

/** @type {import("ralph-spine").Method<{ first: number }>} */
export default {
  name: "halving",
  params: { first: 2 },

  async run({ harnesses, tasks, params, seed }, lab) {
    const unseen = new Draws(seed).shuffled(tasks);
    let field = harnesses.map((harness) => ({ harness, greens: 0 }));

    for (let round = 0; field.length > 1 && unseen.length > 0; round++) {
      const batch = unseen.splice(0, params.first * 2 ** round);
      const scored = await lab.wave(field, async ({ harness, greens }) => {
        const runs = await lab.wave(batch, (task) => lab.run(harness, task));
        return { harness, greens: greens + runs.filter(({ outcome }) => outcome === "green").length };
      });
      field = scored.sort((a, b) => b.greens - a.greens).slice(0, Math.ceil(scored.length / 2));
      await lab.decide(
        `kept after round ${round}`,
        field.map(({ harness }) => harness.name),
      );
    }
    // The winner was chosen on these very runs, so it still has to be proven: "ralph compare" on fresh tasks.
    return { winner: field[0]?.harness.name };
  },
};
