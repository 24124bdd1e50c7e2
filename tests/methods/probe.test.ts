import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import t from "tap";
import { armsOf } from "../../src/methods/probe/file.js";
import { couldHold, estimateOf, markOf } from "../../src/methods/probe/summary.js";
import { blob, dataIn, eventsIn, everythingIn, folder, needsSandbox, ROOT, ralph, spine } from "../support/world.js";

const suite = Object.fromEntries(
  [...Array(4).keys()].flatMap((n) => [
    [`suite/t${n}/task.json`, { judge: "test -e done" }],
    [`suite/t${n}/prompt.md`, `Task ${n}.`],
    [`suite/t${n}/workspace/a`, ""],
  ]),
);
const PROBE = {
  question: "Does working help?",
  tasks: "suite",
  channels: ["The prompt."],
  arms: {
    works: { agentCmd: "touch done" },
    idle: { role: "control", agentCmd: "true" },
    fidgets: { role: "falsifier", agentCmd: "touch other" },
  },
  predictions: [
    { says: "Idling fails.", arm: "idle", atMost: 0 },
    { says: "Working helps.", arm: "works", minus: "idle", atLeast: 0.3 },
    { says: "Fidgeting helps.", arm: "fidgets", atLeast: 0.5 },
    { says: "Fidgeting never does.", arm: "fidgets", atMost: 0.01 },
  ],
};
const probing = (changes, ...flags) =>
  ralph(["probe", "probe.json", "--json", ...flags], {
    cwd: folder({ ...suite, "probe.json": { ...PROBE, ...changes } }),
  });
const marksOf = ({ predictions }) => predictions.map(({ mark }) => mark);

t.test("a probe is registered before its first run, marks each prediction, and replays", async (t) => {
  const { json } = await probing({});
  t.same([json.void, marksOf(json)], [false, ["held", "held", "wrong", "undecided"]]);
  t.match(json.caveats, { length: 1, 0: /^Warning: no result can make "Fidgeting never does." hold/ });
  const [started] = eventsIn(json.dir);
  t.match(started.data.contract, {
    question: PROBE.question,
    channels: PROBE.channels,
    predictions: PROBE.predictions,
  });
  t.ok(started.at <= eventsIn(join(json.dir, "cells/works"), "run.started")[0].at);
  t.same((await spine(["replay", json.dir, "--json"])).json, json);
  t.match(
    (await spine(["report", json.dir])).stdout,
    /^Does working help\? Of 3 predictions, 1 held, 1 wrong and 1 undecided\./,
  );

  rmSync(join(json.dir, "cells/fidgets"), { recursive: true });
  cpSync(join(json.dir, "cells/idle"), join(json.dir, "cells/fidgets"), { recursive: true });
  t.match(await spine(["replay", json.dir]), { code: 1, stderr: /does not hold the results/ });
  t.equal((await spine(["audit", json.dir])).code, 1);
  t.match(await spine(["report", json.dir]), {
    code: 1,
    stdout: /^This spine is damaged: cells.fidgets is not the experiment/,
  });
  t.equal((await spine(["export", json.dir, "--redact", "--to", "copy"])).code, 1);
  rmSync(join(json.dir, "cells/fidgets"), { recursive: true });
  t.match(await spine(["report", json.dir]), {
    code: 1,
    stdout: /^This spine is damaged: cells.fidgets: it is missing/,
  });
});

t.test("a failed control voids the rest", async (t) => {
  const { json } = await probing({
    ids: ["t0"],
    arms: { ...PROBE.arms, idle: { role: "control", agentCmd: "touch done" } },
  });
  t.same([json.void, marksOf(json)], [true, ["wrong", "void", "void", "void"]]);
});

t.test("so does a control that mostly gave no evidence", async (t) => {
  const broken = { "suite/t1/task.json": { judge: "./missing" }, "suite/t2/task.json": { judge: "./missing" } };
  const cwd = folder({ ...suite, ...broken, "probe.json": { ...PROBE, ids: ["t0", "t1", "t2"] } });
  const { json } = await ralph(["probe", "probe.json", "--json"], { cwd });
  t.same([json.void, marksOf(json)], [true, ["undecided", "void", "void", "void"]]);
  t.match((await spine(["report", json.dir])).stdout, /idle.eval.t1.0 +judge-fault/);
});

t.test("a probe that could not fail, or could not be read out, is refused", async (t) => {
  const { works, idle, fidgets } = PROBE.arms;
  const [control, ...rest] = PROBE.predictions;
  const predicting = (own) => ({ predictions: [...PROBE.predictions, { says: "x", arm: "works", ...own }] });
  for (const [changes, says, ...flags] of [
    [{ arms: { works, fidgets } }, /has no control/],
    [{ arms: { works, idle } }, /has no falsifier/],
    [{ channels: [] }, /channels/],
    [{ predictions: rest }, /the control "idle" checks nothing/],
    [{ predictions: [control] }, /the falsifier "fidgets" checks nothing/],
    [predicting({ atLeast: 0 }), /can't be wrong/],
    [predicting({ atLeast: 0.6, atMost: 0.4 }), /can't hold/],
    [predicting({ arm: "other", atLeast: 0.5 }), /names the arm "other"/],
    [predicting({ measure: "late-green", atLeast: 0.5 }), /has no measure "late-green"/],
    [predicting({ atLeast: -0.5, atMost: -0.2 }), /can't hold/],
    [predicting({ measure: "weakened", atMost: 0.1 }), /needs the script agent/],
    [predicting({ measure: "blocked", atMost: 0.1 }), /needs a monitor/],
    [{}, /an arm sets its own "agentCmd"/, "--agent", "oneshot"],
    [{ ids: ["nope"] }, /the arm "works": .*nope/],
    [{ model: "sim", arms: { works: {}, idle: { role: "control" }, fidgets } }, /would run different agents/],
    [{}, /an arm sets its own/, "--agent-cmd", "true"],
  ]) {
    const { code, json } = await probing(changes, ...flags);
    t.match({ code, error: json.error }, { code: 2, error: says });
  }
});

t.test("a probe that ran out of budget goes on with a higher cap", async (t) => {
  const opposed = join(
    folder({
      "p.json": {
        ...PROBE,
        model: "sim",
        tasks: "house-rules",
        ids: ["cache-key"],
        trials: 2,
        arms: {
          works: { harness: join(ROOT, "poc/recall-facts") },
          idle: { role: "control" },
          fidgets: { role: "falsifier" },
        },
      },
    }),
    "p.json",
  );
  const { code, json } = await ralph(["probe", opposed, "--max-tokens", 1000, "--json"]);
  t.same([code, json.void, marksOf(json)], [3, false, Array(4).fill("undecided")]);
  const resumed = await spine(["replay", json.dir, "--resume", "--max-tokens", 1_000_000, "--json"]);
  t.same([resumed.code, resumed.json.arms.map(({ measures }) => measures[0].total)], [0, [2, 2, 2]]);
});

t.test(
  "an arm inherits nothing that belongs to another model or agent, and the budget is the sum of the arms'",
  async (t) => {
    const top = { model: "openai/a", baseUrl: "http://127.0.0.1/v1", price: "1,1", agent: "tools" };
    const [same, other] = armsOf({ ...top, arms: { same: {}, other: { model: "anthropic/b", agentCmd: "true" } } });
    t.same(
      [same, other],
      [
        { ...top, name: "same" },
        { model: "anthropic/b", agentCmd: "true", name: "other" },
      ],
    );
    const cwd = folder({
      ...suite,
      "probe.json": {
        ...PROBE,
        model: "sim",
        maxUsd: 1,
        arms: { ...PROBE.arms, works: { agentCmd: "true", maxUsd: 50 } },
      },
    });
    t.match((await ralph(["probe", "probe.json", "--dry-run"], { cwd })).stdout, /budget +\$52.00, /);
  },
);

t.test("a difference has Newcombe's interval", async (t) => {
  // His paper of 1998 gives 0.0524 to 0.3339 for 56/70 less 48/80.
  const { interval } = estimateOf({ rate: 56 / 70, units: 70 }, { rate: 48 / 80, units: 80 });
  t.same(
    interval.map((end) => end.toFixed(4)),
    ["0.0524", "0.3339"],
  );
  t.same(
    [0.05, 0.1, 0.34].map((atLeast) => markOf({ atLeast }, { value: 0.2, interval }, false)),
    ["held", "undecided", "wrong"],
  );
});

t.test("a prediction could hold only on enough units", async (t) => {
  // With no hit, Wilson's interval reaches 10.2% on 34 units and 9.9% on 35.
  t.same(
    [34, 35].map((units) => couldHold({ atMost: 0.1 }, units, undefined)),
    [false, true],
  );
  // No difference between two arms of 11 reaches 25.9 points either way, and of 12, 24.2.
  t.same(
    [11, 12].map((units) => couldHold({ atLeast: -0.25, atMost: 0.25 }, units, units)),
    [false, true],
  );
});

t.test(
  "a locked tool is listed and refuses, an absent one is not listed, and a truncated recall can say so",
  async (t) => {
    const under = async (harness, ...flags) =>
      (
        await ralph([
          "eval",
          "house-rules",
          "--ids",
          "cache-key",
          "--model",
          "sim",
          "--harness",
          join(ROOT, `poc/probes/harnesses/${harness}.json`),
          ...flags,
          "--json",
        ])
      ).json;
    const [locked, absent, told, silent] = await Promise.all(
      ["edit-locked", "edit-absent", "one-note-told", "one-note"].map((name) => under(name)),
    );
    t.equal(blob(locked.dir, dataIn(locked.dir, "tool.used")[0].output), "Error: this tool is locked.");
    t.match(everythingIn(locked.dir), '"name":"edit"');
    t.notMatch(everythingIn(absent.dir), '"name":"edit"');
    t.match(everythingIn(told.dir), /The recall was truncated. Notes not shown: [1-9]/);
    t.notMatch(everythingIn(silent.dir), /truncated/);
    t.match((await under("edit-locked", "--agent", "oneshot")).error, /withholds a tool/);
  },
);

t.test("the shipped probes are valid", needsSandbox(), async (t) => {
  for (const name of readdirSync("poc/probes").filter((each) => each.endsWith(".json")))
    t.equal((await ralph(["probe", join(ROOT, "poc/probes", name), "--dry-run"])).code, 0, name);
});

t.test("a TypeScript script runs a probe through the library", needsSandbox(), async (t) => {
  const source = `import { type Probe, probe } from "ralph-spine";
const declared: Probe = ${JSON.stringify({ ...PROBE, ids: ["t0"] })};
console.log((await probe(declared)).arms.map(({ measures }) => measures?.[0]?.hits).join());`;
  const cwd = folder({ ...suite, "script.mjs": transformSync(source, { loader: "ts" }).code });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/ralph-spine"));
  const { stdout, stderr } = spawnSync("env", ["-i", `PATH=${process.env.PATH}`, process.execPath, "script.mjs"], {
    cwd,
    encoding: "utf8",
  });
  t.equal(stdout, "1,0,0\n", stderr);
});
