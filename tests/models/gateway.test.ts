import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { chat, code, failure, posting, provider, stream } from "../support/provider.js";
import {
  addTask,
  blob,
  dataIn,
  everythingIn,
  FIX,
  FIXED,
  folder,
  ralph,
  repository,
  runAgent,
  spine,
} from "../support/world.js";

t.jobs = 2;
const GREP = "grep -q 'a + b' add.js";
const quick = folder(addTask("a", { "task.json": { judge: GREP } }));
const running = (script, ...flags) => runAgent(repository(), script, "--judge", GREP, ...flags);
const HELLO = { messages: [{ role: "user", content: "hello" }] };

t.test("a 429 is waited out as asked, using no attempt and none of the attempt's time", async (t) => {
  const busy = [failure(429, { message: "slow down" }, { "retry-after": "4" }), failure(503, "restarting")];
  const { flags, requests } = await provider(t, (_, n) => busy[n] ?? "fine");
  const { json } = await running(
    `${posting("/chat/completions", HELLO)} | grep ^200 && ${FIX}`,
    ...flags,
    "--timeout",
    3.5,
  );
  t.match(json, { outcome: "green", attempts: 1, spend: { calls: 1, inputTokens: 100 } });
  t.ok(requests[1].at - requests[0].at >= 3990);
});

t.test("a provider that fails for good is a fault and never a red, and a resume tries it again", async (t) => {
  for (const down of [
    failure(500, "down"),
    failure(401, { message: "bad key" }),
    (response) => response.end("<html>"),
    (response) => response.destroy(),
  ]) {
    let isDown = true;
    const { flags } = await provider(t, () => (isDown ? down : code(FIXED)));
    const { code: status, json } = await ralph(["eval", quick, ...flags, "--retry-for", 1, "--json"]);
    t.match(
      { status, json },
      { status: 3, json: { status: "fault", passed: 0, total: 0, runs: [{ outcome: "provider-fault" }] } },
    );
    t.same(dataIn(json.dir, "run.ended"), []);
    isDown = false;
    t.match(await spine(["replay", json.dir, "--resume", "--json"]), {
      code: 0,
      json: { status: "complete", passed: 1, runs: [{ attempts: 1 }] },
    });
  }
});

t.test("a provider that hangs is a fault for any agent, and its call counts in full", async (t) => {
  const { flags } = await provider(t, () => () => {});
  for (const agent of [
    ["--agent", "oneshot"],
    ["--agent-cmd", posting("/chat/completions", HELLO)],
  ]) {
    const { json } = await ralph(["eval", quick, ...flags, ...agent, "--timeout", 3, "--json"]);
    t.match(json, { status: "fault", runs: [{ outcome: "provider-fault" }], spend: { outputTokens: 32_768 } });
  }
});

t.test("a context overflow is the agent's failure", async (t) => {
  const { flags, requests } = await provider(t, () =>
    failure(400, { code: "context_length_exceeded", message: "too long" }),
  );
  const { json } = await ralph(["eval", quick, ...flags, "--attempts", 3, "--json"]);
  t.match(json, { status: "complete", passed: 0, total: 1, runs: [{ outcome: "impeded", reason: /too long/ }] });
  t.equal(requests.length, 1);
});

t.test("words about rate limits in an agent's output or a reply have no effect", async (t) => {
  const words = "Error 429: rate limit exceeded, insufficient_quota, context length";
  t.equal((await running(`echo "${words}"; exit 1`)).json.outcome, "red");
  const { flags, requests } = await provider(t, () => `${words}\n${code(FIXED)}`);
  t.same([(await ralph(["eval", quick, ...flags, "--json"])).json.passed, requests.length], [1, 1]);
});

t.test(
  "32 concurrent runs never pass one cap, finished runs are kept, and a raised cap finishes the rest",
  async (t) => {
    // The provider bills all that it may: a token for each byte, and the whole output limit but one.
    let billed = 0;
    const { flags, requests } = await provider(t, async (body) => {
      const input = JSON.stringify(body).length;
      const output = body.max_tokens - 1;
      billed += (input * 10 + output * 50) / 1e6;
      await sleep(30);
      return chat(code(FIXED), { input, output });
    });
    const args = [
      "eval",
      quick,
      ...flags,
      "--trials",
      32,
      "--jobs",
      32,
      "--price",
      "10,50",
      "--max-output-tokens",
      1000,
      "--max-usd",
      0.5,
      "--json",
    ];
    const { code: status, json } = await ralph(args);
    t.same([status, json.status], [3, "budget"]);
    t.ok(billed <= 0.5 && billed > 0.45, `billed ${billed}`);
    t.equal(json.spend.usd.toFixed(6), billed.toFixed(6));
    t.same([json.passed, json.total], [requests.length, requests.length]);
    t.same(new Set(json.runs.map(({ outcome }) => outcome)), new Set(["green", "interrupted"]));

    const before = requests.length;
    t.match(await spine(["replay", json.dir, "--resume", "--json"]), { code: 3, json: { status: "budget" } });
    t.equal(requests.length, before, "what was spent stays spent");
    t.match(await spine(["replay", json.dir, "--resume", "--max-usd", 0.1]), { code: 2, stderr: /only be raised/ });
    t.match(await spine(["replay", json.dir, "--resume", "--attempts", 2]), { code: 2, stderr: /frozen/ });
    t.match(await spine(["replay", json.dir, "--resume", "--max-usd", 5, "--json"]), {
      code: 0,
      json: { passed: 32, spend: { calls: 32 } },
    });
    t.match(dataIn(json.dir, "experiment.amended"), [{ from: { maxUsd: 0.5 }, to: { maxUsd: 5 } }]);
  },
);

t.test(
  "a reply that the experiment's cap cut is no evidence; one that the run's own cap cut is over budget",
  async (t) => {
    const { flags, requests } = await provider(t, (body) =>
      body.max_tokens < 8192 ? chat("```js\nexports", { finish: "length", output: body.max_tokens }) : code(FIXED),
    );
    const cut = await ralph(["eval", quick, ...flags, "--max-tokens", 2000, "--json"]);
    t.match(cut, { code: 3, json: { status: "budget", total: 0, runs: [{ outcome: "interrupted" }] } });
    t.ok(requests[0].body.max_tokens < 2000);
    t.equal((await spine(["replay", cut.json.dir, "--resume", "--max-tokens", 20_000, "--json"])).json.passed, 1);
    t.match(await ralph(["eval", quick, ...flags, "--run-max-tokens", 2000, "--json"]), {
      code: 0,
      json: { total: 1, runs: [{ outcome: "over-budget" }] },
    });

    const cwd = repository();
    const own = await ralph(
      [
        "run",
        "Fix add.js",
        "--judge",
        GREP,
        "--agent",
        "oneshot",
        "--attempts",
        1,
        ...flags,
        "--max-tokens",
        4000,
        "--json",
      ],
      { cwd },
    );
    t.match(own, { code: 1, json: { outcome: "over-budget" } });
    t.match(await spine(["replay", "--resume", "--max-tokens", 40_000, "--json"], { cwd }), {
      code: 0,
      json: { outcome: "green", applied: true },
    });
  },
);

t.test("a program that keeps calling is ended when its budget is spent, and its work is judged", async (t) => {
  const { flags, requests } = await provider(t, () => chat("more", { input: 150, output: 100 }));
  const loop = `while true; do ${posting("/chat/completions", { ...HELLO, max_tokens: 100 })}; done`;
  const { json } = await running(loop, ...flags, "--max-tokens", 600, "--attempts", 5);
  t.match(json, { outcome: "over-budget", attempts: 1 });
  t.ok(requests.length >= 2 && requests.length * 250 <= 600);
  t.equal((await running(`${FIX}; ${loop}`, ...flags, "--max-tokens", 300)).json.outcome, "green");
});

t.test("a reply with no usage figures counts at its reservation", async (t) => {
  const { flags } = await provider(t, () => chat(code(FIXED), { usage: null }));
  const { json } = await ralph(["eval", quick, ...flags, "--price", "1,1", "--json"]);
  t.match(json, { passed: 1, spend: { outputTokens: 32_768 } });
  t.equal(dataIn(json.dir, "call.ended")[0].estimated, true);
});

t.test("the real key reaches the provider and never the folder, even when the provider echoes it", async (t) => {
  const env = { OPENAI_API_KEY: "sk-real-key-0123456789" };
  const { flags, requests } = await provider(t, () =>
    failure(400, { message: `context length, for ${env.OPENAI_API_KEY}` }),
  );
  const script = [
    posting("/chat/completions", HELLO, { key: '"guess"' }),
    posting("/chat/completions", { ...HELLO, model: "other" }),
    posting("/chat/completions", HELLO),
  ].join(";");
  const { json, stdout, stderr } = await ralph(["eval", quick, ...flags, "--agent-cmd", script, "--json"], { env });
  t.match(blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said), /^401 .*\n403 .*\n400 .*key withheld/);
  t.same(
    requests.map(({ headers }) => headers.authorization),
    [`Bearer ${env.OPENAI_API_KEY}`],
  );
  t.notMatch(everythingIn(json.dir) + stdout + stderr, env.OPENAI_API_KEY);
  t.match(await ralph(["eval", quick, "--agent-cmd", `KEY=${env.OPENAI_API_KEY} agent`], { env }), {
    code: 2,
    stderr: /API key is written out/,
  });
});

t.test("a stream is passed on and metered, and one that is cut is a fault", async (t) => {
  const events = [
    { choices: [{ delta: { content: "streamed" }, finish_reason: "stop" }] },
    { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } },
    "[DONE]",
  ];
  const { flags, requests } = await provider(t, (_, n) =>
    stream(n === 0 ? events : [{ choices: [{ delta: { content: "half" } }] }]),
  );
  const args = [
    "eval",
    quick,
    ...flags,
    "--agent-cmd",
    posting("/chat/completions", { ...HELLO, stream: true }),
    "--json",
  ];
  const { json } = await ralph(args);
  t.match(json.spend, { inputTokens: 7, outputTokens: 3, calls: 1 });
  t.match(requests[0].body, { model: "scripted", max_tokens: 32_768, stream_options: { include_usage: true } });
  t.match((await spine(["show", json.dir])).stdout, /from the agent\n +streamed[\s\S]*the agent printed\n +200 data:/);
  t.equal((await ralph(args)).json.runs[0].outcome, "provider-fault");
});

t.test("a program cannot turn its red into a fault by calling late, or in a format that is not served", async (t) => {
  const { flags } = await provider(t, (body) => (body.input ? failure(404, "no such path") : sleep(3000, "slow")));
  for (const script of [`sleep 2; ${posting("/chat/completions", HELLO)}`, posting("/responses", { input: "hello" })]) {
    t.match((await ralph(["eval", quick, ...flags, "--agent-cmd", script, "--timeout", 4.5, "--json"])).json, {
      status: "complete",
      passed: 0,
      total: 1,
    });
  }
});

t.test("a task that holds a key is refused", async (t) => {
  const cwd = folder(addTask("suite/a", { "workspace/.env": "K=sk-real-key-0123456789" }));
  const env = { OPENAI_API_KEY: "sk-real-key-0123456789" };
  t.match(await ralph(["eval", "suite", "--model", "sim"], { cwd, env }), {
    code: 2,
    stderr: /API key is written out in \.env of the task "a"/,
  });
  t.notOk(existsSync(join(cwd, ".ralph")));
});
