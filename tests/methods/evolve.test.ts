import { join } from "node:path";
import t from "tap";
import { guarded } from "../../src/methods/evolve/guards.js";
import { SIZES } from "../../src/methods/evolve/recipe.js";
import {
  adding,
  answering,
  decisionsIn,
  evolved,
  proposal,
  quickSuite,
  ruledSuite,
  scripted,
} from "../support/evolving.js";
import { chat, textOf } from "../support/provider.js";
import { dataIn, eventsIn, folder, ralph, repository, spine, start, until, write } from "../support/world.js";
import { evolveIn, shiftFor, single } from "../support/worlds.js";

const MAGIC = adding("Say MAGIC.");
/** The fewest runs that buy a race: with six validation tasks, and with one. */
const FEW = ["--max-runs", 100];
const SEARCH = ["--max-runs", 60];

t.test("nothing of validation, the scorecard, hidden/ or solution/ reaches the proposer", async (t) => {
  for (const feedback of ["counts", "full"]) {
    const suite = quickSuite({ train: 2, validation: 1, scorecard: 1 }, () => ({ feedback }));
    const leak = adding("The validation-0 hidden marker stands in a line of more than eight words.");
    const { json, server } = await evolved(t, [adding("Be brief.", "x.md"), leak, MAGIC], SEARCH, { suite });
    const asked = server.proposals.join("\n");
    t.match(json.proposals, [{ fate: "undeclared-surface" }, { fate: "leak" }, { fate: "adopted", race: Object }]);
    t.match(asked, /TRAIN\d.*Answer: wrong.*Earlier proposals.*Be brief/s);
    t.notMatch(asked, /validation|scorecard|marker|closely|reference of|train-\d/i);
    const frozen = eventsIn(json.dir).find(({ data }) => data.decision?.kind === "frozen");
    const searched = eventsIn(json.dir, "run.started").filter(({ seq }) => seq < frozen.seq);
    t.same(new Set(searched.map(({ data }) => data.task)), new Set(["train-0", "train-1"]));
    t.notOk(server.requests.some(({ body }) => textOf(body).includes("SCORECARD")));
    t.notOk(server.requests.some(({ body }) => body.response_format && body.tools));
  }
});

t.test("each guard rejects before any run, and the rejection stays on the spine", async (t) => {
  for (const cases of [
    [
      ["no JSON at all", "malformed"],
      [proposal([{ path: "AGENTS.md", old: "absent", new: "MAGIC" }]), "malformed"],
      [adding("MAGIC", "skills/bare/SKILL.md"), "malformed"],
      [adding('{"attempts": 2}', "harness.json"), "undeclared-surface"],
      [adding("MAGIC ".repeat(400)), "too-large"],
    ],
    [
      [adding(" "), "duplicate"],
      [adding("On validation-3, say MAGIC."), "leak"],
      [adding('Pass "checks train-0 closely".'), "leak"],
      [adding("MAGIC: hidden marker stands in a LINE of more."), "leak"],
      [proposal([], { layer: "data" }), "abstained"],
    ],
  ]) {
    const { code, json } = await evolved(
      t,
      cases.map(([reply]) => reply),
      [],
      { suite: quickSuite({ train: 1, validation: 4 }) },
    );
    t.same(
      json.proposals.map(({ fate }) => fate),
      cases.map(([, fate]) => fate),
    );
    t.match({ code, ...json }, { code: 0, promoted: null, champion: json.seed, searchEnded: "no-ideas", runsUsed: 1 });
    t.match(
      (await spine(["show", json.dir, "--run", "search/4"])).stdout,
      /to the proposer.*from the proposer.*It was not told/s,
    );
  }
  const leaks = { leakIn: () => JSON.parse("") };
  const edits = [{ path: "AGENTS.md", old: "", new: "Fine." }];
  t.match(guarded(new Map(), edits, { surfaces: ["instructions"], sizes: SIZES, leaks, tried: new Set() }), {
    fate: "guard-failed",
  });
});

t.test("a champion that only fits the train tasks is unproven, whatever it predicted", async (t) => {
  const agent = (body) => (/VALIDATION[4-7]/.test(textOf(body)) ? "Answer: wrong" : answering(body));
  const { code, json } = await evolved(t, [MAGIC], [...FEW, "--wave", 6], { agent });
  t.match(
    { code, ...json },
    { code: 0, promoted: null, certification: { obstacles: ["unproven"] }, claim: { level: 1 } },
  );
  t.not(json.champion, json.seed);
  t.match(json.predictions.flips, { predicted: 1 });
  t.match((await spine(["replay", json.dir])).stdout, /^Unproven.*it would take about \d+ validation tasks/s);
});

t.test("a champion whose reds give no evidence is not promoted, though its gain is proven", async (t) => {
  const world = { propose: single({ shift: shiftFor(0.35) }, 1), runs: 1000, gate: "betting" };
  t.match(await evolveIn(world, 1), { promoted: String });
  const { promoted, certification } = await evolveIn({ ...world, hideReds: 1 }, 1);
  t.same([promoted, certification.obstacles], [null, ["no-evidence"]]);
  t.match(await evolveIn({ ...world, gate: "exact", hideReds: 1 }, 1), { promoted: null });
});

t.test("a budget that buys no search says so first, and goes on one rewrite", async (t) => {
  const { json, stderr, server } = await evolved(t, [MAGIC], ["--max-runs", 52]);
  t.match(stderr, "there will be one proposal");
  t.match(json, { promoted: String, searchEnded: "rewritten", proposals: { length: 1, 0: { race: null } } });
  t.match(server.proposals[0], "no second proposal");
  t.ok(json.runsUsed <= 52);
});

t.test("a dear or slow champion is not promoted, and a cheap one is where that is the goal", async (t) => {
  const priced = (tokens) => (body) => chat(answering(body), { input: textOf(body).includes("MAGIC") ? tokens : 100 });
  const dear = await evolved(t, [MAGIC], ["--max-runs", 52, "--cost-per", "run", "--max-time-ratio", 0.01], {
    agent: priced(300),
  });
  t.same([dear.json.promoted, dear.json.certification.obstacles], [null, ["too-costly", "too-slow"]]);
  const suite = ruledSuite({ train: 2, validation: 8 });
  const cheap = await evolved(t, [MAGIC], ["--max-runs", 70, "--goal", "cheaper"], { suite, agent: priced(5) });
  t.match(cheap.json, { promoted: String, goal: "cheaper" });
});

t.test(
  "the bootstrap gate is exact on few tasks, and shares its error rate among the registered candidates",
  async (t) => {
    const flags = ["--max-runs", 30, "--gate", "bootstrap"];
    const { json } = await evolved(t, [MAGIC], [...flags, "--surfaces", "instructions"]);
    t.ok(
      json.promoted && json.certification.interval[0] >= 0 && json.certification.interval[0] <= 2 * 0.05 ** (1 / 6) - 1,
    ); // Six wins: p = 1/64.
    t.match((await evolved(t, [MAGIC], [...flags, "--candidates", 4])).json, { promoted: null, alpha: 0.0125 });
  },
);

t.test("a kill and a resume, with other jobs, give the same decisions and buy nothing twice", async (t) => {
  const suite = ruledSuite({ train: 3, validation: 1 });
  const whole = await evolved(t, [MAGIC], [...SEARCH, "--jobs", 1], { suite });
  const out = join(folder(), "e");
  let killAt = Infinity;
  const isDue = () => dataIn(out, "run.ended").length >= killAt;
  // Once a kill is due the model falls silent, so that the experiment cannot end before it.
  const server = await scripted(t, [MAGIC], (body) => (isDue() ? () => {} : answering(body)));
  const args = ["evolve", "--tasks", suite, ...server.flags, ...SEARCH, "--out", out, "--jobs", 3];
  for (killAt of [5, 18]) {
    const { child, done } = start("ralph", args);
    await until(isDue);
    child.kill("SIGKILL");
    await done;
  }
  killAt = Infinity;
  t.equal((await ralph(args)).code, 0);
  const spendless = (dir) =>
    JSON.stringify(decisionsIn(dir), (key, value) => (key === "spend" || key === "cost" ? undefined : value));
  t.equal(spendless(out), spendless(whole.json.dir));
  t.ok(server.requests.length <= whole.server.requests.length + 6);
  t.equal((await spine(["audit", out])).code, 0);
});

t.test("a changed contract is refused by name, and more rounds are an amendment until certification", async (t) => {
  const out = join(folder(), "e");
  const { json, args, suite, server } = await evolved(
    t,
    [adding("Be brief."), MAGIC],
    ["--out", out, ...SEARCH, "--rounds", 1],
    { suite: ruledSuite({ train: 3, validation: 1 }) },
  );
  t.match(json, { promoted: null, searchEnded: "rounds", status: "complete", proposals: [{ fate: "dropped" }] });
  const calls = server.requests.length;
  t.match(await ralph([...args, "--alpha", 0.1, "--temperature", 1]), {
    code: 2,
    stderr: /model.temperature is new, alpha was 0.05 and is now 0.1/,
  });
  write(suite, { "train-0/task.json": { rule: "caseless", split: "train" } });
  t.match(await ralph(args), { code: 2, stderr: /tasks.train-0.rule was "exact" and is now "caseless"/ });
  t.match(await spine(["replay", out, "--resume", "--max-runs", 50]), { code: 2, stderr: /can only be raised/ });
  t.equal(server.requests.length, calls);

  t.match((await spine(["replay", out, "--resume", "--rounds", 3, "--json"])).json, {
    proposals: { 1: { fate: "adopted" } },
    certification: { units: 1 },
  });
  t.match(dataIn(out, "experiment.amended"), [{ from: { rounds: 1 }, to: { rounds: 3 } }]);
  t.match(await spine(["replay", out, "--resume", "--rounds", 9]), { code: 2, stderr: /certification has begun/ });
  t.equal((await spine(["audit", out])).code, 0);
});

t.test(
  "the scorecard and the controls open once, raise the claim, and a champion is never tried on its own train tasks",
  async (t) => {
    const suite = ruledSuite({ train: 3, validation: 6, scorecard: 6 });
    const { json, cwd, server } = await evolved(t, [MAGIC], [...FEW, "--max-tokens", 60_000], {
      suite,
      cwd: repository(),
    });
    t.match(json, { claim: { level: 3 }, scorecard: null });
    const versus = (...flags) =>
      ralph(["compare", `${json.dir}#seed`, json.dir, "--tasks", suite, ...server.flags, "--json", ...flags], { cwd });
    t.equal((await versus("--dry-run")).json.tasks, 6);

    const { pairs } = decisionsIn(json.dir).find(({ decision }) => decision.kind === "frozen").decision;
    t.match(
      await ralph(["scorecard", "--dry-run"], { cwd }),
      { stdout: `${pairs} pairs on 6 tasks` },
      "unless told otherwise, as many pairs as in validation",
    );
    t.match(await ralph(["scorecard", "--trials", 100], { cwd }), {
      code: 2,
      stderr: /Raise it with --max-tokens \d+/,
    });
    t.match((await ralph(["scorecard", "--trials", 1, "--json"], { cwd })).json, {
      scorecard: { gain: 1, holds: true },
      claim: { level: 3, shown: [1, 3, 5] },
    });
    const { controls, claim, head } = (await ralph(["controls", "--trials", 1, "--json"], { cwd })).json;
    t.match(
      { controls, claim },
      { controls: { retries: { holds: true }, bestOfN: { holds: true } }, claim: { level: 5 } },
    );
    t.ok(controls.bestOfN.cost.a.calls >= controls.bestOfN.cost.b.calls);
    t.equal((await ralph(["scorecard", "--json"], { cwd })).json.head, head);
    t.equal((await spine(["audit", json.dir])).code, 0);

    t.match((await ralph(["scorecard"], { cwd })).stdout, "Write it back: ralph apply");
    t.equal((await ralph(["apply"], { cwd })).code, 0);
    t.notMatch((await ralph(["scorecard"], { cwd })).stdout, "ralph apply", "not once it has been applied");

    t.match((await versus()).json, { decision: "better", reuse: { validation: 1, scorecard: 1 } });
    const next = await ralph(["evolve", "--tasks", suite, "--harness", json.dir, ...server.flags, "--json"], { cwd });
    t.match(next, {
      stderr: /held-out tasks are reused/,
      json: { generation: 2, seed: json.promoted, searchEnded: "no-failures" },
    });
    t.match(await ralph(["scorecard"], { cwd }), { code: 2, stderr: /no champion/ });
  },
);

t.test("a changed limit of the script agent is a changed contract too", async (t) => {
  const flags = ["--agent", "script", "--max-tokens", 100, "--out", folder()];
  const { code, args } = await evolved(t, [], flags, { suite: ruledSuite({ train: 1, validation: 1 }) });
  t.equal(code, 3);
  t.match(await ralph([...args, "--max-steps", 2]), { code: 2, stderr: /script.steps was 12 and is now 2/ });
});

t.test("a champion's train tasks stay train tasks, and its sealed ones sealed, under either method", async (t) => {
  const sizes = { train: 2, validation: 2, scorecard: 2 };
  const { json, server } = await evolved(t, [MAGIC], ["--max-runs", 10], { suite: ruledSuite(sizes) });
  // The same tasks, with train and the scorecard swapped.
  const tasks = ruledSuite(sizes, (index) => ({ split: ["scorecard", "validation", "train"][Math.floor(index / 2)] }));
  const cwd = folder({ "m.json": { tasks, harness: json.dir, matrix: { methods: ["race", "label-free"] } } });
  const { cells } = (await ralph(["evolve", "m.json", ...server.flags, "--max-tokens", 100, "--json"], { cwd })).json;
  const [{ splits }, { batches, closing }] = cells.map(({ dir }) => dataIn(dir, "experiment.started")[0].contract);
  const idsOf = (units) => units.flatMap((unit) => unit.tasks).sort();
  t.same(
    [idsOf(splits.train), idsOf(splits.scorecard)],
    [
      ["train-0", "train-1"],
      ["scorecard-0", "scorecard-1"],
    ],
  );
  t.same([batches.flat().sort(), closing.units], [idsOf(splits.train), splits.scorecard]);
});

t.test("a file sets the splits and the profile, and bad ones are refused before anything is spent", async (t) => {
  const server = await scripted(t, []);
  const profile = {
    layers: [
      { name: "sums", meaning: "it cannot add", fixable: true },
      { name: "other", meaning: "", fixable: false },
    ],
    rules: [{ layer: "sums", tags: ["maths"] }],
    otherwise: "other",
  };
  const tasks = quickSuite({ task: 8 }, (index) => ({ tags: ["maths"], group: `g${index % 4}` }));
  const from = (file, own = profile) =>
    ralph([
      "evolve",
      join(folder({ "e.json": { tasks, rounds: 1, profile: "p.json", ...file }, "p.json": own }), "e.json"),
      ...server.flags,
      "--json",
    ]);
  for (const [file, message, own] of [
    [{ round: 2 }, /unknown key "round". Did you mean "rounds"/],
    [{ alpha: 5 }, /"alpha": expected number to be <=0.2/],
    [{ splits: { train: 100, validation: 1 } }, /no task is left for the validation split/],
    [{ goal: "cheaper", gate: "bootstrap" }, /needs the gate "exact" or "betting"/],
    [{}, /p.json: expected every rule's layer/, { ...profile, otherwise: "none" }],
  ])
    t.match(await from(file, own), { code: 2, stderr: message });
  t.equal(server.requests.length, 0);
  t.match((await from({ splits: { train: 1, validation: 3 } })).json.splits, { train: 1, validation: 3, scorecard: 0 });
  t.match(server.proposals[0], "### sums: tests failed (2 tasks)");
});
