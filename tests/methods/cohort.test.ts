import t from "tap";
import { testArms } from "../../src/methods/cohort/arm-test.js";
import { chat, code, provider, roleOf, textOf } from "../support/provider.js";
import { addTask, BROKEN, blob, dataIn, FIXED, folder, ralph, spine, write } from "../support/world.js";

t.jobs = 2;

const suite = folder(
  addTask("a", {
    "task.json": { judge: "grep -q 'a + b' add.js" },
    "notes/fact/a.md": "THE-FACT.\n\nAnd more words.",
    "hidden/gold": "HIDDEN-GOLD",
  }),
);
const BLIND = {
  shape: "refine",
  attempts: 3,
  recallKinds: [],
  recallCount: 3,
  compress: "none",
  beforeAttempt: ["recall"],
  afterRed: [],
  onGreen: [],
};
const SEEING = { ...BLIND, recallKinds: ["fact"] };
const { attempts: _, ...REVISED } = SEEING;

/** Runs a cohort whose agent passes exactly when it is shown the fact, and whose calls cost by their length. */
async function cohort(t, file, roles, catalog = { knob: "recallKinds", toggle: ["fact"] }) {
  const cwd = folder({
    "c.json": { tasks: suite, lineages: 1, generations: 4, catalog: "m", ...file },
    "m/a.json": catalog,
  });
  const asked = { agent: [], author: [], reviser: [], extractor: [] };
  const { flags, requests } = await provider(t, (body, n) => {
    const role = roleOf(body);
    const text = textOf(body);
    const reply =
      roles[role]?.(asked[role].length, cwd) ?? code(text.includes("THE-FACT") ? FIXED : `${BROKEN}// ${n}\n`);
    asked[role].push(text);
    return chat(typeof reply === "string" ? reply : JSON.stringify(reply), { input: text.length });
  });
  const result = await ralph(["cohort", "c.json", ...flags, "--json"], { cwd });
  const turns = dataIn(result.json.dir, "decision.made")
    .map(({ decision }) => decision)
    .filter(({ kind }) => kind === "turn");
  const knobsOf = (ref) => JSON.parse(blob(result.json.dir, ref)).knobs;
  return {
    ...result,
    turns,
    asked,
    requests,
    knobsOf,
    story: turns.map(({ origin, outcome }) => `${origin} ${outcome}`),
  };
}

t.test("arms are tested over their lineages, so more generations prove nothing", async (t) => {
  const harness = folder({ "harness.json": { recallKinds: ["fact"] } });
  const swept = (size) =>
    cohort(
      t,
      { arms: ["fixed", "fresh"], harness, attempts: 1, ...size },
      { author: () => ({ ...BLIND, attempts: 1 }) },
    );
  const { json } = await swept({ lineages: 6, generations: 2 });
  t.match(json.test, { unit: "lineage", alpha: 0.05, lineagesNeeded: 6 });
  t.match(json.test.contrasts, [{ a: "fixed", b: "fresh", gain: -1, decision: "worse", p: 2 / 64 }]);
  t.match((await spine(["report", json.dir])).stdout, /error rate of 5% over 1 contrast: fixed beats fresh/);
  const few = await swept({ lineages: 1, generations: 12 });
  t.match(few.json.test.contrasts, [{ gain: -1, decision: "inconclusive" }]);
  t.match((await spine(["replay", few.json.dir])).stdout, /no difference can be shown.*at least 6/);
  t.equal((await swept({ lineages: 6, generations: 2, maxTokens: 10 })).json.test, null);
});

t.test(
  "the error rate is divided among the contrasts, and a run without evidence counts against a finding",
  async (t) => {
    const arm = (name, outcome) => ({ arm: name, lineages: Array(6).fill([outcome]) });
    const decisionOf = (...arms) => testArms(arms).contrasts[0].decision;
    t.equal(decisionOf(arm("fresh", "red"), arm("fixed", "green")), "better");
    t.equal(decisionOf(arm("fresh", "red"), arm("fixed", "green"), arm("ungated", "red")), "inconclusive");
    t.equal(decisionOf(arm("fresh", "judge-fault"), arm("fixed", "green")), "inconclusive");
  },
);

t.test("fixed never authors, and fresh inherits nothing", async (t) => {
  const harness = folder({ "harness.json": { recallKinds: ["fact"] } });
  const { json, asked } = await cohort(
    t,
    { arms: ["fixed", "fresh"], harness },
    { author: (n) => (n === 0 ? SEEING : BLIND) },
  );
  t.match(json.arms, { fixed: { early: 1, late: 1 }, fresh: { early: 0.5, late: 0 } });
  t.same([asked.author.length, new Set(asked.author).size], [4, 1]);
});

t.test("ungated mutates its last harness whatever the verdict, and each mutant's parent runs too", async (t) => {
  const { story, json, turns } = await cohort(t, { arms: ["ungated"] }, { author: () => SEEING });
  t.same(story, ["authored green", "mutant red", "mutant green", "mutant red"]);
  t.same(
    turns.slice(1).map(({ parent }) => parent),
    turns.slice(0, -1).map(({ executed }) => executed),
  );
  t.same(json.attribution.recallKinds, {
    pairs: 3,
    flips: [{ green: ["fact"], notGreen: [], count: 3 }],
    status: "flipped",
  });
  t.same(json.attribution.compress, { pairs: 0, flips: [], status: "unproven" });
});

t.test("gated-verbatim authors until a green, and then a red mutant replaces nothing", async (t) => {
  const { story, turns, json } = await cohort(
    t,
    { arms: ["gated-verbatim"] },
    { author: (n) => (n === 0 ? BLIND : SEEING) },
  );
  t.same(story, ["authored red", "authored green", "mutant red", "mutant red"]);
  t.same(
    turns.map(({ heir }) => heir),
    [null, ...Array(3).fill(turns[1].executed)],
  );
  t.equal(json.attribution.recallKinds.pairs, 2, "the flip across the re-authoring earns no credit");
});

t.test("in gated-verbatim a green mutant replaces its parent only if it is cheaper", async (t) => {
  const { turns, knobsOf } = await cohort(
    t,
    { arms: ["gated-verbatim"], generations: 3 },
    { author: () => SEEING },
    { knob: "compress", set: ["none", "sentence"] },
  );
  const compress = (ref) => knobsOf(ref).compress ?? "none";
  t.same(
    turns.map(({ harness, outcome, heir }) => [compress(harness), outcome, compress(heir)]),
    [
      ["none", "green", "none"],
      ["sentence", "green", "sentence"],
      ["none", "green", "sentence"],
    ],
  );
});

t.test("gated-rules learns only from greens, with receipts, counts and no leak", async (t) => {
  const extractor = () => ({
    rules: ["Recall facts.", "Write exports.add = (a, b) => a + b", "The gold is HIDDEN-GOLD."],
  });
  const { turns, asked, json, requests } = await cohort(
    t,
    { arms: ["gated-rules"], generations: 3 },
    { author: (n) => (n === 1 ? SEEING : BLIND), extractor },
  );
  t.equal(asked.extractor.length, 1);
  t.match(asked.extractor[0], /recallKinds: 1 pair, \["fact"\] beat \[\]\n- recallCount: 0 pairs, unproven/);
  t.same(
    asked.author.map((text) => text.includes("Recall facts.")),
    [false, false, true],
  );
  const green = dataIn(json.dir, "run.ended").find(({ outcome }) => outcome === "green");
  t.same(turns[2].rules, [{ text: "Recall facts.", earnedBy: [green.key] }]);
  t.equal(turns[1].rejectedRules.length, 2);
  t.equal(turns[1].cost.calls, 3, "authoring and extracting count towards the run's cost");
  t.notMatch(JSON.stringify(requests.map(({ body }) => body)), /HIDDEN-GOLD|gated|generation|lineage/);
});

t.test("an invalid authored harness fails before the agent spends anything", async (t) => {
  const forms = [
    { ...SEEING, judge: "true" },
    { ...SEEING, attempts: 4 },
    { ...SEEING, afterRed: ["remember"] },
    "I'd rather not.",
    `Sure:\n\`\`\`json\n${JSON.stringify(SEEING)}\n\`\`\``,
  ];
  const { story, asked, json, requests } = await cohort(
    t,
    { arms: ["fresh"], generations: 5 },
    { author: (n) => forms[n] },
  );
  t.same(story, [...Array(4).fill("authored invalid-harness"), "authored green"]);
  t.equal(asked.agent.length, 1);
  t.same(json.arms.fresh.counts.early, { passed: 0, total: 2 });
  t.match(dataIn(json.dir, "run.ended")[0].reason, 'unknown key "judge"');
  t.match(requests[0].body.response_format.json_schema.schema, {
    additionalProperties: false,
    properties: { attempts: { maximum: 3 } },
  });
});

t.test(
  "a run that is red twice revises its knobs, and what is inherited is as executed unless the file says",
  async (t) => {
    const revising = (inherit) =>
      cohort(
        t,
        { arms: ["gated-verbatim"], generations: 2, revision: true, inherit },
        { author: () => BLIND, reviser: () => REVISED },
        { knob: "recallCount", set: [1] },
      );
    const executed = await revising("executed");
    t.same(
      executed.turns.map(({ outcome, cost }) => [outcome, cost.calls]),
      [
        ["green", 5],
        ["green", 1],
      ],
    );
    t.same(executed.knobsOf(executed.turns[0].heir).recallKinds, ["fact"]);
    const authored = await revising("authored");
    t.same(
      authored.turns.map(({ outcome, cost }) => [outcome, cost.calls]),
      [
        ["green", 5],
        ["green", 4],
      ],
    );
    t.equal(authored.json.attribution.recallCount.pairs, 0, "a revised pair earns no credit");
  },
);

t.test("a revision that touches a limit is refused, and the run goes on as it was", async (t) => {
  const { story, asked, json } = await cohort(
    t,
    { arms: ["fresh"], generations: 2, revision: true },
    { author: () => BLIND, reviser: () => ({ ...REVISED, attempts: 9 }) },
  );
  t.same([story, asked.agent.length], [["authored red", "authored red"], 6]);
  t.match(dataIn(json.dir, "harness.revised")[0].refused, 'unknown key "attempts"');
});

t.test("an edit to the catalog lands on the spine and takes effect at the next generation", async (t) => {
  const edits = { 1: { knob: "compress", set: ["sentence", "paragraph"] }, 3: "{ broken" };
  const agent = (n, cwd) => {
    if (edits[n]) write(cwd, { "m/a.json": edits[n] });
    return code(FIXED);
  };
  const { turns, json } = await cohort(t, { arms: ["ungated"] }, { author: () => SEEING, agent });
  t.same(
    turns.slice(1).map(({ pair }) => pair.change.knob),
    ["recallKinds", "compress", "compress"],
  );
  t.match(json.warnings, [/changed at generation 2/, /not read at generation 3.*a\.json/]);
  t.same((await spine(["replay", json.dir, "--json"])).json, json, "and a replay does not read the folder again");
});

t.test("a generation with no green gets a warning, or stops the cohort", async (t) => {
  const warned = await cohort(t, { arms: ["fresh"], generations: 2 }, { author: () => BLIND });
  t.match([warned.turns.length, warned.stderr], [2, /warning: no run of generation 0 was green/]);
  const stopped = await cohort(t, { arms: ["fresh"], onAllRed: "stop" }, { author: () => BLIND });
  t.match([stopped.turns.length, stopped.json.warnings], [1, [/so the cohort stopped/]]);
});

t.test("each role has its own frozen model and request fields", async (t) => {
  const other = await provider(t, () => JSON.stringify(SEEING));
  const roles = { author: { model: "vllm/small", baseUrl: other.url, reasoningEffort: "low", extra: { top_k: 5 } } };
  const { requests } = await cohort(t, { arms: ["fresh"], generations: 2, temperature: 0.1, roles }, {});
  t.match(other.requests[0].body, { model: "small", reasoning_effort: "low", top_k: 5, temperature: undefined });
  t.match(requests[0].body, { model: "scripted", temperature: 0.1, top_k: undefined });
});
