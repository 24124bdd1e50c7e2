import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { METHODS } from "../../src/methods/registry.js";
import { ExperimentRecord } from "../../src/record/record.js";
import { resultOf } from "../../src/report/summary.js";
import { decisionsIn, forged, ruledSuite } from "../support/evolving.js";
import { chat, provider, textOf } from "../support/provider.js";
import { dataIn, folder, ralph, read, repository, spine, write } from "../support/world.js";
import { ablateIn, shiftFor } from "../support/worlds.js";

const SECTIONS = {
  Answers: "Say MAGIC.",
  Essays: "Write an ESSAY.",
  Doubt: "Always DOUBT.",
  Manners: "Be polite.",
};
const guide = (...names) =>
  `# Guide\r\n\r\n${names.map((name) => `## ${name}\r\n\r\n${SECTIONS[name]}\r\n\r\n`).join("")}`;
const GUIDE = guide(...Object.keys(SECTIONS));

/** MAGIC solves the even tasks, DOUBT loses the odd ones, and an ESSAY doubles the cost. */
function agent(body) {
  const text = textOf(body);
  const isEven = Number(/Question [A-Z]+(\d+)/.exec(text)[1]) % 2 === 0;
  const isRight = isEven ? text.includes("MAGIC") : !text.includes("DOUBT");
  return chat(`Answer: ${isRight ? "right" : "wrong"}`, { output: text.includes("ESSAY") ? 140 : 20 });
}

async function ablating(t, cwd, tasks, ...flags) {
  const server = await provider(t, agent);
  return { server, ...(await ralph(["ablate", "--tasks", tasks, ...server.flags, "--json", ...flags], { cwd })) };
}

t.test(
  "it names the parts that help, hurt and cost, tests a trimmed harness on other tasks, and applies it",
  async (t) => {
    const cwd = repository({
      "AGENTS.md": GUIDE,
      ".agents/skills/long/SKILL.md": "---\nname: long\ndescription: d\n---\nNothing.\n",
    });
    const { json, server } = await ablating(t, cwd, ruledSuite({ train: 40, validation: 20 }), "--trials", 2);
    t.same(
      json.parts.map(({ name, verdict }) => `${name} ${verdict}`),
      ["Answers helps", "Essays costs", "Doubt hurts", "Manners unclear", "skill long unclear"],
    );
    t.match(json.parts[1], { tokens: 7, costRatio: 2, removed: true });
    t.ok(json.parts[3].interval[0] < 0 && json.parts[3].interval[1] > 0);
    t.match(json, { runs: 80, runsUsed: 120, promoted: json.champion, certification: { units: 20, gain: 0.5 } });
    const texts = server.requests.map(({ body }) => textOf(body));
    t.equal(texts.filter((text) => text.includes("TRAIN") && text.includes("polite")).length, 40, "half the runs");
    t.notOk(texts.slice(0, 80).some((text) => text.includes("VALIDATION")));

    const { stdout } = await spine(["replay", json.dir]);
    t.match(
      stdout,
      /^Helps: Answers\. Hurts: Doubt\. Costs more, with no gain shown: Essays\. 2 of 5 parts are unclear/,
    );
    t.match(stdout, "stand in for each other");
    t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
    t.match(await spine(["report", json.dir, "--format", "html", "--to", join(folder(), "report.html")]), { code: 0 });
    const ofBundled = forged(json.dir, ([started]) => {
      started.data.contract.holdout.origin = { kind: "bundled", label: "starter-layers" };
    });
    const [writeBack] = resultOf(ExperimentRecord.read(ofBundled), METHODS).finding().next;
    t.match(writeBack, /^Write it back: ralph apply \S+ --to NEW-FOLDER$/, "a bundled harness cannot be written to");
    t.match((await ralph(["apply", "--json"], { cwd })).json, { applied: true });
    t.equal(read(cwd, "AGENTS.md"), guide("Answers", "Manners"));
    t.ok(existsSync(join(cwd, ".agents/skills/long/SKILL.md")));
  },
);

t.test("with no task to spare the trimmed harness is offered untested, and a stop gives no verdict", async (t) => {
  const cwd = folder({ "guide.md": GUIDE });
  const tasks = ruledSuite({ task: 30 });
  const flags = ["guide.md", "--trials", 3, "--max-output-tokens", 150];
  const whole = await ablating(t, cwd, tasks, ...flags);
  t.match(whole.stderr, "no task is held out");
  t.match(whole.json, { runs: 90, promoted: null, certification: null });
  t.not(whole.json.champion, whole.json.seed);
  t.match((await spine(["replay", whole.json.dir])).stdout, /It is untested.*--goal cheaper/s);
  t.match((await ralph(["apply", whole.json.dir, "--json"], { cwd })).json, { applied: false });
  t.match(await ralph(["scorecard", whole.json.dir], { cwd }), { code: 2, stderr: /no task was held out for that/ });

  const cut = await ablating(t, cwd, tasks, ...flags, "--jobs", 1, "--max-tokens", 6000);
  t.match(cut, { code: 3, json: { status: "budget", isMeasured: false } });
  t.ok(cut.json.runs > 0 && cut.json.parts.every(({ verdict }) => verdict === "unclear"));
  await spine(["replay", cut.json.dir, "--resume", "--max-tokens", 1_000_000]);
  t.same(decisionsIn(cut.json.dir), decisionsIn(whole.json.dir));
  const cutShort = dataIn(cut.json.dir, "call.ended").filter(({ result }) => result === "cut-by-cap");
  t.equal(cut.server.requests.length, 90 + cutShort.length, "only a reply that the cap cut short is asked for again");
});

t.test("a dry run lists the parts, and a design that cannot work is refused before anything is spent", async (t) => {
  const many = (count) => Array.from({ length: count }, (_, n) => `## Part ${n}\nText.\n`).join("");
  const cwd = folder({ "guide.md": GUIDE, "twenty.md": many(20), "many.md": many(65) });
  const tasks = ruledSuite({ task: 60 });
  const { json } = await ablating(t, cwd, tasks, "guide.md", "--dry-run");
  t.match(json.forecast, { runs: 240, testRuns: 120, detectableGain: 0.18, parts: [{ name: "Answers" }] });
  for (const [flags, stderr] of [
    [["none"], /no instructions, skills, rules or layers/],
    [["many.md"], /65 parts, and the limit is 64/],
    [["guide.md", "--ids", "task-1,task-2"], /measured on 2 tasks/],
    [["twenty.md", "--holdout", 0.9], /36 runs cannot tell 20 parts apart\. Pass --trials 10/],
  ])
    t.match(await ablating(t, cwd, tasks, ...flags), { code: 2, stderr, server: { requests: { length: 0 } } });
});

t.test("in simulated worlds it finds planted parts, even if all help, and seldom accuses an idle one", async (t) => {
  const over = async (world) => {
    const results = [];
    for (let seed = 0; seed < 60; seed++) results.push(await ablateIn(world, seed));
    return (holds) => results.filter(holds).length / results.length;
  };
  const share = await over({ edits: [{ shift: shiftFor(0.25) }, { price: 1.25 }, ...Array(10).fill({})] });
  t.ok(share((parts) => parts[0].verdict === "helps") >= 0.85);
  t.ok(share((parts) => parts[1].verdict === "costs") >= 0.85);
  t.ok(share((parts) => parts.slice(2).some(({ verdict }) => verdict !== "unclear")) <= 0.1);
  const both = await over({ edits: Array(2).fill({ shift: shiftFor(0.25) }) });
  t.ok(both((parts) => parts.every(({ verdict }) => verdict === "helps")) > 0.8);
});

t.test("apply takes out a rule, and a skill with the files that are still as they were", async (t) => {
  const rule = (text) => ({ text, earnedBy: [] });
  const skill = (description) => `---\nname: long\ndescription: ${description}\n---\nNothing.\n`;
  const trimmed = async (cwd, ...flags) => {
    const { json } = await ablating(t, cwd, ruledSuite({ task: 12 }), ...flags, "--trials", 2);
    return (...more) => ralph(["apply", json.dir, "--unproven", ...more], { cwd });
  };

  const home = folder({ "own/rules.json": [rule("Write an ESSAY."), rule("Be polite.")] });
  const applyRules = await trimmed(home, "own");
  t.match(await applyRules(), { code: 0, stdout: /Wrote \S*rules\.json/ });
  t.same(JSON.parse(read(home, "own/rules.json")), [rule("Be polite.")]);
  t.match(await applyRules(), { code: 0, stdout: /in place already/ });

  const cwd = repository({
    "AGENTS.md": "Be polite.",
    ".agents/skills/long/SKILL.md": skill("Write an ESSAY."),
    ".agents/skills/long/scripts/run.sh": "true",
    ".agents/skills/long/data.csv": "1",
  });
  const applySkill = await trimmed(cwd);
  write(cwd, { ".agents/skills/long/data.csv": "2" });
  t.match(await applySkill(), { code: 0, stdout: /data\.csv differed.*\nDeleted \S*SKILL\.md.*run\.sh/ });
  t.same(readdirSync(join(cwd, ".agents/skills/long")), ["data.csv"]);
});

t.test("a check that gives no result is named as the reason for no verdict", async (t) => {
  const tasks = ruledSuite({ task: 12 }, () => ({ checks: { lint: { command: "no-such-linter" } } }));
  const { json } = await ablating(t, folder({ "g.md": GUIDE }), tasks, "g.md", "--trials", 2, "--metric", "lint");
  t.ok(json.missing >= 6);
  const { stdout } = await spine(["replay", json.dir]);
  t.match(stdout, /^No part has a verdict, as \d+ of 24 runs gave no evidence/);
  t.notMatch(stdout, "little room");
});

t.test("a redacted copy holds no text of the parts", async (t) => {
  const cwd = folder({
    "own/AGENTS.md": "- Be SECRET.\n- Be brief.\n",
    "own/rules.json": [{ text: "A SECRET ESSAY.", earnedBy: [] }],
  });
  const { json, stderr } = await ablating(t, cwd, ruledSuite({ task: 12 }), "own", "--trials", 2);
  t.notMatch(stderr, "goes to validation", "as no task is held out");
  const copy = join(folder(), "copy");
  await spine(["export", json.dir, "--redact", "--to", copy]);
  t.notMatch(read(copy, "spine.jsonl"), "SECRET");
  t.match((await spine(["report", copy])).stdout, "no gain shown: rule 3 (withheld).");
});

t.test("a plan does not promise a small gain because earlier runs never differed", async (t) => {
  const cwd = folder({ "guide.md": GUIDE });
  const tasks = ruledSuite({ task: 30 });
  const server = await provider(t, agent);
  const flags = ["--tasks", tasks, ...server.flags, "--json"];
  await ralph(["compare", "guide.md", "guide.md", "--keep-going", ...flags], { cwd });
  const { json } = await ralph(["ablate", "guide.md", "--trials", 2, "--dry-run", ...flags], { cwd });
  t.ok(json.forecast.perRun.disagreement < 0.1);
  t.equal(json.forecast.detectableGain, 0.33);
});
