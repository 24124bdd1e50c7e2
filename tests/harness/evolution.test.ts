import t from "tap";
import { DEFAULT_KNOBS, formWithin, KNOBS, knobsApart } from "../../src/harness/form.js";
import { loadHarness, NO_HARNESS, storeHarness } from "../../src/harness/harness.js";
import { MAX_EPISODES, remember } from "../../src/harness/memory.js";
import { changed, changesOf, nextChange, readCatalog } from "../../src/harness/mutations.js";
import { admit, MAX_RULES } from "../../src/harness/rules.js";
import { attribution } from "../../src/methods/cohort/attribution.js";
import { Draws } from "../../src/stats/draws.js";
import { store } from "../support/trees.js";
import { folder } from "../support/world.js";

const catalog = readCatalog("mutations");

t.test("the catalog reaches every legal value of every knob, one knob at a time", async (t) => {
  const start = { ...DEFAULT_KNOBS, attempts: 5 };
  const reached = KNOBS.map((knob) => {
    const seen = new Map([[JSON.stringify(start[knob]), start]]);
    for (const knobs of seen.values()) {
      for (const change of changesOf(knobs, catalog, 5).filter((each) => each.knob === knob)) {
        const mutant = formWithin(5).parse(changed(knobs, change));
        if (knobsApart(knobs, mutant).join() !== knob) t.fail(`${JSON.stringify(change)} is not one knob apart`);
        if (!seen.has(JSON.stringify(change.to))) seen.set(JSON.stringify(change.to), mutant);
      }
    }
    return [knob, seen.size];
  });
  t.same(Object.fromEntries(reached), {
    shape: 2,
    attempts: 5,
    recallKinds: 16,
    recallCount: 8,
    compress: 3,
    beforeAttempt: 2,
    afterRed: 4,
    onGreen: 2,
  });
});

t.test("the least recently tried knob goes first, and then its least recently tried value", async (t) => {
  const tried = [];
  for (let turn = 0; turn < 4 * KNOBS.length; turn += 1)
    tried.push(nextChange(changesOf(DEFAULT_KNOBS, catalog, 3), tried, new Draws(turn)));
  const knobs = tried.map(({ knob }) => knob);
  t.same(knobs.slice(0, KNOBS.length).sort(), KNOBS.toSorted());
  t.same(knobs.slice(KNOBS.length), knobs.slice(0, -KNOBS.length));
  t.equal(new Set(tried.filter(({ knob }) => knob === "recallKinds").map(({ to }) => to.join())).size, 4);
});

t.test("a catalog cannot offer what the form forbids", async (t) => {
  for (const bad of [
    { knob: "judge", set: ["true"] },
    { knob: "afterRed", toggle: ["remember"] },
    { knob: "recallCount", set: [99] },
    { knob: "shape", step: [1] },
    { knob: "shape" },
  ]) {
    t.throws(() => readCatalog(folder({ "bad.json": bad })), /bad\.json/);
  }
});

t.test("a harness keeps its hash through storing and loading, and the empty one's is fixed", async (t) => {
  const harness = remember(
    { ...NO_HARNESS, knobs: { ...DEFAULT_KNOBS, recallCount: 1 }, rules: [{ earnedBy: ["k"], text: "a" }] },
    "note",
    store,
  );
  t.same(storeHarness(loadHarness(storeHarness(harness, store), store), store), storeHarness(harness, store));
  t.equal(store.text({ blob: storeHarness(NO_HARNESS, store).doc }), '{"knobs":{},"rules":[],"files":[]}');
});

const ANSWER = {
  taskId: "invoice-number",
  secret: ['return "QF/" + digits.padStart(7041, "0") + "::";', 'test("keeps a long one whole", check)', "Paris"],
  open: ["Write the invoice helper, and return a string."],
};

t.test("a rule may not quote the task, its tests or its answer", async (t) => {
  const leaks = [
    "On Invoice Number, recall facts.",
    "Prefix with QF/.",
    "Pad to 7041.",
    'End with "::".',
    "It keeps a long one whole.",
    "Say paris.",
    "Use digits.padStart(7041, 0)",
  ];
  for (const text of leaks) t.same(admit([], [text], ["k"], ANSWER).rules, [], text);
  t.equal(
    admit([], ["Recall fact notes before each attempt.", "Always return a string."], ["k"], ANSWER).rules.length,
    2,
  );
});

t.test("over hundreds of runs, rules and episodes stay under their caps, and deleting a rule is legal", async (t) => {
  let rules = [];
  let harness = NO_HARNESS;
  for (let run = 0; run < 300; run += 1) {
    ({ rules } = admit(
      rules,
      [...rules.map(({ text }) => text), `Rule ${run}.`, "x".repeat(201)],
      [`run/${run}`],
      ANSWER,
    ));
    harness = remember(harness, `episode ${run}`, store);
  }
  t.same([rules.length, harness.files.size], [MAX_RULES, MAX_EPISODES]);
  t.equal(store.text([...harness.files.values()].at(-1).file), "episode 299");
  t.same(admit(rules, ["Rule 1."], ["later"], ANSWER).rules, [{ text: "Rule 1.", earnedBy: ["run/1"] }]);
});

t.test("credit goes only to pairs that are one knob apart and are both evidence", async (t) => {
  const pair = {
    change: { knob: "compress", from: "none", to: "sentence" },
    parent: "green",
    mutant: "red",
    apart: ["compress"],
    revised: false,
  };
  t.same(attribution([pair, pair, { ...pair, mutant: "green" }]).compress, {
    pairs: 3,
    flips: [{ green: "none", notGreen: "sentence", count: 2 }],
    status: "flipped",
  });
  for (const spoilt of [{ apart: ["compress", "shape"] }, { revised: true }, { mutant: "judge-fault" }]) {
    t.same(attribution([{ ...pair, ...spoilt }]).compress, { pairs: 0, flips: [], status: "unproven" });
  }
  t.equal(attribution([pair]).shape.status, "unproven");
});
