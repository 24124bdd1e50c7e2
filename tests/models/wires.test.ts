import { readdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { refusalOf } from "../../src/models/admission.js";
import { flatPrice, listedPrice, spendOf, worstCase } from "../../src/models/prices.js";
import { readReply, retryAfterS } from "../../src/models/reply.js";
import { RetryPolicy } from "../../src/models/retry-policy.js";
import { resolveModel } from "../../src/models/settings.js";
import { WIRES } from "../../src/models/wires.js";
import { data, needsData, read } from "../support/world.js";

const SSE = { "content-type": "text/event-stream" };
const streamed = (wire, events) =>
  readReply(
    WIRES[wire],
    { status: 200, headers: SSE, text: events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join("") },
    "ralph",
  );

t.test("a stream that repeats its usage figures is counted once", async (t) => {
  const usage = (output) => ({
    prompt_tokens: 100,
    completion_tokens: output,
    prompt_tokens_details: { cached_tokens: 60 },
  });
  const chat = streamed("chat", [
    { choices: [{ delta: {} }], usage: usage(1) },
    { choices: [{ finish_reason: "stop" }], usage: usage(9) },
    { choices: [], usage: usage(9) },
  ]);
  t.match(chat, { result: "answered", usage: { input: 100, output: 9, cacheRead: 60 } });

  const start = {
    type: "message_start",
    message: {
      usage: { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30, output_tokens: 1 },
    },
  };
  const deltas = [
    { type: "message_delta", usage: { output_tokens: 5 } },
    { type: "message_delta", usage: { input_tokens: 10, output_tokens: 9 } },
  ];
  t.match(streamed("messages", [start, ...deltas, { type: "message_stop" }]), {
    result: "answered",
    usage: { input: 100, output: 9, cacheRead: 60, cacheWrite: 30 },
  });
  const cut = streamed("messages", [start]);
  t.same(
    [cut.result, cut.billed, cut.usage],
    ["broken", true, undefined],
    "the figures of a cut stream are not the whole bill",
  );
});

t.test("failures are classified by status and error object", async (t) => {
  const resultOf = (status, error, own = "ralph") =>
    readReply(WIRES.chat, { status, headers: {}, text: JSON.stringify({ error }) }, own).result;
  t.equal(resultOf(429, { message: "slow down" }), "busy");
  t.equal(resultOf(529, { type: "overloaded_error" }), "busy");
  t.equal(resultOf(429, { code: "insufficient_quota" }), "failed");
  t.equal(resultOf(401, "no"), "failed");
  t.equal(resultOf(404, { message: "no such model" }), "failed");
  t.equal(resultOf(400, { message: "Your credit balance is too low" }), "failed");
  t.equal(resultOf(400, { code: "context_length_exceeded" }), "refused");
  t.equal(
    resultOf(400, { message: "input length and `max_tokens` exceed context limit: 198157 + 8192 > 200000" }),
    "refused",
  );
  t.equal(
    resultOf(400, { message: "Invalid tool name: insufficient_quota" }, "external"),
    "refused",
    "an echo of the request decides nothing",
  );
  t.equal(resultOf(500, { type: "exceed_context_size_error" }), "refused");
  t.equal(resultOf(400, { code: "unsupported_parameter" }), "failed", "our own request is wrong only by its contract");
  t.equal(
    resultOf(400, { code: "unsupported_parameter" }, "external"),
    "refused",
    "another program's is its own failure",
  );
  t.equal(resultOf(200, { code: 502, message: "upstream" }), "broken");
  t.equal(retryAfterS({ headers: { "retry-after": "7" } }), 7);
  t.ok(retryAfterS({ headers: { "retry-after": new Date(Date.now() + 600_000).toUTCString() } }) > 500);
});

t.test("pauses double, and a reply that breaks off is bought three times at most", async (t) => {
  const pauses = (result, { retryS = 600, hasAnswered = true, headers = {} } = {}) => {
    const patience = new RetryPolicy(retryS);
    return Array.from({ length: 9 }, () => patience.pauseAfter(result, { headers }, hasAnswered) ?? "stop").join(" ");
  };
  t.equal(pauses("busy"), "0.25 0.5 1 2 4 8 16 30 30");
  t.match(pauses("broken"), /^0.25 0.5 stop/);
  t.match(pauses("failed"), /^stop/);
  t.match(pauses("busy", { retryS: 12 }), / 8 stop/);
  t.match(pauses("busy", { hasAnswered: false, headers: { "retry-after": "5" } }), /^stop/);
});

t.test("cached tokens and long contexts are priced apart, and the worst case bounds them", async (t) => {
  const model = { price: await listedPrice("anthropic", "claude-sonnet-4-5") };
  const usage = { input: 100_000, output: 1000, cacheRead: 50_000, cacheWrite: 30_000, cacheWrite1h: 10_000 };
  t.equal(spendOf(model, usage).usd, (20_000 * 3 + 50_000 * 0.3 + 20_000 * 3.75 + 10_000 * 6 + 1000 * 15) / 1e6);
  t.equal(spendOf(model, { input: 300_000, output: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 }).usd, 1.8);
  t.ok(worstCase(model, `${"é".repeat(150_000)}"ttl":"1h"`, 10).input.usd >= (300_000 * 12) / 1e6);
  t.equal(await listedPrice("openai", "not-in-the-table"), null);
  t.equal(spendOf({ price: null }, usage).usd, null);
  t.equal(spendOf({ price: flatPrice(0, 0) }, usage).usd, 0);
});

t.test("the output limit goes in the field that the server obeys", async (t) => {
  const asked = { max_completion_tokens: 9999, n_predict: -1, stream: true };
  const usage = { stream: true, stream_options: { include_usage: true } };
  t.same(WIRES.chat.limited(asked, 50, { baseUrl: "http://127.0.0.1:8080/v1" }), { max_tokens: 50, ...usage });
  t.same(WIRES.chat.limited(asked, 50, { baseUrl: "https://api.openai.com/v1" }), {
    max_completion_tokens: 50,
    ...usage,
  });
  t.same(WIRES.responses.limited({}, 50), { max_output_tokens: 50 });
  const thinking = { thinking: { type: "enabled", budget_tokens: 30_000 } };
  t.same(WIRES.messages.limited(thinking, 2000), {
    max_tokens: 2000,
    thinking: { type: "enabled", budget_tokens: 1999 },
  });
  t.same(WIRES.messages.limited(thinking, 500), { max_tokens: 500 });
});

t.test("a base URL may be typed in any usual way", async (t) => {
  const base = async (model, baseUrl) => (await resolveModel({ model, baseUrl })).baseUrl;
  for (const typed of ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
    t.equal(await base("vllm/a/b", `http://127.0.0.1:1${typed}`), "http://127.0.0.1:1/v1");
  t.equal(await base("anthropic/a", "http://127.0.0.1:1/proxy"), "http://127.0.0.1:1/proxy/v1");
});

t.test("another program may not name another model, multiply the output or use the provider's tools", async (t) => {
  const model = { provider: "openai", name: "m" };
  const refused = [
    { model: "bigger" },
    { n: 8 },
    { tools: [{ type: "web_search" }] },
    { input: [{ type: "additional_tools", tools: [{ type: "mcp" }] }] },
    { mcp_servers: [{}] },
  ];
  for (const body of refused) t.type(refusalOf(body, model), "string", JSON.stringify(body));
  t.equal(
    refusalOf(
      { model: "m", n: 1, input: "hi", tools: [{ type: "function" }, { name: "own" }, { type: "bash_20250124" }] },
      model,
    ),
    undefined,
  );
});

const RECORDINGS = data("api-recordings");

t.test("real recorded replies are metered at their last stated figures", needsData("api-recordings"), async (t) => {
  const last = (text, field) => Number([...text.matchAll(new RegExp(`"${field}": ?(\\d+)`, "g"))].at(-1)?.[1] ?? 0);
  const files = readdirSync(RECORDINGS, { recursive: true }).filter(
    (file) => /\.(json|sse\.txt|chunks\.txt)$/.test(file) && !/request|error/.test(file),
  );
  t.ok(files.length > 40);
  for (const file of files) {
    const raw = read(join(RECORDINGS, file));
    const wire = file.includes("anthropic") ? "messages" : file.includes("responses") ? "responses" : "chat";
    const text = file.endsWith("chunks.txt") ? raw.replaceAll(/^.+$/gm, "data: $&\n") : raw;
    const { result, usage } = readReply(
      WIRES[wire],
      { status: 200, headers: file.endsWith(".json") ? {} : SSE, text },
      "ralph",
    );
    const cached = last(raw, "cache_read_input_tokens") + last(raw, "cache_creation_input_tokens");
    const [input, output] =
      wire === "chat" ? ["prompt_tokens", "completion_tokens"] : ["input_tokens", "output_tokens"];
    t.same(
      [result, usage?.input, usage?.output, usage?.cacheRead],
      [
        "answered",
        last(raw, input) + cached,
        last(raw, output),
        last(raw, "cache_read_input_tokens") + last(raw, "cached_tokens"),
      ],
      file,
    );
    const request = join(RECORDINGS, file.replace(/\.response\..*/, ".request.json"));
    if (request.endsWith("request.json"))
      t.ok(
        worstCase({}, JSON.stringify(JSON.parse(read(request))), 1).input.tokens >= usage.input,
        "and were within their reservation",
      );
  }
});
