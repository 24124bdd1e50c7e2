import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { QUICK_JUDGE, quickTask } from "../support/episodes.js";
import { forged } from "../support/evolving.js";
import { blob, dataIn, eventsIn, FIX, folder, ROOT, ralph, spine } from "../support/world.js";

const contractIn = (dir) => eventsIn(dir)[0].data.contract;

t.test("every command finds a bundled harness by its poc/ path, unless the user has one there", async (t) => {
  const FACTS = "poc/recall-facts";
  const suite = folder(Object.assign(...[..."abcdefghijkl"].map((id) => quickTask(id, { "prompt.md": id }))));
  // The cap pays for no call, so each stops once its contract is frozen.
  const frozen = async (args, files) => {
    const flags = ["--model", "sim", "--max-tokens", 1, "--jobs", 1, "--json"];
    const { json } = await ralph([...args, ...flags], { cwd: folder(files) });
    return json.dir ? { ...contractIn(json.dir), dir: json.dir } : t.fail(json.error);
  };
  const { harness, dir } = await frozen(["eval", suite, "--harness", FACTS]);
  t.match(JSON.parse(blob(dir, harness)), { knobs: { recallKinds: ["fact"] } });

  t.same((await frozen(["compare", "none", FACTS, "--tasks", suite])).challenger, harness, "compare");
  t.same(
    (await frozen(["cohort", "c.json"], { "c.json": { tasks: suite, harness: FACTS } })).harness,
    harness,
    "a file",
  );
  const method = ["method", join(ROOT, "poc/halving.js"), "--tasks", suite, "--harness", "none", "--harness", FACTS];
  t.same((await frozen(method)).harnesses[1].harness, harness, "method");
  const evolution = await frozen(["evolve", "--tasks", suite, "--harness", FACTS]);
  t.same(
    [evolution.harness, evolution.origin],
    [harness, { kind: "bundled", label: FACTS }],
    "with no path to write to",
  );

  const own = { [`${FACTS}/AGENTS.md`]: "Mine." };
  const mine = (await frozen(["eval", suite, "--harness", FACTS], own)).harness;
  t.notSame(mine, harness);
  t.same((await frozen(["compare", "none", FACTS, "--tasks", suite], own)).challenger, mine);

  t.match(
    await ralph(["eval", suite, "--model", "sim", "--harness", evolution.dir]),
    { code: 2, stderr: /it is an experiment.*ralph apply/ },
    "an experiment's folder is not scored as an empty harness",
  );
});

t.test("a folder that cannot be made is refused with the reason and the flag", async (t) => {
  const cwd = folder({ ...quickTask("suite/a"), file: "", ".ralph": "" });
  symlinkSync("nowhere", join(cwd, "dangling"));
  for (const [flags, why] of [
    [["--out", "file/x"], "not a folder"],
    [["--out", "file/x/y"], "not a folder"],
    [["--out", "dangling"], "leads nowhere|not a folder"],
    [["--out", "x".repeat(300)], "too long"],
    [[], "not a folder"],
  ])
    t.match(await ralph(["eval", "suite", "--model", "sim", ...flags], { cwd }), {
      code: 2,
      stderr: new RegExp(`cannot be made there, as .*(${why})\\. Name another with --out`),
    });
});

t.test("a set-up has its task's Python first on PATH, and is not shared with a task that has another", async (t) => {
  const task = (name) => {
    const python = join(folder({ "bin/python": `#!/bin/sh\necho ${name}\n` }), "bin/python");
    chmodSync(python, 0o755);
    const setup = 'mkdir venv && { python; "$PYTHON"; } | tr -d "\\n" > venv/made';
    const judge = `grep -qx ${name}${name} venv/made && grep -qF 'a + b' add.js`;
    return quickTask(name, { "task.json": { python, setup, judge } });
  };
  const { json } = await ralph(["eval", folder({ ...task("old"), ...task("new") }), "--agent-cmd", FIX, "--json"]);
  t.match(json, { passed: 2, total: 2 });
});

t.test("a key in a harness's rules or in recorded answers is refused", async (t) => {
  const key = "sk-real-key-0123456789";
  const cwd = folder({
    ...quickTask("suite/a", { "task.json": { judge: QUICK_JUDGE, write: ["add.js"] } }),
    "harness/rules.json": [{ text: `Use ${key}.` }],
    "answers.jsonl": { id: "a", answer: `// ${key}` },
  });
  for (const flags of [
    ["--model", "sim", "--harness", "harness"],
    ["--answers", "answers.jsonl"],
  ])
    t.match(await ralph(["eval", "suite", ...flags], { cwd, env: { OPENAI_API_KEY: key } }), {
      code: 2,
      stderr: /API key is written out in a harness's rules, the answers/,
    });
});

t.test("a cell's name cannot lead out of the folder of cells", async (t) => {
  const probe = join(ROOT, "poc/evidence/sim-tools");
  const dir = forged(probe, (events) =>
    events.splice(1, 0, {
      at: events[0].at,
      type: "arm.ended",
      data: { key: "up/arm.ended", name: "..", spend: dataIn(probe, "arm.ended")[0].spend, measures: [] },
    }),
  );
  for (const command of ["replay", "audit"])
    t.match(await spine([command, dir]), { code: 1, stderr: /"\.\." is not the name of a cell/ }, command);
});
