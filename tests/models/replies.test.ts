import { readdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import * as z from "zod";
import { replySchemaOf, valueIn } from "../../src/agents/json-reply.js";
import { refusalOf } from "../../src/models/admission.js";
import { readReply } from "../../src/models/reply.js";
import { signaturesIn } from "../../src/models/signatures.js";
import { isStrict } from "../../src/models/strict-schema.js";
import { translate } from "../../src/models/translation.js";
import { WIRES } from "../../src/models/wires.js";
import { objectionTo } from "../support/provider-rules.js";
import { data, needsData, read } from "../support/world.js";

const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const whole = (wire, json, status = 200, author = "ralph") =>
  readReply(WIRES[wire], { status, headers: {}, text: JSON.stringify(json) }, author);
const streamed = (wire, events) =>
  readReply(WIRES[wire], { status: 200, headers: { "content-type": "text/event-stream" }, text: sse(events) }, "ralph");

t.test("on every wire, a later 0 keeps the figure, and no input at all is no figure", async (t) => {
  const first = { prompt_tokens: 100, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 60 } };
  const ending = { choices: [{ finish_reason: "stop" }] };
  const chat = (usage) => streamed("chat", [{ usage: first }, { ...ending, usage }]).usage;
  t.match(chat({ prompt_tokens: 100, completion_tokens: 0 }), { input: 100, output: 9, cacheRead: 60 });
  t.match(chat({ prompt_tokens: 0, completion_tokens: 30 }), { input: 100, output: 30 });
  const responses = streamed("responses", [
    { type: "response.in_progress", response: { usage: { input_tokens: 100, output_tokens: 0 } } },
    { type: "response.completed", response: { usage: { input_tokens: 0, output_tokens: 7 } } },
  ]);
  t.match(responses.usage, { input: 100, output: 7 });
  t.equal(whole("messages", { type: "message", usage: { input_tokens: 0, output_tokens: 0 } }).usage, undefined);
});

t.test("each iteration is counted once, whether or not the top-level figures hold it", async (t) => {
  const step = (type, input_tokens) => ({ type, input_tokens, output_tokens: 1 });
  const inputOf = (input_tokens, ...iterations) =>
    whole("messages", { type: "message", usage: { input_tokens, output_tokens: 1, iterations } }).usage.input;
  t.equal(inputOf(30, step("message", 10), step("message", 20)), 30);
  t.equal(inputOf(10, step("compaction", 500)), 510);
  t.equal(inputOf(20, step("message", 10), step("fallback_message", 20)), 30);
  t.equal(inputOf(10, step("message", 10), step("advisor_message", 200)), 210);
});

t.test("an error is found wherever a provider puts it, and blamed on whoever caused it", async (t) => {
  const blamed = (json, status, author) => {
    const { result, cause } = whole("chat", json, status, author);
    return [result, cause].filter(Boolean).join(" ");
  };
  const saying = (message, more) => ({ error: { message, ...more } });
  const TOO_LONG = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).";
  t.equal(blamed([saying(TOO_LONG)], 400), "refused overflow");
  t.equal(
    blamed(saying("Provider returned error", { metadata: { raw: "prompt is too long" } }), 400),
    "refused overflow",
  );
  t.equal(blamed({ object: "error", message: "This model's maximum context length is 8192" }, 400), "refused overflow");
  t.equal(blamed(saying("Your plan has no access to this context window"), 403), "failed");
  t.equal(blamed(saying("Request too large on tokens per minute", { code: "rate_limit_exceeded" }), 413), "failed");
  t.equal(blamed(saying("failed to allocate KV cache; try a smaller context size"), 500), "busy");
  t.equal(blamed(saying("No endpoints found that support image input"), 404, "external"), "refused request");
  t.equal(blamed(saying("No endpoints found for a/b."), 404, "external"), "failed");
  t.equal(blamed(saying("Flagged", { code: "invalid_prompt" }), 400), "refused refusal");
  t.equal(blamed(saying("anthropic-workspace-id is required when authenticating"), 400, "external"), "failed");
  t.equal(blamed(saying("max_tokens: 32000 > 8192, which is the maximum"), 400, "external"), "failed");
  const wrong = saying("messages.1: roles must alternate");
  t.same(
    ["ralph", "guest", "external"].map((author) => blamed(wrong, 400, author)),
    ["failed", "refused request", "refused request"],
  );
  t.equal(blamed(saying("`temperature` is deprecated for this model."), 400, "guest"), "failed");
  t.equal(blamed({ choices: [{ finish_reason: "error", message: {} }] }, 200), "broken");
  t.equal(blamed({ choices: [{ message: {}, error: { code: 402, message: "No credit" } }] }, 200), "failed");
  t.match(streamed("responses", [{ type: "error", code: "insufficient_quota", message: "No quota" }]), {
    result: "failed",
    problem: "No quota",
  });
});

t.test("a refusal is named on every wire, and is paid for", async (t) => {
  const usage = { input_tokens: 5, output_tokens: 2, prompt_tokens: 5, completion_tokens: 2 };
  for (const [wire, json] of [
    ["chat", { choices: [{ finish_reason: "stop", message: { refusal: "Not that." } }] }],
    ["messages", { type: "message", stop_reason: "refusal", stop_details: { explanation: "Not that." } }],
    ["responses", { status: "completed", output: [{ content: [{ type: "refusal", refusal: "Not that." }] }] }],
  ])
    t.match(whole(wire, { ...json, usage }), { cause: "refusal", problem: /a refusal.*Not that/, usage: { input: 5 } });
});

t.test("a program may not ask for what the provider bills beyond the request", async (t) => {
  const model = { provider: "openai", name: "m" };
  for (const body of [
    { thread: { type: "continue", previous_message_id: "m" } },
    { fallbacks: "default" },
    { context_management: [{ type: "compaction" }] },
    { input: [{ type: "item_reference", id: "a" }] },
    { prompt: { id: "stored" } },
    { reasoning: { mode: "pro" } },
    { inference_geo: "us" },
  ])
    t.match(refusalOf(body, model), "cannot bound", JSON.stringify(body));
  const clearing = {
    context_management: { edits: [{ type: "clear_thinking_20251015" }] },
    reasoning: { effort: "low" },
  };
  t.equal(refusalOf(clearing, model), undefined);
});

t.test("a schema with optional keys is sent in strict form, and its nulls are read as absent", async (t) => {
  const objection = (schema) => {
    const body = { messages: [{ role: "user" }], response_format: { json_schema: { strict: true, schema } } };
    return objectionTo({ path: "/chat/completions", body }, "");
  };
  const choice = z.discriminatedUnion("is", [
    z.object({ is: z.literal("a"), n: z.int().optional() }),
    z.object({ is: z.literal("b") }),
  ]);
  const schema = z.object({ name: z.string().optional(), kept: z.string().nullable(), list: z.array(choice) });
  t.ok(objection(z.toJSONSchema(schema)), "the fake refuses the plain form");
  t.equal(objection(replySchemaOf(schema)), undefined);
  t.ok(isStrict(replySchemaOf(schema)));
  const reading = (value) => valueIn({ ending: "finished", text: JSON.stringify(value) }, schema);
  t.strictSame(reading({ name: null, kept: null, list: [{ is: "a", n: null }] }).value, {
    kept: null,
    list: [{ is: "a" }],
  });
  t.match(reading({ kept: null, list: null }).error, /"list".*got null/);
  for (const loose of [z.record(z.string(), z.int()), z.tuple([z.int()]), z.unknown(), z.looseObject({})])
    t.notOk(isStrict(replySchemaOf(z.object({ loose }))));
});

t.test("a stream's pieces of reasoning are joined into the blocks that were signed", async (t) => {
  const piece = (detail) => ({ choices: [{ delta: { reasoning_details: [{ index: 0, ...detail }] } }] });
  const call = { index: 1, extra_content: { google: { thought_signature: "g" } } };
  const { message, calls } = signaturesIn(
    sse([
      piece({ type: "reasoning.text", text: "Let " }),
      piece({ type: "reasoning.text", text: "me." }),
      piece({ type: "reasoning.text", signature: "s" }),
      piece({ type: "reasoning.encrypted", data: "d" }),
      { choices: [{ delta: { tool_calls: [call] } }] },
    ]),
  );
  t.strictSame(message.reasoning_details, [
    { index: 0, type: "reasoning.text", text: "Let me.", signature: "s" },
    { index: 0, type: "reasoning.encrypted", data: "d" },
  ]);
  t.same([calls[0], calls[1]], [undefined, call.extra_content]);
});

t.test("the fakes take real recorded requests, and real Responses are read", needsData("api-recordings"), async (t) => {
  const root = data("api-recordings");
  const files = readdirSync(root, { recursive: true });
  const requests = files.filter((file) => file.endsWith("request.json"));
  const replies = files.filter((file) => /^llm\/responses.*response\.json$/.test(file));
  t.ok(requests.length > 20 && replies.length > 5);
  for (const file of requests) {
    const text = read(join(root, file));
    const path = file.includes("anthropic") ? "/messages" : file.includes("responses") ? "/responses" : "/chat";
    t.same(objectionTo({ path, headers: { "anthropic-version": "1" }, body: JSON.parse(text) }, text), undefined, file);
  }
  const prompt = [{ role: "user", content: [{ type: "text", text: "Hi" }] }];
  for (const file of replies) {
    const translated = await translate({ provider: "openai", name: "gpt-6-sol", wire: "responses" }, { prompt });
    t.match((await translated.read(read(join(root, file)))).content.at(-1), { type: /^(text|tool-call)$/ }, file);
  }
});
