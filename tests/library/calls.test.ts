import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import t from "tap";
import { answering, ruledSuite } from "../support/evolving.js";
import { provider } from "../support/provider.js";
import { folder, hasSandbox, ralph, read } from "../support/world.js";

const library = await import(pathToFileURL("dist/index.js").href);
const { experiment, resume, replay, report, probe, importTasks, openSpine, readSpine, verifySpine, InputError } =
  library;

t.test("the library exports what its page names, and nothing else", async (t) => {
  const page = read("docs/research/library.md") + read("docs/explanation/statistics.md");
  t.same(
    Object.keys(library).filter((name) => !new RegExp(`\`(new )?${name}[\`(]`).test(page)),
    [],
  );
});

t.test("the page shows the example as it is, in under 40 lines", async (t) => {
  t.ok(read("docs/research/library.md").includes(read("poc/halving.js")));
  t.ok(read("poc/halving.js").split("\n").length < 40);
});

t.test("a program starts an experiment, stops it, resumes it and replays it", async (t) => {
  const stop = new AbortController();
  const { url, requests } = await provider(t, answering);
  const method = {
    name: "each",
    async run({ harnesses: [harness], tasks }, lab) {
      const outcomes = [];
      for (const task of tasks) {
        if (outcomes.push((await lab.run(harness, task)).outcome) === 2) stop.abort();
      }
      return outcomes;
    },
  };
  const options = {
    tasks: ruledSuite({ task: 3 }),
    model: "openai/scripted",
    baseUrl: url,
    sandbox: hasSandbox ? "auto" : "off",
  };
  const { status, dir } = await experiment(method, { ...options, out: join(folder(), "out"), signal: stop.signal });
  t.same([status, requests.length], ["interrupted", 2]);
  const { result, head } = await resume(method, dir);
  t.same([result, requests.length], [["red", "red", "red"], 3]);
  t.match(await replay(method, dir), { result, head });
  t.match(verifySpine(dir, head), { ok: true });
  t.match(await report(dir, "html"), /^<!doctype html>.*each/is);
  await t.rejects(report(dir, "pdf"), /expected the format.*"pdf"/);
  await t.rejects(probe({}, { jobs: 0 }), /probe: "jobs": expected number to be >=1/);
  await t.rejects(replay({ ...method, run: async (...args) => (await method.run(...args)).length }, dir), /result/);
  const refusal = await experiment(method, { ...options, maxUSD: 1 }).catch((error) => error);
  t.ok(refusal instanceof InputError);
  t.match(refusal.message, 'Did you mean "maxUsd"');
});

t.test("a format of one's own gives a sound suite, whole or not at all", async (t) => {
  const draft = (id, answer) => ({
    id,
    prompt: `Say ${answer}.`,
    settings: { rule: "exact" },
    split: "dev",
    hidden: { "gold.json": JSON.stringify({ answer }) },
    solution: { "answer.txt": answer },
  });
  const to = join(folder(), "suite");
  const never = join(folder(), "suite");
  t.equal(
    await importTasks(
      { name: "words", read: (source) => source.split(" ").map((word) => draft(word, word)) },
      "yes no",
      to,
    ),
    2,
  );
  t.match((await ralph(["tasks", "check", to, "--json"])).json, { total: 2, sound: 2 });
  const escaping = { name: "bad", read: () => [draft("a", "a"), { ...draft("b", "b"), workspace: { "../x": "" } }] };
  await t.rejects(importTasks(escaping, "", never), /\.\.\/x is not a path inside/);
  t.notOk(existsSync(never));
});

t.test("a spine of one's own does a step once, has one writer, and shows an edit", async (t) => {
  const dir = join(folder(), "log");
  let bought = 0;
  for (const _ of [1, 2]) {
    const spine = await openSpine(dir);
    t.match(await spine.step("bought", "first", async () => ({ price: ++bought })), { price: 1 });
    await t.rejects(openSpine(dir), { kind: "locked" });
    await spine.close();
  }
  const types = [];
  readSpine(dir, ({ type }) => types.push(type));
  t.same([types, bought], [["bought"], 1]);
  writeFileSync(join(dir, "spine.jsonl"), read(dir, "spine.jsonl").replace('"price":1', '"price":0'));
  t.match(verifySpine(dir), { ok: false, line: 1 });
  t.throws(() => readSpine(dir, () => {}), { kind: "damaged" });
});
