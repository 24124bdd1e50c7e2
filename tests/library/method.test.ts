import { join } from "node:path";
import t from "tap";
import { answering, decisionsIn, forged, ruledSuite } from "../support/evolving.js";
import { needsRedis, redis, worker } from "../support/fleet.js";
import { provider, roleOf, textOf } from "../support/provider.js";
import { addTask, dataIn, everythingIn, FIXED, folder, needsSandbox, ralph, read, spine } from "../support/world.js";

const HARNESSES = { "plain.md": "Be brief.", "magic.md": "MAGIC", "other.md": "Be kind." };
const NAMED = Object.keys(HARNESSES).flatMap((name) => ["--harness", name]);
const suite = ruledSuite({ task: 6 });

/** Runs the method whose default export is `source`, in a folder of its own. */
async function own(t, source, flags = [], { script = answering, tasks = suite } = {}) {
  const server = await provider(t, script);
  const cwd = folder({ ...HARNESSES, "own.mjs": `export default ${source};` });
  const result = await ralph(["method", "own.mjs", "--tasks", tasks, ...server.flags, "--json", ...flags], { cwd });
  return { ...result, cwd, server };
}

t.test("the example finds the best harness, and gets a budget, resume, replay, audit and a report", async (t) => {
  const { flags, requests } = await provider(t, answering);
  const cwd = folder(HARNESSES);
  const args = ["method", "poc/halving.js", "--tasks", suite, ...NAMED, ...flags, "--json"];
  const whole = await ralph(args, { cwd });
  t.match(whole, { code: 0, json: { method: "custom", name: "halving", result: { winner: "magic.md" } } });
  t.equal(requests.splice(0).length, 3 * 2 + 2 * 4);

  const capped = await ralph([...args, "--max-tokens", 1000, "--max-output-tokens", 100, "--jobs", 1], { cwd });
  t.match(capped, { code: 3, json: { status: "budget", result: null } });
  t.ok(requests.length > 0 && requests.length < 14, `${requests.length} calls before the cap`);
  const { dir } = capped.json;
  t.match(await spine(["replay", dir, "--resume"]), { code: 2, stderr: /never loads code.*poc\/halving\.js/ });
  const METHOD = ["--method", "poc/halving.js", "--json"];
  t.match(await spine(["replay", dir, ...METHOD]), { code: 3, json: { status: "budget" } });
  const resumed = await spine(["replay", dir, "--resume", "--max-tokens", 100_000, ...METHOD]);
  t.match(resumed, { code: 0, json: { result: whole.json.result, spend: { calls: 14 } } });
  t.same(decisionsIn(dir), decisionsIn(whole.json.dir));
  t.match(await spine(["audit", dir, ...METHOD]), { code: 0, json: { ok: true, decisions: 3 } });
  t.equal(requests.length, 14, "and nothing is bought twice");
  t.match((await spine(["report", dir, "--format", "markdown"])).stdout, /winner.*kept after round 0/s);

  const flipped = forged(dir, (events) => {
    events.findLast(({ type }) => type === "decision.made").data.decision.json = '{"winner":"plain.md"}';
  });
  t.match(await spine(["audit", flipped, ...METHOD]), { code: 1 }, "a forged result is caught");

  t.test("on workers", needsRedis(), async (t) => {
    const { url } = await redis(t);
    const one = await worker(t, url, { flags: ["--sandbox", "off"] });
    const { json } = await ralph([...args, "--queue", url], { cwd });
    t.same(json.decisions, whole.json.decisions);
    one.child.kill("SIGTERM");
    t.match((await one.done).stderr, /\b[1-9]\d* jobs done, 0 ended early, 0 refused/);
  });
});

t.test("a method asks a model, edits a harness, and judges apart from the work", async (t) => {
  const script = (body) => (roleOf(body) === "agent" ? answering(body) : '{"line":"MAGIC"}');
  const source = `{ name: "advice", asks: true, params: { topic: "x" }, async run({ harnesses: [seed], tasks: [task], params }, lab) {
    const z = await import("${process.cwd()}/node_modules/zod/index.js");
    const { line } = await lab.ask("Advise on " + params.topic, z.object({ line: z.string() }));
    const edited = lab.edit(seed, "advised", { "AGENTS.md": line });
    const greens = await lab.wave([seed, edited], async (harness) => lab.judge(await lab.work(harness, task)));
    return { greens, calls: lab.spent().calls };
  } }`;
  const { json, server } = await own(t, source, ["--harness", "none", "--param", "topic=12"], { script });
  t.same([json.params, json.result], [{ topic: "12" }, { greens: [false, true], calls: 3 }]);
  t.match(textOf(server.requests[0].body), "Advise on 12");
});

t.test("a method cannot swallow a stop, or pass one sample off as two", async (t) => {
  const catching = `{ name: "deaf", async run({ harnesses: [h], tasks }, lab) {
    for (const task of tasks) await lab.run(h, task).catch(() => {});
    return "all went well";
  } }`;
  const stopped = await own(t, catching, ["--max-tokens", 700, "--max-output-tokens", 100]);
  t.match(stopped, { code: 3, json: { status: "budget", result: null, decisions: { length: 0 } } });

  const twice = await own(
    t,
    `{ name: "twice", async run({ harnesses: [h], tasks: [t] }, lab) { await lab.run(h, t); await lab.run(h, t); } }`,
  );
  t.match(twice, { code: 3, stderr: /the method "twice" failed: .*twice/s });
  t.equal(twice.server.requests.length, 1);
});

t.test("a method's own error names its line, and the experiment goes on once it is mended", async (t) => {
  const source = (end) =>
    `{ name: "m", async run({ harnesses: [h], tasks: [t] }, lab) { const run = await lab.run(h, t); return ${end}; } }`;
  const { code, stderr, cwd, server } = await own(t, source("run.nothing.there"), ["--out", "out"]);
  t.match({ code, stderr }, { code: 3, stderr: /TypeError.*own\.mjs:1/s });
  const versions = folder({
    "mended.mjs": `export default ${source("run.outcome")}`,
    "next.mjs": `export default { ...${source("1")}, version: 2 }`,
  });
  const resume = (file) => spine(["replay", "out", "--resume", "--json", "--method", join(versions, file)], { cwd });
  t.match(await resume("next.mjs"), { code: 2, stderr: /began under version 1 of "m", and this is version 2/ });
  t.match(await resume("mended.mjs"), { code: 0, json: { result: "red" } });
  t.equal(server.requests.length, 1);
});

t.test("what is no method, or no parameter of it, is refused before anything is spent", async (t) => {
  const idle = `{ name: "idle", params: { rounds: 2 }, async run() {} }`;
  for (const [source, flags, message] of [
    ["{ run() {} }", [], /expected a method.*name/s],
    ["{{", [], /cannot be loaded as a JavaScript module/],
    [idle, ["--param", "round=3"], /round.*rounds/],
    [idle, ["--param", "rounds=many"], /rounds.*number/],
    [idle, ["--param", "rounds"], /expected NAME=VALUE/],
    [idle, ["--harness", "none", "--harness", "none"], /named twice/],
    [`{ ...${idle}, agent: async () => "" }`, ["--queue", "redis://127.0.0.1:1"], /workers do not have/],
  ]) {
    const { code, stderr, server } = await own(t, source, flags);
    t.match({ code, stderr, calls: server.requests.length }, { code: 2, stderr: message, calls: 0 });
  }
});

t.test("a method's own agent works in the sandbox, within the limit on turns", needsSandbox(), async (t) => {
  const source = `{ name: "mine",
    async agent(job) {
      const before = await job.read("add.js");
      await job.write("add.js", await job.say([{ role: "user", content: job.prompt + before + await job.shell("ls") }]));
      for (;;) await job.say([{ role: "user", content: "More?" }]);
    },
    async run({ harnesses: [h], tasks: [t] }, lab) { return (await lab.run(h, t)).outcome; } }`;
  const { json, server, cwd } = await own(t, source, ["--turns", 3], {
    script: () => FIXED,
    tasks: folder(addTask("add")),
  });
  t.equal(json.result, "green");
  t.equal(server.requests.length, 3);
  t.match(textOf(server.requests[0].body), /a - b.*add\.js/s);
  t.notMatch(textOf(server.requests[0].body), "add.test.js");
  t.match(dataIn(json.dir, "attempt.worked"), [{ ending: "out-of-turns" }]);
  t.match(await spine(["replay", json.dir, "--reexecute", "--method", "own.mjs", "--json"], { cwd }), {
    json: { equivalent: true },
  });
  t.match((await spine(["show", json.dir])).stdout, "a + b");
});

t.test("a redacted copy withholds what a method decided and was given", async (t) => {
  const source = `{ name: "m", params: { key: "" }, async run({ params }, lab) { await lab.decide("seen", params.key); return params.key; } }`;
  const { json, cwd } = await own(t, source, ["--param", "key=GOLDEN"]);
  t.match(read(json.dir, "spine.jsonl"), "GOLDEN");
  await spine(["export", json.dir, "--redact", "--to", "copy"], { cwd });
  t.notMatch(everythingIn(join(cwd, "copy")), "GOLDEN");
  t.match(await spine(["report", "copy"], { cwd }), { code: 0, stdout: /withheld/ });
});
