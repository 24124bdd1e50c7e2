import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { answering, decisionsIn, ruledSuite, scripted } from "../support/evolving.js";
import { file } from "../support/importing.js";
import { chat, textOf } from "../support/provider.js";
import {
  data,
  dataIn,
  everythingIn,
  folder,
  git,
  needsData,
  ralph,
  repository,
  spine,
  write,
} from "../support/world.js";

const suite = ruledSuite({ task: 16 });
const magic = join(folder({ "AGENTS.md": "Say MAGIC." }), "AGENTS.md");
const comparing = async (t, a, b, flags = [], { cwd = folder(), agent, tasks = suite } = {}) => {
  const server = await scripted(t, [], agent);
  return {
    server,
    cwd,
    ...(await ralph(["compare", a, b, "--tasks", tasks, ...server.flags, "--json", ...flags], { cwd })),
  };
};

t.test("a clear winner stops the comparison early, whichever side it is on, and jobs change no decision", async (t) => {
  const better = await comparing(t, "none", magic, ["--jobs", 1]);
  const again = await comparing(t, "none", magic, ["--jobs", 4]);
  const worse = await comparing(t, magic, "none");
  t.match(better.json, { decision: "better", gain: 1, runsUsed: 24, stopped: "clear", claim: { level: 2 } });
  t.ok(better.json.interval[0] > 0);
  t.equal(better.json.flipped.gained.length, 12);
  t.match((await comparing(t, "none", magic, ["--gate", "betting"])).json, { gate: "betting", runsUsed: 16 });
  t.same(decisionsIn(better.json.dir), decisionsIn(again.json.dir));
  t.match(worse, { code: 0, json: { decision: "worse", gain: -1, claim: { level: 1 } } });
  const firsts = new Map(
    dataIn(better.json.dir, "run.started")
      .toReversed()
      .map(({ task, place }) => [task, place.at(-1)]),
  );
  t.same(new Set(firsts.values()), new Set(["a", "b"]), "either side may start a pair");
  t.match((await spine(["replay", better.json.dir])).stdout, /^Better: B .*\n.*\n.*gain +\+100.0 points.*cost.*time/s);
});

t.test("equal harnesses are equivalent within a wide margin, and inconclusive within a narrow one", async (t) => {
  t.match((await comparing(t, magic, magic, ["--margin", 0.5, "--trials", 2])).json, {
    decision: "equivalent",
    gain: 0,
  });
  const { json } = await comparing(t, magic, magic, ["--keep-going"]);
  t.match(json, { decision: "inconclusive", stopped: "out-of-tasks", runsUsed: 32 });
  t.ok(json.unitsNeeded > 16);
});

t.test("five wins are proof after the last task, and the next plan knows how often runs differ", async (t) => {
  const tasks = ruledSuite({ task: 24 });
  const agent = (body) => (Number(/TASK(\d+)/.exec(textOf(body))[1]) < 5 ? answering(body) : "Answer: right");
  const { json, cwd, stderr } = await comparing(t, "none", magic, [], { tasks, agent });
  t.match(json, { decision: "better", gate: "exact", units: 24 });
  t.match(stderr, "differ 20% of the time, as real systems do");
  const next = await comparing(t, "none", magic, ["--dry-run"], { tasks, cwd });
  t.equal(next.json.forecast.disagreement, 0.24);
  const lost = await comparing(t, magic, "none", ["--keep-going"], { tasks, agent });
  t.match(lost.json, { decision: "inconclusive", lean: "worse" });
  t.match((await spine(["replay", lost.json.dir])).stdout, /^Inconclusive, leaning worse.*\n.*gain is at most/);
});

t.test("--goal cheaper runs every task, and says both halves", async (t) => {
  const costing = (answer) => (body) =>
    textOf(body).includes("MAGIC") ? chat(`Answer: ${answer}`, { input: 70, output: 20 }) : "Answer: right";
  const { json } = await comparing(t, "none", magic, ["--goal", "cheaper"], { agent: costing("right") });
  t.match(json, { units: 16, cost: { decision: "cheaper", interval: [0.75, 0.75], perGreen: { a: 120, b: 90 } } });
  t.match(json, { turns: { a: 16, ratio: 1, interval: [1, 1] }, seconds: { interval: [Number, Number] } });
  t.match(
    (await spine(["replay", json.dir])).stdout,
    /^B is 25% cheaper \(25 to 25%\); its gain in green rate is within -17 to \+21 points, so a loss is not ruled out\./,
  );
  const quits = await comparing(t, "none", magic, ["--goal", "cheaper"], { agent: costing("unknown") });
  t.match(quits.json, { decision: "worse", cost: { decision: "inconclusive", savesByFailing: true } });
});

t.test(
  "no saving is claimed if too many pairs gave no evidence, and a free model's is said to be in tokens",
  async (t) => {
    const short = () => chat("Answer: right", { input: 70, output: 20 });
    const saving = (body) => (textOf(body).includes("MAGIC") ? short() : "Answer: right");
    const tasks = ruledSuite({ task: 16 }, (index) => ({
      checks: { lint: { command: index < 3 ? "exit 127" : "true" } },
    }));
    const flags = ["--goal", "cheaper", "--wave", 16];
    const { json } = await comparing(t, "none", magic, [...flags, "--metric", "lint"], { agent: saving, tasks });
    t.match(json, { missing: 3, lacksEvidence: true, lean: null, cost: { decision: "inconclusive" } });
    t.match((await spine(["replay", json.dir])).stdout, /^B is not shown to be cheaper or dearer, as too many/);

    const free = await comparing(t, "none", magic, [...flags, "--price", "1,1", "--price-b", "0,0"], { agent: saving });
    t.match(
      (await spine(["replay", free.json.dir])).stdout,
      /^B is 25% cheaper in tokens.*A 1,920 tokens, B 1,440 tokens/s,
    );
  },
);

t.test("a group is one unit of evidence, and trials add none", async (t) => {
  const tasks = ruledSuite({ task: 8 }, (index) => ({ group: `g${index % 2}` }));
  const { json, stderr } = await comparing(t, "none", magic, ["--trials", 2], { tasks });
  t.match(json, { decision: "inconclusive", units: 2, pairs: 16, gain: 1 });
  t.match(stderr, "nothing can be proven on 2 tasks");
  t.match((await spine(["replay", json.dir])).stdout, "8 tasks in 2 groups, 32 runs");
});

t.test("a dry run says what the budget buys and can detect, and spends nothing", async (t) => {
  const { json, server, cwd } = await comparing(t, "none", magic, [
    "--dry-run",
    "--price",
    "1000,1000",
    "--max-usd",
    6,
  ]);
  t.match(json.forecast, { runs: 10, units: 5, canProve: false, perRun: { measured: false } });
  t.same([server.requests.length, readdirSync(cwd)], [0, []]);
});

t.test("a cap stops it resumably, and the next comparison is priced from it and warned of reuse", async (t) => {
  const flags = ["--max-output-tokens", 50, "--jobs", 1];
  const { code, json, cwd, server } = await comparing(t, "none", magic, [...flags, "--max-tokens", 1800]);
  t.match({ code, ...json }, { code: 3, status: "budget", decision: "inconclusive" });
  t.match((await spine(["replay", json.dir, "--resume", "--max-tokens", 99_000, "--json"])).json, {
    decision: "better",
  });
  t.equal(server.requests.length, 24);
  const next = await comparing(t, "none", magic, flags, { cwd });
  t.match(next.stderr, /120 tokens a run, as measured earlier.*held-out tasks are reused/s);
  t.same(next.json.reuse, { train: 0, validation: 1, scorecard: 0 });
});

t.test("a model that changes its identity stops the experiment", async (t) => {
  const agent = (body, number) => ({ json: { ...chat(answering(body)).json, model: number < 5 ? "first" : "second" } });
  const { code, json } = await comparing(t, "none", magic, ["--jobs", 1], { agent });
  t.match({ code, ...json }, { code: 3, status: "fault", reason: /from "first" to "second"/, runsUsed: 5 });
});

t.test("a harness may be a git ref, a path in one, or the repository itself", async (t) => {
  const cwd = repository({
    "docs/rules.md": "Say MAGIC.",
    "h/AGENTS.md": "Say MAGIC.",
    ".mcp.json": "a private token",
  });
  symlinkSync("docs/rules.md", join(cwd, "CLAUDE.md"));
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "instructions");
  write(cwd, { "docs/rules.md": "Say nothing." });
  const tasks = ruledSuite({ task: 1 });
  for (const [a, b, gain] of [
    ["HEAD~1", "HEAD", 1],
    ["HEAD:h", ".", -1],
    ["none", "HEAD:h/AGENTS.md", 1],
  ]) {
    const { json } = await comparing(t, a, b, [], { cwd, tasks });
    t.equal(json.gain, gain, `${a} against ${b}`);
    t.notMatch(everythingIn(json.dir), "a private token");
  }
  t.match(await comparing(t, "none", "nowhere", [], { cwd }), { code: 2, stderr: /no such file, folder or commit/ });
  t.match(await comparing(t, "none", "HEAD:nowhere", [], { cwd }), { code: 2, stderr: /has no nowhere/ });
});

const recorded = (text, ...flags) =>
  ralph(["compare", "old", "new", "--results", join(folder({ "r.csv": text }), "r.csv"), "--json", ...flags]);
const ROWS = [...Array(9).fill([0, 1]), [1, 0], [1, 1], [0, 0]].map((row, index) => [`t${index}`, ...row]);
const csv = (rows, separator = ",", end = "\n") => rows.map((row) => row.join(separator) + end).join("");

t.test("recorded results get the exact test, however the file was saved", async (t) => {
  const header = ["task", "old", "new"];
  for (const text of [
    csv([header, ...ROWS]),
    `\ufeff${csv([["My results"], [], ["Task", "OLD", " New "], ...ROWS, ["", "", ""], ["Total", 2, 10]], ";", "\r\n")}`,
    csv([header, ...ROWS.map(([task, a, b]) => [task, a ? "PASS" : "fail", b ? "100%" : "0,0"])], "\t"),
    csv([header, ...ROWS, ...ROWS]),
    csv([header, ["sum", 0, 1], ...ROWS.slice(1), ["Mean", 0.17, 0.83]]),
  ]) {
    const { json } = await recorded(text);
    t.match(json, { decision: "better", units: 12, gain: 0.666667 });
    t.ok(Math.abs(json.p - 22 / 1024) < 1e-12);
  }
  for (const [text, message] of [
    ["task,old,newer\na,1,0\n", /no column "new". Did you mean "newer"/],
    ["task,old,new\na,1,\n", /row 2: "new" is empty/],
    ["task,old,new\na,1,7\n", /row 2: expected 0, 1.*got "7"/],
    ["task,old,new\na,0,5,1\n", /row 2: it has more cells/],
    ["task,old,new,new\na,1,0,1\n", /two columns are named "new"/],
    ["old,new\n1,0\n", /first column must name the task/],
    ["task,old,new\n", /no results/],
  ])
    t.match(await recorded(text), { code: 2, stderr: message });
  t.match(await recorded(csv([header, ...ROWS]), "--max-usd", 1), { code: 2, stderr: /--max-usd means nothing/ });
});

t.test("the trials of a task count as one beside an index, and names that look alike are shown", async (t) => {
  const rows = ["a", "a", "A.", "é", "e\u0301"].map((task, n) => [n, task, 0, 1]);
  const { json } = await recorded(csv([["", "task", "old", "new"], ...rows]));
  t.hasStrict(json, { units: 3, pairs: 5, decision: "inconclusive", taskColumn: "task", similarNames: ["a", "A."] });
});

t.test("a unique id names the task, with a warning if a name beside it repeats", async (t) => {
  const table = file("results.csv", "id,name,old,new\n1,x,0,1\n2,x,0,1\n3,y,0,1\n4,y,0,1\n");
  const { stdout } = await ralph(["compare", "old", "new", "--results", table]);
  t.match(stdout, /4 tasks.*named by the column "id".*the column "name" repeats/s);
});

const MATRIX = data("outcomes/swe-bench-verified-matrix.csv");

t.test("SWE-bench submissions give the known p-values", needsData("outcomes"), async (t) => {
  for (const [a, b, p] of [
    ["20241016_composio_swekit", "20241025_composio_swekit", 1.47e-5],
    ["20240924_solver", "20241028_solver", 0.0165],
    ["20241108_devlo", "20241213_devlo", 0.0187],
    ["20241022_tools_claude-3-5-sonnet-updated", "20241029_OpenHands-CodeAct-2.1-sonnet-20241022", 0.0569],
    ["20240920_solver", "20240924_solver", 0.368],
    ["20241125_marscode-agent-dev", "20241028_solver", 1],
  ]) {
    const { json } = await ralph(["compare", a, b, "--results", MATRIX, "--json"]);
    t.same([Number(json.p.toPrecision(3)), json.decision === "better"], [p, p < 0.05]);
  }
});
