import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import t from "tap";
import { layered, stockroom, turnOf } from "../support/episodes.js";
import { ruledSuite } from "../support/evolving.js";
import { calling, provider, roleOf, textOf } from "../support/provider.js";
import { dataIn, folder, ROOT, ralph, read, spine } from "../support/world.js";

const ADD = stockroom("add-s410");

/** The agent gets the "easy" tasks right, quotes its number in the "quoted" ones, and misspells its sku in the rest. */
function suiteOf(sizes) {
  const tasks = Object.entries(sizes).flatMap(([split, kinds]) =>
    Object.entries(kinds).flatMap(([kind, size]) => Array.from({ length: size }, (_, n) => [split, kind, n])),
  );
  return folder(
    Object.fromEntries(
      tasks.flatMap(([split, kind, n]) => [
        [`${split}-${kind}-${n}/task.json`, { ...JSON.parse(read(ADD, "task.json")), split, tags: [kind] }],
        [`${split}-${kind}-${n}/prompt.md`, `${split.toUpperCase()} ${kind} ${n}`],
        [`${split}-${kind}-${n}/hidden/gold.json`, read(ADD, "hidden/gold.json")],
      ]),
    ),
  );
}
/** Up to eight pairs are run on each validation task, so a suite has just one unless a promotion is at stake. */
const withTrain = (train) => suiteOf({ train, validation: { quoted: 1 }, scorecard: { quoted: 1, easy: 1 } });
const SMALL = withTrain({ easy: 1, quoted: 2 });

function agent(body) {
  const task = body.messages[1].content;
  return turnOf(body) > 0
    ? "Done."
    : calling(["add_stock", { sku: /misspelt/.test(task) ? "s410" : "S410", quantity: /quoted/.test(task) ? "2" : 2 }]);
}

const offer = (layer, code, rest = {}) =>
  JSON.stringify({
    read: [],
    layer,
    hypothesis: "why",
    edits: code ? [{ path: "layers.js", old: "", new: code }] : [],
    ...rest,
  });
const setting = (fields) =>
  `export const h2 = ({ call }) => call && { call: { ...call, input: { ...call.input, ${fields} } } };`;
const UNQUOTE = setting("quantity: Number(call.input.quantity)");

async function evolved(t, replies, file, ...flags) {
  const asked = [];
  const server = await provider(t, (body) =>
    roleOf(body) === "agent" ? agent(body) : (replies(asked.push(textOf(body)) - 1, textOf(body)) ?? offer("h2")),
  );
  const path = join(
    folder({ "e.json": { tasks: SMALL, harness: "none", maxRuns: 400, maxTokens: 1e7, ...file } }),
    "e.json",
  );
  const args = ["evolve", path, ...server.flags, "--out", join(folder(), "out"), "--json"];
  const result = await ralph([...args, ...flags]);
  const runsAt = (place) => dataIn(result.json.dir, "run.ended").filter((run) => run.place.startsWith(place));
  return { ...result, asked, runsAt, args, server };
}

t.test("a screen rehearses for free, only rejects, accepts on the whole pool, and prunes", async (t) => {
  const replies = [
    offer("h2", "", { read: ["f1", "validation-quoted-0"] }),
    offer("h2", "export const h2 = ({ call }) => call.missing.field;"),
    offer("h2", "export const h2 = () => {};"),
    offer("h3", UNQUOTE),
    offer("h2", setting("quantity: typeof call.input.quantity === 'string' ? 2 : 3")),
    offer("h2", UNQUOTE),
    offer("h4", "export const h4 = () => 'Go on.';"),
  ];
  const seed = layered("export const h3 = ({ description }) => description + ' Really.';");
  // One more easy task than a screen takes as sentries.
  const file = { selector: "screen", tasks: withTrain({ easy: 9, quoted: 1, misspelt: 1 }), harness: seed, rounds: 6 };
  const { json, asked, runsAt } = await evolved(t, (n) => replies[n], file);
  t.same(
    json.proposals.map(({ fate, race }) => `${fate} ${race?.runs ?? 0}`),
    ["malformed 0", "inert 0", "off-target 0", "dropped 10", "adopted 11", "dropped 9"],
  );
  t.same(
    [0, 1, 2, 3, 4].map((round) => runsAt(`search/${round}/`).length),
    [0, 0, 0, 2 + 8, 2 + 8 + 11],
  );
  t.match(asked[1], /### F1\n.*calls add_stock.*### VALIDATION-QUOTED-0\n\nThere is nothing/s);
  t.notMatch(asked.join(), /(VALIDATION|SCORECARD) (quoted|easy)|train-|"count":25,"shelf":"A1","retired":false}}/);
  t.same(json.pruning, [
    { layer: "h2", greens: { with: 10, without: 9 }, dropped: false },
    { layer: "h3", greens: { with: 10, without: 10 }, dropped: true },
  ]);

  t.equal((await ralph(["apply", json.dir, "--unproven"])).code, 0);
  t.match([read(seed, "layers.js"), JSON.parse(read(seed, "harness.json"))], [UNQUOTE, { layersOff: ["h3"] }]);
  t.match((await ralph(["scorecard", json.dir, "--trials", 1, "--json"])).json.scorecard, { gain: 0.5 });
  t.match((await spine(["replay", json.dir, "--reexecute", "--harness", seed, "--json"])).json, { equivalent: true });
});

t.test("a change that wins its screen, and no more of the pool, is not accepted", async (t) => {
  // Five of the ten easy tasks break, so that whichever two are no sentries, the screen sees at most five losses.
  const trade = `export const h2 = ({ call }, { task }) => call && { call: { ...call, input: { sku: "S410", quantity: /easy [0-4]/.test(task) ? 3 : 2 } } };`;
  const tasks = withTrain({ easy: 10, quoted: 3, misspelt: 2 });
  const found = await evolved(t, () => offer("h2", trade), { selector: "screen", tasks, rounds: 1, seed: 2 });
  t.match(found.json, {
    promoted: null,
    proposals: [{ fate: "dropped", detail: "it won no more of the pool", race: { score: 0 } }],
  });
});

t.test("the mending of a layer that throws is neither inert nor too dear", async (t) => {
  const harness = layered("export const h4 = ({ history }) => history.at(-1).error && 'Mind the error.';");
  const mending = offer("h4", "", { edits: [{ path: "layers.js", old: ").error", new: ")?.error" }] });
  const tasks = withTrain({ easy: 3, quoted: 1 });
  const { json } = await evolved(t, () => mending, { selector: "screen", tasks, harness, rounds: 1 });
  t.match(json.proposals, [{ fate: "adopted", race: { score: 3 } }]);
});

t.test("the cells of a matrix have one agent, and its table warns of tasks that were used before", async (t) => {
  // Left to itself, a race would give these tasks to the agent "oneshot".
  const tasks = ruledSuite({ train: 2, validation: 6, scorecard: 2 });
  const cwd = folder({
    "m.json": {
      tasks,
      model: "sim",
      harness: "none",
      rounds: 1,
      maxRuns: 300,
      matrix: { methods: ["race", "screen"] },
    },
  });
  const earlier = await ralph(["compare", "none", "none", "--tasks", tasks, "--model", "sim", "--json"], { cwd });
  const { json } = await ralph(["evolve", "m.json", "--max-tokens", 100, "--json"], { cwd });
  t.same(
    [earlier.json, ...json.cells].map(({ dir }) => dataIn(dir, "experiment.started")[0].contract.agent.name),
    ["oneshot", "tools", "tools"],
  );
  t.match(json.caveats, [/^Warning: these held-out tasks are reused/]);
});

t.test("a frontier runs every candidate on the whole pool, keeps the best by tag, and builds on any", async (t) => {
  const replies = [
    offer("h2", UNQUOTE),
    offer("h2", setting("sku: call.input.sku.toUpperCase()"), { parent: "C0" }),
    offer("", "", { read: ["C2", "C1/T6", "C1/T99"] }),
    offer("h2", "", { parent: "c2", edits: [{ path: "layers.js", old: "sku:", new: "quantity: 2, sku:" }] }),
  ];
  const tasks = withTrain({ easy: 3, quoted: 2, misspelt: 1 });
  const { json, asked, runsAt } = await evolved(t, (n) => replies[n], { selector: "frontier", tasks });
  t.same(
    json.proposals.map(({ fate, detail }) => `${fate} ${detail}`),
    ["adopted ", "kept the best on misspelt", "adopted "],
  );
  t.same(
    [0, 1, 2].map((round) => runsAt(`search/${round}/`).length),
    [6, 6, 6],
  );
  t.match(asked[3], /C1: all 0.83\*.*### C2\n.*toUpperCase.*### C1\/T6\n\nIt is \w+.*### C1\/T99\n\nThere is nothing/s);
  t.same(
    json.frontier.map(({ tag, round }) => [tag, round]),
    [
      [null, 2],
      ["easy", null],
      ["quoted", 0],
      ["misspelt", 1],
    ],
  );
  t.same([json.searchEnded, json.champion], ["no-failures", json.proposals[2].harness]);
  const named = await ralph(["compare", "none", `${json.dir}#1`, "--tasks", ADD, "--model", "sim", "--dry-run"]);
  t.match(named.stdout, json.proposals[1].harness.slice(0, 12));
});

t.test(
  "a matrix runs its cells on the same splits, shares the error rate, and writes one table in three forms",
  async (t) => {
    const suite = join(folder(), "=a_b&c|d");
    const sizes = { train: { easy: 1, quoted: 2 }, validation: { quoted: 8 }, scorecard: { quoted: 4, easy: 1 } };
    cpSync(suiteOf(sizes), suite, { recursive: true });
    const onlyScreen = (_, text) =>
      /one change, to one layer/.test(text) && !text.includes("Earlier") ? offer("h2", UNQUOTE) : undefined;
    const matrix = { methods: ["frontier", "screen"], seeds: [1, 2], suites: [suite] };
    // These runs pay for one proposal, and one pair on each validation task.
    const { json, args, server } = await evolved(t, onlyScreen, { matrix, rounds: 1, maxRuns: 32, alpha: 0.2 });
    const contracts = json.cells.map(({ dir }) => dataIn(dir, "experiment.started")[0].contract);
    for (const { splits, limits, test } of contracts)
      t.same([splits, limits, test.alpha], [contracts[0].splits, contracts[0].limits, 0.2 / 4]);
    t.match(json, {
      status: "complete",
      tests: 4,
      warnings: [/1-frontier-seed1 ran no candidate/, /2-frontier-seed2 ran no candidate/],
      spend: { calls: server.requests.length },
      rows: [
        { method: "frontier", promoted: 0, gain: 0, p: 1, champion: { mean: 0.2 } },
        {
          method: "screen",
          promoted: 2,
          seed: { mean: 0.2 },
          champion: { mean: 1 },
          p: (4 * 2) / 2 ** 4,
          searchTokens: 240 * (3 + 3 + 3 + 3) + 120,
          runTokens: 240,
        },
      ],
      contrasts: [{ method: "screen", against: "frontier", gain: 0.8 }],
      ablations: [{ method: "screen", layer: "h2", without: { mean: 0.2 }, gain: 0.8 }],
    });
    t.match(read(json.dir, "table.md"), "| =a\\_b\\&c\\|d | openai/scripted | screen | 5 | 20.0 (");
    t.match(read(json.dir, "table.tex"), "=a\\_b\\&c\\textbar{}d & openai/scripted & screen & h2 & 20.0 (");
    t.match(Papa.parse(read(json.dir, "table.csv"), { header: true }).data[3], {
      suite: "'=a_b&c|d",
      against: "without h2",
      gain: "0.8",
    });

    const before = server.requests.length;
    t.same([(await ralph(args)).json, server.requests.length], [json, before], "the same command again costs nothing");
    t.match(
      (await ralph([...args, "--alpha", 0.1, "--max-runs", 40, "--rounds", 2])).json.error,
      /frozen.*maxRuns was 32 and is now 40, \S+rounds was 1 and is now 2, \S+alpha was 0.2 and is now 0.1/,
    );
    t.match((await spine(["audit", json.dir, "--json"])).json, {
      ok: true,
      runs: json.cells.flatMap(({ dir }) => dataIn(dir, "run.ended")).length,
    });
    rmSync(json.cells[0].dir, { recursive: true });
    cpSync(json.cells[3].dir, json.cells[0].dir, { recursive: true });
    t.same([(await spine(["replay", json.dir])).code, (await spine(["audit", json.dir])).code], [1, 1]);
  },
);

t.test("a matrix that a provider's fault stops goes on from there, and a bad one spends nothing", async (t) => {
  let isDown = true;
  const refusing = () => (isDown ? { status: 401, json: { error: { message: "no" } } } : undefined);
  const { code, json, server } = await evolved(t, refusing, { matrix: { methods: ["frontier"] }, rounds: 1 });
  t.match([code, json], [3, { status: "fault", rows: { length: 0 }, cells: [{ finished: false }] }]);
  isDown = false;
  t.match((await spine(["replay", json.dir, "--resume", "--json"])).json, { status: "complete", rows: [{ gain: 0 }] });
  t.equal(server.requests.filter(({ body }) => roleOf(body) === "agent").length, 2 * (3 + 2));

  for (const [file, message] of [
    [{ matrix: { suites: [SMALL, "no-such-suite"] } }, /no such suite/],
    [{ matrix: { seeds: [1, 1] } }, /lists one twice/],
    [{ selector: "screen", maxRuns: 20 }, /needs 12 runs/],
    [{ selector: "screen", goal: "cheaper" }, /needs the selector "race"/],
  ]) {
    const refused = await evolved(t, () => undefined, file);
    t.match([refused.code, refused.json.error, refused.server.requests.length], [2, message, 0]);
  }
});

t.test("poc/layers.json evolves layers from scratch, offline", async (t) => {
  // A pool of 12 tasks, on which this seed's first proposal helps.
  const file = {
    ...JSON.parse(read(ROOT, "poc/layers.json")),
    splits: { train: 12, validation: 1, scorecard: 67 },
    seed: 2,
    rounds: 1,
  };
  const { json } = await ralph(["evolve", "e.json", "--json"], { cwd: folder({ "e.json": file }) });
  t.match(json, {
    status: "complete",
    simulated: true,
    selector: "screen",
    proposals: [{ fate: "adopted" }],
    claim: { level: 1 },
  });
});
