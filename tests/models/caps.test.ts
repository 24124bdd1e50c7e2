import t from "tap";
import { History } from "../../src/models/history.js";
import { quickTask, turnOf } from "../support/episodes.js";
import { chat, code, posting, provider, stream } from "../support/provider.js";
import { FIXED, folder, ralph, repository, spine } from "../support/world.js";

t.jobs = 2;
const quick = folder(quickTask("a"));
const GREP = "grep -q 'a + b' add.js";

t.test("--price takes the cache's prices, and refuses decimal commas", async (t) => {
  const usage = {
    prompt_tokens: 1000,
    completion_tokens: 100,
    prompt_tokens_details: { cached_tokens: 700, cache_write_tokens: 200 },
  };
  const { flags } = await provider(t, () => chat(code(FIXED), { usage }));
  const billed = async (price) => (await ralph(["eval", quick, ...flags, "--price", price, "--json"])).json.spend.usd;
  t.equal(await billed("2,10"), (800 * 2 + 200 * 2.5 + 1000) / 1e6);
  t.equal(await billed("2, 10, 0.1"), (100 * 2 + 70 + 200 * 2.5 + 1000) / 1e6);
  t.equal(await billed("$2,$10,$0.1,$3"), (100 * 2 + 70 + 200 * 3 + 1000) / 1e6);
  t.match(await ralph(["eval", quick, ...flags, "--price", "1,25,10"]), { code: 2, stderr: /decimals with a point/ });
  t.match(await ralph(["eval", quick, ...flags, "--price", "1,2,0,1,5"]), { code: 2, stderr: /IN,OUT\[,CACHE_READ/ });
});

t.test("a dollar cap alone is enough, and a model that is free keeps the token caps", async (t) => {
  const { flags } = await provider(t, () => chat(code(FIXED), { input: 9_000_000 }));
  const evaluated = async (price) =>
    (await ralph(["eval", quick, ...flags, "--price", price, "--max-usd", 1000, "--trials", 4, "--jobs", 1, "--json"]))
      .json;
  t.match(await evaluated("1,5"), { status: "complete", passed: 4 });
  t.match(await evaluated("0,0"), { status: "budget", reason: /^--max-tokens 20000000 cannot pay/ });
});

t.test("a message about a cap names it, and an amount that is enough", async (t) => {
  const { flags } = await provider(t, () => code(FIXED));
  const model = [...flags, "--price", "1000,1000", "--max-output-tokens", 100];
  const { json } = await ralph(["eval", quick, ...model, "--max-usd", 0.05, "--json"]);
  const [, needed] = /^--max-usd 0.05 cannot pay .* needs at least --max-usd ([\d.]+)$/.exec(json.reason);
  t.match(await spine(["replay", json.dir, "--resume", "--max-usd", needed, "--max-tokens", 1e6, "--json"]), {
    json: { passed: 1 },
  });
  t.match(
    (await ralph(["eval", quick, ...model, "--run-max-tokens", 50])).stdout,
    /--run-max-tokens 50 stopped 1 run.*--run-max-tokens \d{3}/,
  );
  t.match(
    (await ralph(["run", "Fix add", "--judge", GREP, ...model, "--max-tokens", 50], { cwd: repository() })).stdout,
    /^over-budget: --max-tokens 50 cannot pay .* needs at least --max-tokens \d{4}\./,
  );
});

t.test("a long conversation uses most of its cap, and a cache that always misses cannot pass it", async (t) => {
  for (const hits of [true, false]) {
    let billed = 0;
    let cached = 0;
    const { flags } = await provider(t, (body) => {
      const input = Math.ceil(JSON.stringify(body).length / 4);
      const details = { cached_tokens: cached, cache_write_tokens: input - cached };
      billed += (cached * 0.3 + (input - cached) * 3.75 + 20 * 15) / 1e6;
      if (hits) cached = input;
      const usage = { prompt_tokens: input, completion_tokens: 20, prompt_tokens_details: details };
      return chat(`${turnOf(body)}`.padEnd(8000, "x"), { calls: [["read", { path: "add.js" }]], usage });
    });
    const caps = ["--price", "3,15,0.3,3.75", "--max-usd", 5, "--turns", 500, "--attempts", 1];
    const { json } = await ralph(["run", "Go", "--judge", GREP, ...flags, ...caps, "--json"], { cwd: repository() });
    t.match(json, { outcome: "over-budget" });
    t.equal(json.spend.usd.toFixed(6), billed.toFixed(6));
    t.ok(billed <= 5 && billed >= 4, `billed ${billed}`);
  }
});

t.test("an earlier call bounds only a request that begins with all of its messages", async (t) => {
  const user = (content) => ({ role: "user", content });
  const LONG = "x".repeat(40_000);
  const marked = user([{ type: "text", text: LONG, cache_control: { type: "ephemeral" } }]);
  const tools = [{ name: "a", description: LONG }];
  const first = { model: "m", system: "s", tools, messages: [marked] };
  const boundAfter = (next, ended = {}, wire = "messages") => {
    const history = new History();
    const spend = { inputTokens: 20_000, outputTokens: 500 };
    history.continued(first, "messages").learn({ result: "answered", estimated: false, spend, ...ended }, () => "{}");
    return history.continued({ ...first, messages: [user(LONG), user("y".repeat(1000))], ...next }, wire).inputBound;
  };
  const grown = boundAfter({ max_tokens: 5 });
  t.ok(grown > 21_500 && grown < 22_000, `${grown}`);
  t.ok(boundAfter({ system: LONG }) > grown + 40_000, "a changed system prompt counts by its bytes");
  t.ok(boundAfter({ tools: [...tools, ...tools] }) > grown + 40_000, "and so does a repeated tool");
  t.equal(boundAfter({ messages: [user(`${LONG}!`)] }), Infinity);
  t.equal(boundAfter({ messages: [user([{ type: "text", text: LONG, citations: [LONG] }])] }), Infinity);
  t.equal(boundAfter({ thinking: { type: "adaptive" } }), Infinity);
  t.equal(boundAfter({ input: LONG }), Infinity, "a field that this API ignores may count on another");
  t.equal(boundAfter({}, {}, "chat"), Infinity);
  t.equal(boundAfter({}, { estimated: true }), Infinity);
  t.equal(boundAfter({}, { wordsSent: 90_000 }), Infinity);
});

const MESSAGES = { max_tokens: 100, messages: [{ role: "user", content: "hi" }] };
const asProgram = (flags, body) =>
  ralph(["eval", quick, ...flags, "--price", "1,5", "--agent-cmd", posting("/messages", body), "--json"]);

t.test("a compaction is refused, and is metered where the provider does one unasked", async (t) => {
  const iterations = [
    { type: "compaction", input_tokens: 12_000, output_tokens: 800 },
    { type: "message", input_tokens: 900, output_tokens: 50 },
  ];
  const { flags, requests } = await provider(t, () => ({
    json: { type: "message", usage: { input_tokens: 900, output_tokens: 50, iterations } },
  }));
  const compacting = { ...MESSAGES, context_management: { edits: [{ type: "compact_20260112" }] } };
  t.match((await asProgram(flags, compacting)).json.runs, [{ outcome: "impeded", reason: /compaction/ }]);
  t.equal(requests.length, 0);
  t.match((await asProgram(flags, MESSAGES)).json.spend, { inputTokens: 12_900, outputTokens: 850, usd: 0.01715 });
});

t.test("a 0 in a later event of a stream does not replace the real figure", async (t) => {
  const { flags } = await provider(t, () =>
    stream([
      { type: "message_start", message: { usage: { input_tokens: 12_000, output_tokens: 1 } } },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { input_tokens: 0, output_tokens: 40 } },
      { type: "message_stop" },
    ]),
  );
  const { json } = await asProgram(flags, { ...MESSAGES, stream: true });
  t.match(json.spend, { inputTokens: 12_000, outputTokens: 40, cacheReadTokens: 0 });
});

t.test("replies that the provider spoils cannot use up a run's cap, and so make it a failure", async (t) => {
  const html = (response) => response.end("<html>");
  const flaky = await provider(t, (_, n) => (n < 2 ? html : code(FIXED)));
  const caps = ["--price", "2,10", "--json"];
  t.match((await ralph(["eval", quick, ...flaky.flags, ...caps, "--run-max-usd", 0.25])).json, { passed: 1 });
  const { flags } = await provider(t, () => html);
  const run = await ralph(["run", "Go", "--judge", GREP, ...flags, ...caps, "--max-usd", 0.25], { cwd: repository() });
  t.match(run.json, { outcome: "provider-fault", reason: /not a whole chat response/ });
  t.ok(run.json.spend.usd <= 0.25);
});

t.test("a run that went on under a raised cap is not reported as different when it is made again", async (t) => {
  const { flags } = await provider(t, () => code(FIXED));
  const args = ["run", "Fix add.js", "--judge", GREP, "--agent", "oneshot", ...flags, "--max-tokens", 50];
  const cwd = repository();
  await ralph(args, { cwd });
  t.equal((await spine(["replay", "--resume", "--max-tokens", 1e6], { cwd })).code, 0);
  t.match(await spine(["replay", "--reexecute"], { cwd }), {
    code: 2,
    stderr: /no finished run that can be made again/,
  });
});
