import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import t from "tap";

import { decisionsIn, forged } from "../support/evolving.js";
import { folder, needsSandbox, ROOT, ralph, read, spine } from "../support/world.js";

// These archives stand for what users have stored. Add to them, and never make one again to get a test to pass.
const STORED = join(ROOT, "tests/fixtures/format-1");
const FORMAT_1_METHODS = "ask check cohort compare custom eval evolve label-free matrix mine probe run";
const results = JSON.parse(read(STORED, "results.json"));
const { report, verifySpine } = await import(pathToFileURL("dist/index.js").href);

function unpacked(name) {
  const dir = folder();
  execFileSync("tar", ["-xzf", join(STORED, `${name}.tar.gz`), "-C", dir]);
  return dir;
}

t.test("there is a stored spine of each method that format 1 had", async (t) => {
  t.same(new Set(Object.values(results).map(({ method }) => method)), new Set(FORMAT_1_METHODS.split(" ")));
});

for (const [name, result] of Object.entries(results)) {
  t.test(`the stored spine "${name}" verifies, reports, and gives its result again`, async (t) => {
    const dir = unpacked(name);
    t.match(verifySpine(dir, result.head), { ok: true });
    for (const format of ["text", "markdown", "html"]) t.ok((await report(dir, format)).includes(result.head), format);
    const flags = [...(result.status === "complete" ? ["--resume"] : []), "--json"];
    if (name === "custom") flags.push("--method", "poc/halving.js");
    t.hasStrict((await spine(["replay", dir, ...flags])).json, result);
    t.match(verifySpine(dir), { head: result.head }, "and is left as it was");
  });
}

t.test("the unfinished one resumes, and ends as the one that was never stopped", needsSandbox(), async (t) => {
  const dir = unpacked("unfinished");
  const before = read(dir, "spine.jsonl");
  const { json } = await spine(["replay", dir, "--resume", "--json"]);
  const { champion, promoted, runsUsed } = results.evolve;
  t.hasStrict(json, { status: "complete", champion, promoted, runsUsed });
  t.equal(decisionsIn(dir).length, decisionsIn(unpacked("evolve")).length);
  t.ok(read(dir, "spine.jsonl").startsWith(before));
  t.match((await spine(["audit", dir, "--json"])).json, { ok: true });
});

t.test("stored suites, harnesses and experiment files open", needsSandbox(), async (t) => {
  const cwd = unpacked("inputs");
  const plan = async (...args) => (await ralph([...args, "--dry-run", "--json"], { cwd })).json;
  t.match(await plan("eval", "imported", "--harness", "facts"), { tasks: 1, agent: { name: "tools" } });
  for (const [command, method] of [
    ["cohort", "cohort"],
    ["probe", "probe"],
    ["evolve", "evolve"],
    ["evolve", "matrix"],
    ["evolve", "label-free"],
  ])
    t.match(await plan(command, `${method}.json`), { dryRun: true, method });
  t.match((await ralph(["tasks", "check", "mined", "--json"], { cwd })).json, { sound: 1 });
});

t.test("a spine of a newer format is refused, and left alone", async (t) => {
  const dir = forged(unpacked("eval"), ([started]) => Object.assign(started.data, { format: 3, contract: "new" }));
  const before = read(dir, "spine.jsonl");
  for (const command of [["replay", "--resume"], ["report"], ["audit"], ["show"], ["export"]])
    t.match(
      await spine([...command, dir]),
      { code: 2, stderr: /has format 3.*reads formats up to 2\. Upgrade/ },
      command[0],
    );
  t.equal(read(dir, "spine.jsonl"), before);
});

t.test("a spine with passing hints, dropped signatures and a 400 as a red still re-executes", async (t) => {
  const { json } = await spine(["replay", join(unpacked("first-requests"), "hints"), "--reexecute", "--json"]);
  t.hasStrict(json, { equivalent: true, runs: 2, requests: 5 });
});

t.test("the command that made an evolution still takes it up, though defaults have changed since", async (t) => {
  const cwd = unpacked("first-requests");
  const command = "evolve --tasks suite --harness none --rounds 1 --sandbox off --out evolved --json";
  const model = "--model openai/scripted --base-url http://127.0.0.1:18099/v1 --price 1,5";
  const again = (...flags) => ralph([...`${command} ${model}`.split(" "), ...flags], { cwd });
  t.match(await again(), { code: 0, json: { status: "complete" } });
  t.match(await again("--max-output-tokens", 100), { code: 2, stderr: /maxOutputTokens was 8192 and is now 100/ });
  t.match(await again("--wire", "responses"), { code: 2, stderr: /wire is new/ });
});

t.test(
  "a label-free spine that stops between two children of a round audits, and a swapped commit does not",
  async (t) => {
    const isKind = (kind) => (event) => event.data.decision?.kind === kind;
    const cutAfter = (events, kind) => events.splice(events.findIndex(isKind(kind)) + 1);
    const dir = unpacked("label-free");
    const audit = async (edit) => (await spine(["audit", forged(dir, edit), "--json"])).json;
    t.match(await audit((events) => cutAfter(events, "child")), { ok: true });
    t.match(await audit((events) => cutAfter(events, "commit")), { ok: true });
    const swapped = await audit((events) => {
      cutAfter(events, "commit");
      const { decision } = events.at(-1).data;
      decision.committed = decision.candidates.find(({ doc }) => doc !== decision.committed.doc);
    });
    t.match(swapped, { ok: false });
  },
);
