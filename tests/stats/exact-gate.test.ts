import fc from "fast-check";
import t from "tap";
import { ThresholdTest } from "../../src/lab/threshold-test.js";
import { testOf } from "../../src/methods/shared/test-settings.js";
import { NOTHING } from "../../src/record/spend.js";
import { compareCosts } from "../../src/record/usage.js";
import { Draws } from "../../src/stats/draws.js";
import { gaffkeLowerBound, gaffkeP } from "../../src/stats/gaffke.js";
import { signFlip } from "../../src/stats/paired.js";
import { tOf } from "../../src/stats/student.js";
import { compareIn } from "../support/worlds.js";

const test = testOf({}, "exact");
const repeated = (count, value) => Array(count).fill(value);
const shareOf = async (count, holds) => {
  let held = 0;
  for (let seed = 0; seed < count; seed++) held += Number(await holds(seed));
  return held / count;
};

t.test("on wins, ties and losses Gaffke's test is the exact sign test", async (t) => {
  const signs = fc.array(fc.constantFrom(-1, 0, 1, 1), { maxLength: 300, size: "max" });
  const agrees = (xs) => Math.abs(gaffkeP(xs) - signFlip(xs)) < 1e-9;
  t.doesNotThrow(() => fc.assert(fc.property(signs, agrees), { seed: 1 }));
  const many = [...repeated(2080, 1), ...repeated(2000, -1)];
  t.ok(agrees(many), "also where unlikely states are left out");
});

t.test("on fractions it gives what its definition does", async (t) => {
  // With no loss but the added one, the chance is the product of 1 / (1 + x).
  t.equal(gaffkeP([0.5, 0.25]).toFixed(9), (1 / 1.5 / 1.25).toFixed(9));
  const random = new Draws("weights").stream();
  const xs = [0.9, -0.2, 0.4, 0, 0.7, -0.6, 0.3];
  const simulated = await shareOf(
    40_000,
    () => [...xs, -1].reduce((sum, x) => sum - Math.log(random()) * (x - 0.05), 0) <= 0,
  );
  t.ok(Math.abs(gaffkeP(xs, 0.05) - simulated) < 0.01);
  // Twenty ties leave room for a share of losses that would be missed one time in twenty.
  t.equal(gaffkeLowerBound(repeated(20, 0), 0.05).toFixed(3), (0.05 ** (1 / 20) - 1).toFixed(3));
});

const NULLS = {
  even: (random) => (random() < 0.5 ? 1 : -1),
  "many small wins, and a rare outright loss": (random) => (random() < 0.9 ? 1 / 9 : -1),
  "half wins": (random) => (random() < 2 / 3 ? 0.5 : -1),
  "rare outright wins": (random) => (random() < 0.1 ? 1 : -1 / 9),
  "three trials": (random) => [1, 2, 3].reduce((sum) => sum + Number(random() < 0.7) - Number(random() < 0.7), 0) / 3,
};

/** Whether the gate rejects a mean of zero, on tasks that come until their costs reach the budget. */
function isFooled(draw, random, budget, costOf) {
  const gate = new ThresholdTest(0, test, test.early.above);
  for (let spent = 0; spent < budget; ) {
    const x = draw(random);
    gate.add({ x, pairs: 3 });
    spent += costOf(x);
  }
  gate.finish();
  return gate.rejects;
}

t.test(
  "the exact gate is fooled at most as often as alpha, also by a skewed null and by costs that follow results",
  async (t) => {
    const random = new Draws("nulls").stream();
    const costs = { even: () => 1, "dear wins": (x) => (x > 0 ? 1.9 : 0.1), "dear losses": (x) => (x > 0 ? 0.5 : 5) };
    const rates = [];
    for (const [name, draw] of Object.entries(NULLS))
      for (const [cost, costOf] of Object.entries(costs)) {
        rates.push(await shareOf(1500, () => isFooled(draw, random, 30, costOf)));
        t.ok(rates.at(-1) < 0.062, `${name}, ${cost}: ${rates.at(-1)}`);
      }
    t.ok(Math.max(...rates) > 0.035, "and it does spend its alpha");
    const skewed = NULLS["many small wins, and a rare outright loss"];
    t.ok(
      (await shareOf(500, () => signFlip(repeated(12).map(() => skewed(random))) <= 0.05)) > 0.2,
      "unlike a sign flip",
    );
  },
);

/** Two systems that differ on 22 tasks in 100, as real ones do. B is ten points ahead. */
const AHEAD = [...repeated(16, [0, 1]), ...repeated(6, [1, 0]), ...repeated(78, [1, 1])];

t.test("on 100 tasks it finds ten points about twice as often as the bets, and its bounds agree", async (t) => {
  const power = (gate) =>
    shareOf(150, async (seed) => {
      const { decision, interval } = await compareIn({ recorded: AHEAD, tasks: 100, gate }, seed);
      if ((decision === "better") !== interval[0] >= 0) t.fail(`${decision} with ${interval}`);
      return decision === "better";
    });
  t.ok((await power("exact")) > 0.55);
  t.ok((await power("betting")) < 0.4);
});

t.test("a lost cause stops early, and a loss of ten points seldom ends with no word of it", async (t) => {
  t.match(await compareIn({ recorded: [[1, 1]], tasks: 200 }, 1), { stopped: "hopeless", lean: null });
  t.ok((await compareIn({ recorded: [[1, 1]], tasks: 200 }, 1)).units < 50);
  t.match(await compareIn({ recorded: [[1, 0]], tasks: 200 }, 1), { decision: "worse", units: 8 });
  const recorded = AHEAD.map(([a, b]) => [b, a]);
  const named = await shareOf(100, async (seed) => {
    const { decision, lean } = await compareIn({ recorded, tasks: 100 }, seed);
    return decision === "worse" || lean === "worse";
  });
  t.ok(named > 0.75, String(named));
});

t.test("Student's t has its tabled values", async (t) => {
  t.same(
    [
      [0.025, 1],
      [0.025, 2],
      [0.025, 10],
      [0.05, 29],
      [0.001, 39],
    ].map(([tail, degrees]) => tOf(tail, degrees).toFixed(3)),
    ["12.706", "4.303", "2.228", "1.699", "3.313"],
  );
});

t.test("a saving counts only if it is in the greens too, and in the total", async (t) => {
  const run = (isGreen, usd) => ({ isGreen, spend: { ...NOTHING, usd, inputTokens: 1 }, seconds: 1 });
  const costs = (b) =>
    compareCosts(
      repeated(30).map((_, task) => ({ unit: task, a: run(task < 20, 1), b: b(task) })),
      0.05,
    );
  const noise = (task) => (task % 2 ? 1.2 : 1 / 1.2);
  t.match(
    costs((task) => run(task < 20, 0.75 * noise(task))),
    { decision: "cheaper", typical: 0.75, perGreen: { a: 1.5 } },
  );
  t.match(
    costs((task) => run(task < 20, 1.5 * noise(task))),
    { decision: "dearer" },
  );
  t.match(
    costs((task) => run(task < 20, noise(task))),
    { decision: "inconclusive", savesByFailing: false },
  );
  for (const [name, b] of Object.entries({
    "always gives up": () => run(false, 0.1),
    "gives up on half": (task) => (task % 2 ? run(false, 0) : run(task < 20, 1)),
    "gives up where it would fail": (task) => run(task < 20, task < 20 ? 1 : 0.1),
    "is cheap and passes few": (task) => run(task < 5, 0.5),
  }))
    t.match(costs(b), { decision: "inconclusive", savesByFailing: true }, name);
  t.match(
    costs((task) => run(task < 20, task === 29 ? 40 : 0.5)),
    { decision: "inconclusive" },
    "one very dear task",
  );
});
