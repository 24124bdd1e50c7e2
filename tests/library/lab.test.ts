import { rmSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { answering, decisionsIn, ruledSuite } from "../support/evolving.js";
import { provider, textOf } from "../support/provider.js";
import {
  dataIn,
  eventsIn,
  everythingIn,
  folder,
  ROOT,
  ralph,
  read,
  spine,
  start,
  until,
  write,
} from "../support/world.js";

const METHOD = ["--method", "own.mjs", "--json"];

/** The command that runs the method whose default export is `source`, and the folder to run it in. */
async function prepared(t, source, { script = answering, tasks = ruledSuite({ task: 3 }) } = {}) {
  const server = await provider(t, script);
  const cwd = folder({
    "AGENTS.md": "Be brief.\n",
    "own.mjs": `import { defineStep } from "${ROOT}/dist/index.js";\nimport * as z from "${ROOT}/node_modules/zod/index.js";\nexport default ${source};`,
  });
  const args = [
    "method",
    "own.mjs",
    "--tasks",
    tasks,
    "--harness",
    "AGENTS.md",
    ...server.flags,
    "--out",
    "out",
    "--json",
  ];
  return { args, cwd, server, tasks, dir: join(cwd, "out") };
}

async function own(t, source, options) {
  const made = await prepared(t, source, options);
  return { ...made, ...(await ralph(made.args, { cwd: made.cwd })) };
}

t.test("a wave that was interrupted replays, though a later task had finished first", async (t) => {
  const source = `{ name: "m", async run({ harnesses: [h], tasks }, lab) {
    await lab.wave(tasks, async (task) => lab.decide(task.id, await lab.judge(await lab.work(h, task))));
  } }`;
  const script = (body) => (/TASK0/.test(textOf(body)) ? () => {} : answering(body));
  const { args, cwd, dir } = await prepared(t, source, { script });
  const running = start("ralph", [...args, "--jobs", 2], { cwd });
  await until(() => decisionsIn(dir).length === 2);
  running.child.kill("SIGINT");
  await running.done;
  t.match(await spine(["replay", dir, ...METHOD], { cwd }), {
    code: 3,
    json: { status: "interrupted", decisions: { length: 2 } },
  });
  t.match(await spine(["audit", dir, ...METHOD], { cwd }), { json: { ok: true } });
});

t.test("two variants of one name have a place each, and each its own result", async (t) => {
  const { json, dir } = await own(
    t,
    `{ name: "m", async run({ harnesses: [h], tasks: [task] }, lab) {
      const variants = ["MAGIC", "plain"].map((text) => lab.edit(h, "child", { "AGENTS.md": text }));
      return (await lab.wave(variants, (variant) => lab.run(variant, task))).map((run) => run.harness.hash);
    } }`,
  );
  const greens = Object.fromEntries(json.harnesses.map(({ hash, passed, total }) => [hash, `${passed}/${total}`]));
  t.same(
    json.result.map((hash) => greens[hash]),
    ["1/1", "0/1"],
  );
  t.equal(new Set(dataIn(dir, "run.ended").map(({ place }) => place)).size, 2);
});

t.test("two different runs at one place are refused", async (t) => {
  const source = `{ name: "m", async run({ harnesses: [h], tasks }, lab) { for (const task of tasks) await lab.run(h.content, task); } }`;
  t.match(await own(t, source), {
    code: 3,
    stderr: /The place custom holds another run already/,
    server: { requests: { length: 1 } },
  });
});

t.test("a task with a red reference gives no verdict, and the method goes on", async (t) => {
  const tasks = write(ruledSuite({ task: 3 }), { "task-1/solution/answer.txt": "not the answer" });
  const source = `{ name: "m", async run({ harnesses: [h], tasks }, lab) {
    const verdicts = [];
    for (const task of tasks) verdicts.push(await lab.judge(await lab.work(h, task)));
    return verdicts;
  } }`;
  const { code, json, server, cwd } = await own(t, source, { tasks });
  t.strictSame(
    { code, result: json.result, calls: server.requests.length },
    { code: 0, result: [false, null, false], calls: 2 },
  );
  t.match(await spine(["audit", "out", ...METHOD], { cwd }), { json: { ok: true } });
});

t.test("a file that is missing in mid-experiment is no bad input, and a step of one's own is done once", async (t) => {
  const source = `{ name: "m", async run({ harnesses: [h], tasks: [task] }, lab) {
    await lab.run(h, task);
    const { readFileSync } = await import("node:fs");
    const NoteRead = defineStep("note.read", z.object({ note: z.string() }));
    const GoldRead = defineStep("gold.read", z.any());
    await lab.step(GoldRead, () => ({ path: "a", reason: "GOLDEN", answer: 424242424242, text: { code: "a", b: "GOLDEN" } }));
    return (await lab.step(NoteRead, () => ({ note: readFileSync("note.txt", "utf8") }))).note.length;
  } }`;
  const { code, stderr, cwd } = await own(t, source);
  t.match({ code, stderr }, { code: 3, stderr: /ENOENT.*spine replay --resume/s });
  write(cwd, { "note.txt": "GOLDEN" });
  t.match(await spine(["replay", "out", "--resume", ...METHOD], { cwd }), { code: 0, json: { result: 6 } });
  rmSync(join(cwd, "note.txt"));
  t.match(await spine(["replay", "out", ...METHOD], { cwd }), { code: 0, json: { result: 6 } });
  await spine(["export", "out", "--redact", "--to", "copy"], { cwd });
  t.notMatch(everythingIn(join(cwd, "copy")), /GOLDEN|424242424242/);
});

t.test("an edit that the agent cannot run stops the method, and its finished runs are kept", async (t) => {
  const source = `{ name: "m", async run({ harnesses: [h], tasks: [task] }, lab) {
    await lab.run(h, task);
    lab.edit(h, "layered", { "layers.js": "export function h4() {}" });
  } }`;
  const { code, stderr, dir } = await own(t, source);
  t.match({ code, stderr }, { code: 3, stderr: /lab\.edit: .*Only --agent tools/s });
  t.equal(dataIn(dir, "run.ended").length, 1);
});

t.test("a method reads a run's score, patch and transcript and a task's split, and edits any file", async (t) => {
  const source = `{ name: "m", async run({ harnesses: [h], tasks: [task] }, lab) {
    const edited = lab.edit(h, "all", {
      "nested/lib/AGENTS.md": "Nested.",
      "harness.json": '{"attempts":2}',
      "rules.json": '[{"text":"Say MAGIC."}]',
    });
    const { score, patch, transcript } = await lab.run(edited, task);
    const refused = [{ "layers.js": "export function h4() {}" }, { "../x": "" }, { "harness.json": '{"attempts":"many"}' }].map((files) => {
      try { lab.edit(h, "bad", files); } catch (error) { return error.message; }
    });
    return { score, patch, transcript, refused, split: task.split, attempts: edited.content.knobs.attempts };
  } }`;
  const { json, cwd } = await own(t, source, { tasks: ruledSuite({ validation: 1 }) });
  t.match(json.result, {
    score: 1,
    patch: /^\+right/m,
    split: "validation",
    attempts: 2,
    refused: [/Only --agent tools/, /but got \.\.\/x/, /harness\.json.*attempts/],
  });
  t.match(json.result.transcript.slice(-2), [
    { attempt: 1, role: "user", text: /Say MAGIC/ },
    { attempt: 1, role: "assistant", text: "Answer: right" },
  ]);
  t.match(await spine(["replay", "out", ...METHOD], { cwd }), { code: 0 }, "and a replay reads the same");
});

const CERTIFYING = (text) => `{ name: "m", certifies: true, async run({ harnesses: [seed], tasks }, lab) {
  const champion = lab.edit(seed, "champion", { "AGENTS.md": "${text}\\n" });
  await lab.wave(tasks, (task) => lab.run(champion, task));
  let peek;
  try { lab.task("scorecard-0"); } catch (error) { peek = error.message; }
  return { tasks: tasks.map(({ id, split }) => id + " " + split).sort(), peek, ...(await lab.certify(champion)), spent: lab.spent() };
} }`;
const SPLIT = { train: 2, validation: 8, scorecard: 3 };

t.test("a method's champion is certified, and apply, compare and scorecard take it", async (t) => {
  const { json, cwd, dir, server, tasks } = await own(t, CERTIFYING("MAGIC"), { tasks: ruledSuite(SPLIT) });
  t.match(json.result, { promoted: true, peek: /held out/ });
  t.same(json.result.tasks, ["train-0 train", "train-1 train"]);
  t.match(json.certified, { promoted: json.certified.champion, certification: { gain: 1, units: 8 }, scorecard: null });
  const sealedRuns = () => server.requests.filter(({ body }) => /SCORECARD/.test(textOf(body))).length;

  const compared = await ralph(["compare", "none", "out", "--tasks", tasks, ...server.flags], { cwd });
  t.match(compared.stderr, /8 tasks x 1 pair.*5 more are left out/);
  const listing = write(cwd, {
    "list.mjs": 'export default { name: "l", run: async ({ tasks }) => tasks.map(({ id }) => id) };',
  });
  const listed = await ralph(["method", "list.mjs", "--tasks", tasks, "--harness", "out", ...server.flags, "--json"], {
    cwd: listing,
  });
  t.same([listed.json.result.length, listed.json.result.filter((id) => id.startsWith("scorecard"))], [10, []]);
  t.equal(sealedRuns(), 0, "sealed tasks stay sealed");

  t.match(await ralph(["apply", "out"], { cwd }), { code: 2, stderr: /Name its file with --method/ });
  t.match(await ralph(["apply", "out", ...METHOD], { cwd }), { code: 0, json: { applied: true } });
  t.equal(read(cwd, "AGENTS.md"), "MAGIC\n");

  t.match(await ralph(["scorecard", "out", ...METHOD], { cwd }), {
    json: { certified: { scorecard: { gain: 1, units: 3 } } },
  });
  t.equal(sealedRuns(), 2 * 3 * 3);
  t.match(await spine(["audit", "out", ...METHOD], { cwd }), { json: { ok: true } });
  t.match(
    (await spine(["report", dir])).stdout,
    /^Promoted: the champion passes 100% of unseen tasks, and the seed 0%\. The gain is .*the unbiased figure/s,
  );
});

t.test("a champion that gains nothing is not promoted, whatever its method says", async (t) => {
  const { json, cwd } = await own(t, CERTIFYING("Be kind."), { tasks: ruledSuite(SPLIT) });
  t.match(json, { result: { promoted: false, obstacles: ["unproven"] }, certified: { promoted: null } });
  t.match(await ralph(["apply", "out", ...METHOD], { cwd }), { code: 1, json: { problem: /not promoted/ } });
  t.equal(read(cwd, "AGENTS.md"), "Be brief.\n");
});

t.test("a method cannot record a certification of its own, or see the contract from a step", async (t) => {
  const method = (body) => `{ name: "m", certifies: true, async run({ harnesses: [seed] }, lab) { ${body} } }`;
  const tasks = ruledSuite(SPLIT);
  const forging = 'await lab.record({ kind: "frozen", champion: { doc: seed.hash }, reason: "chosen", pairs: 1 });';
  const forged = await own(t, method(forging), { tasks });
  t.match(forged, { code: 3, stderr: /"frozen" fits none that the method declares/ });
  t.same(decisionsIn(forged.dir), []);
  const asStep =
    'await lab.step({ name: "decision.made", schema: z.any() }, () => ({ decision: { kind: "frozen" } }));';
  const stepped = await own(t, method(asStep), { tasks });
  t.match(stepped, { code: 3, stderr: /"decision\.made" is an event of the spine itself/ });
  t.same(decisionsIn(stepped.dir), []);
  const peeking =
    'return lab.step(defineStep("seen", z.object({ keys: z.any() })), (given) => ({ keys: Object.keys(given) }));';
  t.same((await own(t, method(peeking), { tasks })).json.result.keys, ["interrupt", "head", "approve", "runChild"]);
});

t.test("a method has one look at the validation tasks, and only if it said so", async (t) => {
  const twice = (certifies) => `{ name: "m", certifies: ${certifies}, async run({ harnesses: [seed] }, lab) {
    for (const text of ["Be kind.", "MAGIC"]) await lab.certify(lab.edit(seed, "c", { "AGENTS.md": text })).catch(() => {});
  } }`;
  const { code, dir, stderr } = await own(t, twice(true), { tasks: ruledSuite(SPLIT) });
  t.match({ code, stderr }, { code: 3, stderr: /lab\.certify may be called once/ });
  t.equal(eventsIn(dir).filter(({ data }) => data.decision?.kind === "certification").length, 1);
  t.match(await own(t, twice(false)), { code: 3, stderr: /must say "certifies: true"/ });
});
