import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import t from "tap";
import { exampleModel } from "../../src/models/providers.js";
import { quickTask } from "../support/episodes.js";
import { hosted, KEY, needsOpenssl } from "../support/hosted.js";
import { calling, chat, code, failure, posting, provider } from "../support/provider.js";
import {
  dataIn,
  everythingIn,
  FIX,
  FIXED,
  folder,
  needsSandbox,
  onlyPrograms,
  ralph,
  read,
  repository,
  spine,
  start,
} from "../support/world.js";

t.jobs = 2;
const quick = folder(quickTask("a"));
const GREP = "grep -q 'a + b' add.js";
const fixing = (body) => (body.messages.length === 2 ? calling(["shell", { command: FIX }]) : "Done.");
const bare = { PATH: onlyPrograms("git") };

async function initWith(env, ...flags) {
  const cwd = repository();
  const ended = await ralph(["init", ...flags], { cwd, env: { ...bare, ...env } });
  return { ...ended, cwd, config: ended.code === 0 && JSON.parse(read(cwd, "ralph.json")) };
}

t.test("init takes the newest model with a price and no shutdown from each provider", needsOpenssl(), async (t) => {
  const { envFor } = await hosted(t);
  const chosen = async (name) => (await initWith(envFor(name))).config.model;
  t.equal(await chosen("anthropic"), "anthropic/claude-sonnet-5-5");
  t.equal(await chosen("openai"), "openai/gpt-6.1-sol");
  t.equal(await chosen("openrouter"), "openrouter/anthropic/claude-sonnet-5.5");
  t.equal(await chosen("gemini"), "gemini/gemini-3.8-flash");
  t.match(await initWith(envFor("gemini", "a-wrong-key-0123456789")), {
    stdout: /gave no list of models: HTTP 400: API key not valid.*is a guess/,
    config: { model: exampleModel("gemini") },
  });
});

t.test("init asks the server at --base-url, and a provider's name alone picks among its models", async (t) => {
  const { url, listings } = await provider(t, fixing, { models: [{ id: "nomic-embed-text" }, { id: "qwen:7b" }] });
  t.match((await initWith({}, "--base-url", url)).config, { model: "openai/qwen:7b", baseUrl: url, agent: "tools" });
  const others = { ANTHROPIC_API_KEY: KEY, GEMINI_API_KEY: KEY };
  t.match((await initWith(others, "--base-url", url)).config, { model: "openai/qwen:7b" });
  t.notMatch(JSON.stringify(listings), KEY, "another maker's key is not sent there");
  const proxy = await provider(t, fixing, { models: [{ id: "claude-haiku-5-5" }, { id: "claude-sonnet-5" }] });
  t.match((await initWith(others, "--base-url", proxy.url)).config, { model: "anthropic/claude-sonnet-5" });
  t.match((await initWith({}, "--model", "ollama", "--base-url", url)).config, { model: "ollama/qwen:7b" });
  const empty = await provider(t, fixing, { models: null });
  const { config, stdout } = await initWith({}, "--model", "ollama", "--base-url", empty.url);
  t.equal(config.model, undefined);
  t.match(stdout, /lists no model for an agent.*\nAdd "model"/);
});

const withAll = { ...needsOpenssl(), ...needsSandbox() };
t.test("doctor says that a model is gone or going, and lists others", withAll, async (t) => {
  const { envFor } = await hosted(t, (body) =>
    body.messages.length === 2 ? calling(["edit", { path: "doctor.txt", new: "ok" }]) : "Done.",
  );
  const checked = async (model) => {
    const options = { cwd: repository(), env: envFor(model) };
    const { json } = await ralph(["doctor", "--model", model, "--json"], options);
    return json.checks.find(({ check }) => check === "model");
  };
  t.match(await checked("openai/gpt-5"), {
    status: "failed",
    text: /is gone.*2026-06-01.*such as openai\/gpt-6\.1-sol/,
  });
  t.match(await checked("openai/gpt-6-sol"), { status: "warning", text: /will shut it down on 2999-06-01/ });
  t.match(await checked("anthropic/claude-sonnet-4-5"), {
    status: "failed",
    text: /HTTP 404.*gone or misspelt.*such as anthropic\/claude-sonnet-5-5/,
  });
});

t.test("OpenAI is spoken to in Responses, and --wire chooses elsewhere", needsOpenssl(), async (t) => {
  const { envFor, requests } = await hosted(t, () => code(FIXED));
  const evaluated = (model, ...flags) =>
    ralph(["eval", quick, "--model", model, "--json", ...flags], { env: envFor(model) });
  t.equal((await evaluated("openai/gpt-6.1-sol", "--reasoning-effort", "minimal")).json.passed, 1);
  t.match(requests[0], { path: "/v1/responses", body: { store: false, max_output_tokens: 32_768 } });
  t.same(requests[0].body.reasoning, { effort: "minimal" }, "a setting is sent as the contract has it");
  t.match((await evaluated("openai/gpt-6.1-sol", "--wire", "chat", "--agent", "tools")).json, {
    status: "fault",
    reason: /To use function tools, use \/v1\/responses/,
  });
  t.match((await evaluated("gemini/gemini-3.8-flash", "--wire", "responses")).stderr, /gemini serves chat, and not/);

  const own = await provider(t, () => failure(401, "no"));
  for (const wire of [[], ["--wire", "responses"], ["--wire", "messages"]])
    await ralph(["eval", quick, ...own.flags, ...wire]);
  t.same(
    own.requests.map(({ path }) => path),
    ["/v1/chat/completions", "/v1/responses", "/v1/messages"],
  );
});

t.test("the default output limit comes down for a model that refuses it, and a user's does not", withAll, async (t) => {
  const { envFor, requests } = await hosted(t, fixing);
  const args = ["eval", quick, "--model", "openai/gpt-4o", "--agent", "tools", "--json"];
  t.match((await ralph(args, { env: envFor("openai") })).json, { passed: 1, spend: { calls: 2 } });
  t.same(
    requests.map(({ body }) => body.max_output_tokens),
    [32_768, 16_384, 16_384],
  );
  t.match((await ralph([...args, "--max-output-tokens", 20_000], { env: envFor("openai") })).json, {
    status: "fault",
    reason: /at most 16384/,
  });
});

t.test("on a server with a small context, our own output limit is no overflow of the agent's", async (t) => {
  const { flags } = await provider(t, ({ max_tokens: limit }) =>
    limit > 7000
      ? failure(400, { message: `This model's maximum context length is 8192 tokens (${limit} in the completion).` })
      : code(FIXED),
  );
  t.match((await ralph(["eval", quick, ...flags, "--json"])).json, { passed: 1 });
});

t.test("Claude through OpenRouter is cached, and signatures come back as they were given", withAll, async (t) => {
  const { envFor, requests } = await hosted(t, (body) => (body.tools ? fixing(body) : code(FIXED)));
  const lastWith = async (model, agent) => {
    const { json } = await ralph(["eval", quick, "--model", model, "--agent", agent, "--json"], { env: envFor(model) });
    t.equal(json.passed, 1);
    return requests.at(-1).body;
  };
  const claude = await lastWith(exampleModel("openrouter"), "tools");
  t.same(claude.cache_control, { type: "ephemeral" });
  t.match(claude.messages[2].reasoning_details, [{ text: "Hm.", signature: /^\w{64}$/ }]);
  t.equal((await lastWith(exampleModel("openrouter"), "oneshot")).cache_control, undefined, "one call pays no write");
  const gemini = await lastWith(exampleModel("gemini"), "tools");
  t.match(gemini.messages[2].tool_calls[0].extra_content, { google: { thought_signature: /^\w{64}$/ } });
});

t.test("a bad key or a model that is gone is a fault at every provider, for any agent", withAll, async (t) => {
  const { envFor } = await hosted(t);
  const program = ["--agent-cmd", posting("/chat/completions", { messages: [{ role: "user", content: "hi" }] })];
  for (const [model, key, said, agent] of [
    [exampleModel("gemini"), "a-wrong-key-0123456789", /API key not valid/, []],
    [exampleModel("gemini"), "a-wrong-key-0123456789", /API key not valid/, program],
    ["openrouter/anthropic/claude-sonnet-4.5", KEY, /is not a valid model ID/, program],
    ["openai/gpt-5", KEY, /does not exist/, program],
    ["anthropic/claude-sonnet-4-5", KEY, /model: claude-sonnet-4-5/, []],
  ])
    t.match(await ralph(["eval", quick, "--model", model, ...agent, "--json"], { env: envFor(model, key) }), {
      code: 3,
      json: { total: 0, reason: said, runs: [{ outcome: "provider-fault" }] },
    });
});

t.test("an error on the choice of a 200 is tried again, and a reply that cannot be read is a fault", async (t) => {
  const failed = chat("Let me wor", { finish: "error" });
  failed.json.choices[0].error = { code: 502, message: "Upstream connection lost" };
  const { flags } = await provider(t, (_, n) => (n === 0 ? failed : code(FIXED)));
  t.match((await ralph(["eval", quick, ...flags, "--json"])).json, { passed: 1, spend: { calls: 2 } });

  const unreadable = await provider(t, (_, n) => (n === 0 ? chat(7) : code(FIXED)));
  const { json } = await ralph(["eval", quick, ...unreadable.flags, "--json"]);
  t.match(json, { status: "fault", total: 0, reason: /could not be read/ });
  t.match((await spine(["replay", json.dir, "--resume", "--json"])).json, { passed: 1 });
});

t.test("a refusal is named as one, and only an overflow gets advice on context", async (t) => {
  const running = async (reply) => {
    const { flags } = await provider(t, () => reply);
    return ralph(["run", "Fix add", "--judge", GREP, ...flags], { cwd: repository() });
  };
  const refused = await running(chat(null, { finish: "content_filter" }));
  t.match(refused, { code: 1, stdout: /^impeded: .*declined to answer \(a refusal\).*Reword the goal/s });
  t.notMatch(refused.stdout, "larger context");
  t.match(await running(failure(400, { code: "context_length_exceeded" })), { code: 1, stdout: /larger context/ });
  t.match(await running(failure(400, { message: "Invalid content." })), { code: 3, stdout: /Invalid content/ });
});

t.test("a harness's own messages that a provider rejects are that harness's failure", needsOpenssl(), async (t) => {
  const harness = folder({ "agent.js": 'export const solve = (task, { model }) => model(" ");' });
  const model = exampleModel("anthropic");
  const { envFor, objections } = await hosted(t);
  const { json } = await ralph(["eval", quick, "--harness", harness, "--model", model, "--json"], {
    env: envFor(model),
  });
  t.match(objections, [{ error: { message: /non-whitespace/ } }]);
  t.match(json, { status: "complete", passed: 0, total: 1 });
});

t.test("a server that counts far fewer tokens than were sent gets a warning", async (t) => {
  const long = folder(quickTask("a", { "prompt.md": `Fix add.js. ${"Mind this detail. ".repeat(3000)}` }));
  const evaluated = async (input) => {
    const { flags } = await provider(t, () => chat(code(FIXED), { input }));
    return ralph(["eval", long, ...flags]);
  };
  t.match(await evaluated(4096), {
    stdout: /probably cut the prompt in 1 call: it counted 4,096 input tokens.*OLLAMA_CONTEXT_LENGTH/,
    stderr: /probably cut the prompt/,
  });
  t.notMatch((await evaluated(12_100)).stdout, "cut the prompt");
});

t.test("headers reach the provider and never the record, and a resume asks for them again", async (t) => {
  const SECRET = "wrkspc_0123456789abcdef";
  const header = `Anthropic-Workspace-Id: ${SECRET}`;
  let isDown = true;
  const { flags, requests } = await provider(t, () => (isDown ? failure(403, `no entry to ${SECRET}`) : code(FIXED)));
  const first = await ralph(["eval", quick, ...flags, "--header", header, "--header", "X-Team: a:b", "--json"]);
  const { dir } = first.json;
  t.match(requests[0].headers, { "anthropic-workspace-id": SECRET, "x-team": "a:b" });
  t.same(dataIn(dir, "experiment.started")[0].contract.model.headers, ["anthropic-workspace-id", "x-team"]);

  isDown = false;
  const resumed = (more, env) => start("spine", ["replay", dir, "--resume", ...more], { env }).done;
  t.match(await resumed([]), {
    code: 2,
    stderr: /--header "anthropic-workspace-id: VALUE".*RALPH_HEADER_ANTHROPIC_WO/,
  });
  t.match(await resumed(["--header", "X-Other: 1"]), { code: 2, stderr: /sends no "x-other"/ });
  t.match(await resumed(["--header", header], { RALPH_HEADER_X_TEAM: "c" }), { code: 0 });
  t.match(requests.at(-1).headers, { "anthropic-workspace-id": SECRET, "x-team": "c" });
  t.notMatch(everythingIn(dir) + first.stdout + first.stderr, SECRET);

  for (const [bad, said] of [
    [SECRET, /header 1 is not of the form "Name: value"/],
    ["Host: elsewhere", /set by the gateway/],
    [`X-A: ${SECRET}é`, /another character/],
    [`X-A: \${UNSET}`, /needs the variable UNSET/],
  ]) {
    const { code: status, stderr } = await ralph(["eval", quick, ...flags, "--header", bad]);
    t.match({ status, stderr }, { status: 2, stderr: said });
    t.notMatch(stderr, SECRET);
  }
});

t.test("a ralph.json that holds a header's value is withheld, and a resume finds the value there", async (t) => {
  const SECRET = "wrkspc_fedcba9876543210";
  const { url, requests } = await provider(t, (_, n) => (n === 0 ? failure(401, "later") : code(FIXED)));
  const header = [`anthropic-workspace-id: ${SECRET}`, `Authorization: Bearer \${TOKEN}`];
  const cwd = repository({ "ralph.json": { judge: GREP, agent: "oneshot", model: "openai/m", baseUrl: url, header } });
  const options = { cwd, env: { TOKEN: "the-token-0123456789", OPENAI_API_KEY: KEY } };
  t.equal((await ralph(["run", "Fix add.js"], options)).code, 3);
  t.equal((await start("spine", ["replay", "--resume"], options).done).code, 0);
  t.match(requests[1].headers, { "anthropic-workspace-id": SECRET, authorization: "Bearer the-token-0123456789" });
  await ralph(["run", "Fix add.js", "--model", "sim"], options);
  t.notMatch(everythingIn(join(cwd, ".ralph")), /wrkspc_fedcba|the-token/);
});

t.test("HTTP_PROXY carries calls, but not to loopback; a proxy that hangs or refuses is a fault", async (t) => {
  const seen = [];
  const proxy = createServer((request, response) => {
    seen.push(request.url);
    response.end(JSON.stringify(chat(code(FIXED)).json));
  }).on("connect", ({ url }, socket) => {
    t.teardown(() => void socket.destroy());
    if (url.startsWith("refused")) socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => proxy.close().closeAllConnections());
  const address = `127.0.0.1:${proxy.address().port}`;
  const env = { http_proxy: `http://${address}`, HTTPS_PROXY: address };
  const through = async (url, ...flags) =>
    (await ralph(["eval", quick, "--model", "openai/m", "--base-url", url, "--json", ...flags], { env })).json;
  t.equal((await through("http://models.invalid/v1")).passed, 1);
  t.equal((await through((await provider(t, () => code(FIXED))).url)).passed, 1);
  t.same(seen, ["http://models.invalid/v1/chat/completions"]);
  t.match(await through("https://refused.invalid/v1"), { status: "fault", reason: /HTTP 407: Proxy Auth/ });
  t.match(await through("https://hangs.invalid/v1", "--timeout", 1, "--retry-for", 1), {
    status: "fault",
    spend: { calls: 0 },
  });
});
