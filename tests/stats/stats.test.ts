import fc from "fast-check";
import t from "tap";
import { SequentialTest } from "../../src/lab/sequential-test.js";
import { testOf } from "../../src/methods/shared/test-settings.js";
import { claimOf } from "../../src/record/claims.js";
import { lowerBound, upperBound, Wealth } from "../../src/stats/betting.js";
import { Draws } from "../../src/stats/draws.js";
import { bootstrap, rateInterval, signFlip } from "../../src/stats/paired.js";
import { detectableGain, tasksToDetect } from "../../src/stats/power.js";
import { mean, total } from "../../src/stats/sums.js";
import { splitsOf, unitsOf } from "../../src/tasks/splits.js";
import { BLANK_TASK } from "../../src/tasks/task.js";
import { compareIn, evolveIn, reshuffling, shiftFor, shifting, single } from "../support/worlds.js";

const bets = testOf({});
const over = async (seeds, play) => {
  const results = [];
  for (let seed = 0; seed < seeds; seed++) results.push(await play(seed));
  return results;
};
const share = (results, holds) => results.filter(holds).length / results.length;

t.test("a gambler who may stop at any moment is fooled at most as often as alpha, also by a skewed null", async (t) => {
  const random = new Draws("nulls").stream();
  const nulls = { even: () => (random() < 0.5 ? 1 : -1), skewed: () => (random() < 0.9 ? 1 / 9 : -1) };
  for (const [name, draw] of Object.entries(nulls)) {
    for (const pairs of [1, 4]) {
      const wealths = await over(
        1000,
        () =>
          new Wealth(
            0,
            bets,
            Array.from({ length: 150 }, () => ({ x: draw(), pairs })),
          ),
      );
      const fooled = share(wealths, (wealth) => wealth.rejects(0.05));
      t.ok(fooled > 0 && fooled <= 0.06, `${name}, ${pairs} pairs: ${fooled}`);
    }
  }
});

t.test("five clean wins of four pairs are proof, and four are not", async (t) => {
  const wins = (tasks) => new Wealth(0, bets, Array(tasks).fill({ x: 1, pairs: 4 }));
  t.same([wins(4).rejects(0.05), wins(5).rejects(0.05)], [false, true]);
  t.equal(wins(2).tasksToReject(0.05), 5);
  t.same(
    [2, 3].map((left) => wins(2).couldReject(0.05, Array(left).fill({ pairs: 4 }))),
    [false, true],
  );
});

t.test("the bounds agree with the test about zero", async (t) => {
  const differences = fc.array(
    fc.record({ x: fc.constantFrom(-1, 0, 0.5, 1, 1, 1), pairs: fc.integer({ min: 1, max: 4 }) }),
    { maxLength: 40, size: "max" },
  );
  const agrees = (xs) => {
    const lower = lowerBound(xs, bets, 0.05);
    return new Wealth(0, bets, xs).rejects(0.05) === lower >= 0 && lower >= -1 && upperBound(xs, bets, 0.05) <= 1;
  };
  t.doesNotThrow(() => fc.assert(fc.property(differences, agrees), { seed: 1, numRuns: 200 }));
});

t.test("the sign-flip test equals a count over every choice of signs", async (t) => {
  const counted = (xs) => {
    const sums = xs.reduce((all, x) => all.flatMap((sum) => [sum + x, sum - x]), [0]);
    return sums.filter((sum) => sum >= total(xs) - 1e-9).length / sums.length;
  };
  const quarters = fc.array(
    fc.integer({ min: -4, max: 4 }).map((n) => n / 4),
    { maxLength: 10 },
  );
  t.doesNotThrow(() =>
    fc.assert(
      fc.property(quarters, (xs) => Math.abs(signFlip(xs) - counted(xs)) < 1e-9),
      { seed: 1 },
    ),
  );
});

t.test("the bootstrap and Wilson's interval give textbook values", async (t) => {
  // A resample of these misses both wins with chance 0.8^10.
  t.ok(Math.abs(bootstrap([1, 1, ...Array(8).fill(0)], 20_000, new Draws(1)) - 0.8 ** 10) < 0.01);
  t.same(
    rateInterval([...Array(8).fill(1), 0, 0], 0.025).map((end) => end.toFixed(2)),
    ["0.49", "0.94"],
  );
});

t.test("the tasks that the plan asks for find the gain about four times in five", async (t) => {
  for (const [gate, known] of [
    ["betting", {}],
    ["exact", { isExact: true, disagreement: 0.35 }],
  ]) {
    const design = { bets, alpha: 0.05, pairs: 1, mean: 0, ...known };
    const tasks = tasksToDetect(0.25, design);
    t.ok(Math.abs(detectableGain(tasks, design) - 0.25) < 0.015);
    const results = await over(100, (seed) =>
      compareIn({ edit: { shift: shiftFor(0.25) }, tasks, gate, patience: null }, seed),
    );
    const power = share(results, ({ decision }) => decision === "better");
    t.ok(power > 0.7 && power < 0.95, `${gate}: ${power}`);
  }
});

t.test(
  "in simulated worlds, edits that change nothing are seldom promoted, though the search adopts them",
  async (t) => {
    const small = { tasks: 40, runs: 300 };
    for (const world of [
      { propose: () => ({}) },
      { propose: reshuffling(0.5) },
      { propose: reshuffling(0.5), gate: "bootstrap" },
      { propose: () => ({}), hideReds: 0.2 },
    ]) {
      const results = await over(40, (seed) => evolveIn({ ...small, ...world }, seed));
      t.ok(share(results, ({ champion, seed }) => champion !== seed) > 0.4);
      t.ok(share(results, ({ promoted }) => promoted) <= 0.05);
      t.ok(results.every(({ runs }) => runs <= small.runs));
    }
  },
);

t.test("in a simulated world with real gains, the search finds them and its bounds hold", async (t) => {
  const results = await over(6, (seed) => evolveIn({ propose: shifting(0.5, 0.15, 0.25) }, seed));
  const promotions = results.filter(({ promoted }) => promoted);
  t.ok(total(promotions.map(({ trueGain }) => trueGain)) / results.length > 0.2);
  t.ok(share(promotions, ({ certification, trueGain }) => certification.interval[0] <= trueGain) > 0.9);
  t.ok(promotions.every(({ certification }) => certification.units === 50 && certification.pairs <= 200));
});

t.test("a candidate that hides its reds does not come out better", async (t) => {
  const results = await over(40, (seed) => compareIn({ edit: {}, tasks: 200, hideReds: 0.15, patience: null }, seed));
  t.ok(mean(results.map(({ gain }) => gain)) > 0.015, "dropping the missing pairs would flatter it");
  t.equal(
    share(results, ({ decision }) => decision === "better"),
    0,
  );
});

t.test("cost is a constraint on a better harness, and a goal of its own", async (t) => {
  const promotedIn = async (world, edit) =>
    share(
      await over(5, (seed) => evolveIn({ tasks: 60, runs: 400, propose: single(edit, 1), ...world }, seed)),
      ({ promoted }) => promoted,
    );
  t.equal(await promotedIn({}, { shift: 4, price: 1.5 }), 1);
  t.equal(await promotedIn({}, { shift: 4, price: 3 }), 0);
  t.equal(await promotedIn({ recipe: { races: [] } }, { shift: 4, price: 3 }), 0);
  const cheaper = { goal: "cheaper", test: { margin: 0.3 } };
  t.equal(await promotedIn(cheaper, { price: 0.5 }), 1);
  t.equal(await promotedIn(cheaper, { price: 0.5, shift: -4 }), 0);
  t.equal(await promotedIn({ ...cheaper, recipe: { races: [] } }, { shift: 4 }), 0);
});

t.test("a claim level needs the ones beneath it, and a simulated model stays at the first", async (t) => {
  const level = (met, simulated = false) =>
    claimOf(Object.fromEntries(met.map((each) => [each, true])), simulated).level;
  t.same(
    [[], [1], [1, 2], [1, 3], [1, 4, 5], [1, 3, 5], [1, 3, 4, 5], [1, 3, 4, 5, 6]].map((met) => level(met)),
    [0, 1, 2, 3, 1, 3, 5, 6],
  );
  t.equal(level([1, 3, 4, 5, 6], true), 1);
});

t.test("a harness that wins the large groups and loses the small ones as often is not found better", async (t) => {
  const random = new Draws("groups").stream();
  const outcome = (rate) => (random() < rate ? "green" : "red");
  const unit = (size, a, b) => ({
    pairs: Array.from({ length: size }, () => ({ trial: 0, a: outcome(a), b: outcome(b) })),
  });
  const decisions = await over(300, () => {
    const scale = new SequentialTest(bets);
    for (let n = 0; n < 100; n++) scale.add(random() < 0.5 ? unit(4, 0.35, 0.65) : unit(1, 0.65, 0.35));
    return scale.decision;
  });
  t.ok(share(decisions, (decision) => decision === "better") <= 0.05);
});

t.test("copies of a task are one unit, and so share a split", async (t) => {
  const task = (id, prompt, group) => ({ ...BLANK_TASK, id, prompt, settings: { judge: "true", group } });
  const tasks = [task("a", "One"), task("b", "One"), task("c", "Two"), task("d", "Two", "g"), task("e", "Three")];
  t.same(
    unitsOf(tasks, 0)
      .map(({ name, tasks }) => `${name}: ${tasks}`)
      .sort(),
    ["a: a,b", "e: e", "g: c,d"],
  );
  t.equal(Object.values(splitsOf(tasks, { train: 1, validation: 1, scorecard: 1 }, 0)).flat().length, 3);
});
