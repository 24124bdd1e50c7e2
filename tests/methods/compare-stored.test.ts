import { rmSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { answering, forged, ruledSuite, scripted } from "../support/evolving.js";
import { chat, textOf } from "../support/provider.js";
import { folder, ralph, spine, write } from "../support/world.js";

const suite = ruledSuite({ task: 8 });
const harnessOf = (text) => join(folder({ "AGENTS.md": text }), "AGENTS.md");
const magic = harnessOf("Say MAGIC.");
const halfPrice = (body) => chat(answering(body), textOf(body).includes("MAGIC") ? { input: 40 } : {});

const evaluated = async (server, flags = [], tasks = suite) =>
  (await ralph(["eval", tasks, ...server.flags, "--json", ...flags])).json;
const reusing = (server, dir, flags = [], { a = "none", b = magic, tasks = suite } = {}) =>
  ralph(["compare", a, b, "--tasks", tasks, ...server.flags, "--reuse", dir, "--json", ...flags]);

t.test("--reuse pays only for what the source lacks, and its record stands without the source", async (t) => {
  const server = await scripted(t, [], halfPrice);
  const source = await evaluated(server, ["--ids", "task-0,task-1,task-2,task-3,task-4,task-5"]);
  t.match((await reusing(server, source.dir, ["--dry-run"])).json, {
    maxRuns: 10,
    forecast: { units: 8, perRun: { measured: true } },
  });
  t.match((await reusing(server, source.dir, ["--dry-run", "--trials", 2])).json, { maxRuns: 26 });
  const { json, stderr } = await reusing(server, source.dir);
  t.equal(server.requests.length, 6 + 10);
  t.match(json, {
    decision: "better",
    pairs: 8,
    runsUsed: 10,
    spend: { calls: 10 },
    reused: { head: source.head, runs: 6 },
  });
  t.match(json.cost, { a: { calls: 8 }, ratio: 0.5, interval: [0.5, 0.5] });
  t.match(stderr, /timed at another moment.*share its luck/s);
  rmSync(source.dir, { recursive: true });
  for (const command of [["verify"], ["replay"], ["audit"], ["replay", "--reexecute"]])
    t.equal((await spine([...command, json.dir])).code, 0, command.join(" "));
  t.match((await spine(["report", json.dir])).stdout, /Reused runs of A.*eval\/task-0\/0/s);
  const redacted = join(folder(), "copy");
  t.equal((await spine(["export", json.dir, "--redact", "--to", redacted])).code, 0);
  t.match((await spine(["report", redacted])).stdout, /Better: B.*6 runs of A/s);

  const next = await reusing(server, json.dir, [], { b: harnessOf("Say MAGIC twice.") });
  t.match(next.json, { runsUsed: 8, reused: { runs: 8 }, reuse: { validation: 1 } }, "reused runs pass on");
  const fromB = await reusing(server, json.dir, [], { a: magic, b: harnessOf("Say little.") });
  t.match(fromB.json, { decision: "worse", rates: { a: 1 }, reused: { runs: 8 } }, "B's runs serve as A's");
});

t.test("--reuse refuses other terms by name, and a source that fails its audit", async (t) => {
  const server = await scripted(t, []);
  const { dir } = await evaluated(server);
  const reworded = write(ruledSuite({ task: 8 }), { "task-3/prompt.md": "Another question?" });
  const altered = forged(dir, (events) => {
    events.find(({ type }) => type === "run.ended").data.outcome = "green";
  });
  for (const [refused, message] of [
    [await reusing(server, dir, [], { a: magic }), /harness was "\w+" and is now/],
    [
      await reusing(server, dir, ["--attempts", 2, "--temperature", 1]),
      /model.temperature is new, attempts was 1 and is now 2/,
    ],
    [await reusing(server, dir, ["--agent", "tools"]), /agent.name was "oneshot"/],
    [await reusing(server, dir, ["--strict"]), /tasks.task-0.strict is new/],
    [await reusing(server, dir, [], { tasks: reworded }), /tasks.task-3.content differs/],
    [await reusing(server, dir, [], { tasks: ruledSuite({ train: 2 }) }), /no run on any of these tasks/],
    [await reusing(server, altered), /fails its audit/],
    [await reusing(server, folder()), /expected an experiment's folder/],
  ])
    t.match(refused, { code: 2, stderr: message });
  t.equal(server.requests.length, 8);
});

t.test("new runs must be served by the model that served the reused ones", async (t) => {
  let model = "june";
  const server = await scripted(t, [], (body) => ({ json: { ...chat(answering(body)).json, model } }));
  const { dir } = await evaluated(server);
  const first = await reusing(server, dir);
  model = "july";
  for (const source of [dir, first.json.dir])
    t.match((await reusing(server, source)).json, { status: "fault", reason: /from "june" to "july"/ });
  t.match((await reusing(server, dir, ["--model-b", "openai/other"])).json, { status: "complete" });
});

t.test("two evals are paired by their tasks' content, for nothing", async (t) => {
  const server = await scripted(t, [], halfPrice);
  const other = write(ruledSuite({ task: 8 }), {
    "task-6/prompt.md": "Another question?",
    "renamed/task.json": { rule: "exact" },
    "renamed/prompt.md": "Question TASK7: what is it?",
    "renamed/hidden/gold.json": { answer: "right" },
    "renamed/solution/answer.txt": "right",
  });
  for (const id of ["task-0", "task-7"]) rmSync(join(other, id), { recursive: true });
  const a = await evaluated(server, ["--trials", 2]);
  const b = await evaluated(server, ["--harness", magic, "--attempts", 2], other);
  const calls = server.requests.length;
  const { json } = await ralph(["compare", a.dir, b.dir, "--json"]);
  t.match(json, { decision: "better", gain: 1, units: 6, p: 1 / 64, unpairedRuns: 6, a: { head: a.head } });
  t.match(json, { cost: { decision: "cheaper", interval: [0.5, 0.5] }, turns: { ratio: 1 }, spend: { calls: 0 } });
  t.same(json.unmatched, { onlyA: ["task-0"], onlyB: [], changed: ["task-6"] });
  t.match(json.differences, [/^harness was/, "attempts was 1 and is now 2"]);
  t.match(
    (await ralph(["compare", b.dir, a.dir])).stdout,
    /^Worse: B \(harness \w+\).*only in B +1 task left out: task-0/s,
  );
  t.match((await ralph(["compare", a.dir, b.dir, "--alpha", 0.01, "--json"])).json, { decision: "inconclusive" });
  t.equal(server.requests.length, calls);

  const stopped = await evaluated(server, ["--max-tokens", 10]);
  const unrelated = await evaluated(server, [], ruledSuite({ train: 1 }));
  for (const [args, message] of [
    [[a.dir], /the same eval/],
    [[stopped.dir], /not finished/],
    [[unrelated.dir], /no task in common/],
    [[b.dir, "--trials", 2], /--trials means nothing with two evals/],
  ])
    t.match(await ralph(["compare", a.dir, ...args]), { code: 2, stderr: message });
});
