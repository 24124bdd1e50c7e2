import { appendFileSync, cpSync } from "node:fs";
import { basename, join } from "node:path";
import t from "tap";
import { forged, quickSuite, ruledSuite, scripted } from "../support/evolving.js";
import { blob, FIX, folder, ralph, repository, runAgent, spine } from "../support/world.js";

const magic = folder({ "AGENTS.md": "Say MAGIC." });

t.test("an audit names a forged verdict, report, outcome or decision, although the chain is sound", async (t) => {
  const suite = quickSuite({ task: 3 });
  const { flags } = await scripted(t, []);
  const { dir } = (await ralph(["compare", "none", magic, "--tasks", suite, ...flags, "--json"])).json;
  t.match(await spine(["audit", dir, "--json"]), { code: 0, json: { ok: true, verdicts: 6, runs: 6, decisions: 4 } });

  const red = (events) => events.find(({ data }) => data.verdict?.green === false);
  const ended = (events) => events.find(({ data }) => data.outcome === "red");
  const green = { green: true, evidence: "tests", passed: 1, total: 1, names: [] };
  for (const [problem, edit] of [
    [/recorded as green.*output gives red/, (events) => (red(events).data.verdict = green)],
    [
      /recorded as green.*output gives red/,
      (events, put) => {
        const { data } = red(events);
        const [reading] = JSON.parse(blob(dir, data.judgement)).readings;
        reading.report.results[0].status = "pass";
        Object.assign(data, {
          verdict: green,
          judgement: put({ verdict: green, readings: [{ ...reading, exitCode: 0 }] }),
        });
      },
    ],
    [/recorded as green, but no verdict/, (events) => (ended(events).data.outcome = "green")],
    [
      /recorded as judge-fault, but its last attempt has a verdict/,
      (events) => (ended(events).data.outcome = "judge-fault"),
    ],
    [/last attempt has no verdict/, (events) => events.splice(events.indexOf(red(events)), 1)],
    [/another task/, (events) => (ended(events).data.task = "other")],
    [/costing less/, (events) => (ended(events).data.spend.inputTokens = 0)],
    [/recorded twice/, (events) => events.splice(-1, 0, ended(events))],
    [/compare\/comparison is recorded as.*"worse"/, (events) => (events.at(-2).data.decision.decision = "worse")],
  ]) {
    const { code, json } = await spine(["audit", forged(dir, edit), "--json"]);
    t.match({ code, first: json.disagreements[0] }, { code: 1, first: { problem, line: Number } });
  }
  const added = (pick, key) =>
    forged(dir, (events) => events.splice(-1, 0, { ...pick(events), data: { ...pick(events).data, key } }));
  const keyless = await spine(["audit", added((events) => events.at(-2), undefined)]);
  t.match([keyless.code, keyless.stdout + keyless.stderr], [1, /decision.made event has no key/]);
  t.match(await spine(["audit", added(ended, "elsewhere")]), { code: 1, stdout: /elsewhere is recorded as/ });
});

t.test("an honest run passes its audit, also after an amendment and a judge that hung", async (t) => {
  const { json } = await runAgent(
    repository({ "check.sh": "test -e hang && sleep 60; grep -q 'a + b' add.js" }),
    `if [ -e hang ]; then rm hang; ${FIX}; else touch hang; fi`,
    "--judge",
    "sh check.sh",
    "--judge-timeout",
    2,
  );
  t.equal((await spine(["replay", json.dir, "--resume", "--attempts", 2, "--json"])).json.outcome, "green");
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true, verdicts: 2, runs: 2 });
});

t.test("the leaderboard ranks complete experiments on one suite, and says why it left the others out", async (t) => {
  const home = folder();
  const { flags } = await scripted(t, []);
  const evaluate = (name, tasks, ...more) => ralph(["eval", tasks, "--out", join(home, name), ...more]);
  const suite = ruledSuite({ task: 4 });
  const other = ruledSuite({ task: 2 });
  await evaluate("plain", suite, ...flags, "--harness", "none");
  await evaluate("magic", suite, ...flags, "--harness", magic);
  await evaluate("elsewhere", other, ...flags, "--harness", magic);
  await evaluate("cut", suite, ...flags, "--max-tokens", 100);
  await evaluate("simulated", suite, "--model", "sim");
  const copy = (from, name) => cpSync(from, join(home, name), { recursive: true });
  copy(join(home, "plain"), "twin");
  copy(join(home, "plain"), "damaged");
  appendFileSync(join(home, "damaged/spine.jsonl"), "{}\n");
  copy(
    forged(join(home, "plain"), (events) => (events.find(({ data }) => data.outcome).data.outcome = "green")),
    "forged",
  );

  const { ranked, leftOut } = (await spine(["leaderboard", home, "--json"])).json;
  t.same(
    ranked.map(({ dir, rate, interval }) => [basename(dir), rate, interval.map((end) => end.toFixed(2))]),
    [
      ["magic", 1, ["0.51", "1.00"]],
      ["plain", 0, ["0.00", "0.49"]],
    ],
  );
  t.match(Object.fromEntries(leftOut.map(({ dir, reason }) => [basename(dir), reason])), {
    elsewhere: /another suite/,
    cut: /not complete/,
    simulated: /simulated/,
    twin: /copy/,
    damaged: /damaged/,
    forged: /fails its audit/,
  });
  t.match((await spine(["leaderboard", home, "--tasks", other])).stdout, /same 2 tasks.*1 +100%.*elsewhere.*Left out/s);
});
