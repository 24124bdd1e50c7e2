import t from "tap";
import { cliFlags, cliProvider, mentions } from "../support/cli-provider.js";
import { QUICK_JUDGE } from "../support/episodes.js";
import { cliEnv, needsCli, wrapped } from "../support/tools.js";
import { blob, dataIn, FIX, ralph, repository } from "../support/world.js";

// These mostly wait.
t.jobs = 5;

const run = (agent, url, files, env = cliEnv()) =>
  ralph(["run", "Fix add", "--judge", QUICK_JUDGE, "--attempts", 1, "--timeout", 200, ...cliFlags(agent, url)], {
    cwd: repository(files),
    env,
  });

const subagent = (name, more) => `---\nname: ${name}\ndescription: Fixes\n${more}\n---\nSUBAGENT-PROMPT ${name}\n`;
const delegating = (name, more = {}) => ({ description: "Fix", prompt: "Fix it", subagent_type: name, ...more });

t.test("Claude Code's subagents run on the experiment's model, whichever they name", needsCli("claude"), async (t) => {
  const named = ["fable", "best", "opusplan", "sonnet[1m]", "claude-opus-4-8"];
  const calls = [...named.map((_, n) => delegating(`a${n}`)), delegating("a1", { model: "fable" })];
  const { url, requests } = await cliProvider(t, (results, body) => {
    if (mentions(body, "SUBAGENT-PROMPT")) return "Looked.";
    return calls[results] ? { tool: "Agent", input: { ...calls[results], run_in_background: false } } : "Done.";
  });
  const files = named.map((model, n) => [`.claude/agents/a${n}.md`, subagent(`a${n}`, `model: ${model}`)]);
  await run("claude", url, Object.fromEntries(files));
  const own = requests.map(({ body }) => body).filter((body) => mentions(body, "SUBAGENT-PROMPT"));
  t.same(
    own.map((body) => [body.model, /powered by the model (?:named )?(\w+)/.exec(JSON.stringify(body))?.[1]]),
    [...named.map(() => ["scripted", "scripted"]), ["scripted", "Fable"]],
  );
  t.notMatch(JSON.stringify(requests[0].body.system), "This iteration of Claude is");
});

t.test("so do opencode's", needsCli("opencode"), async (t) => {
  const names = ["in-file", "in-settings"];
  const { url, requests } = await cliProvider(t, (results, body) =>
    !mentions(body, "SUBAGENT-PROMPT") && names[results]
      ? { tool: "task", input: delegating(names[results]) }
      : "Done.",
  );
  const model = "anthropic/claude-opus-4-8";
  await run("opencode", url, {
    ".opencode/agents/in-file.md": subagent("in-file", `mode: subagent\nmodel: ${model}`),
    "opencode.json": {
      model,
      agent: { "in-settings": { mode: "subagent", model, prompt: "SUBAGENT-PROMPT in-settings" } },
    },
  });
  t.same(JSON.stringify(requests).match(/(?<=SUBAGENT-PROMPT )[\w-]+/g), names);
});

t.test("so do Codex's, and the provider gets its headers but not its token", needsCli("codex"), async (t) => {
  const { url, requests } = await cliProvider(t, (results, body) => {
    const [, id] = /agent_id\W+([\w-]+)/.exec(JSON.stringify(body.input.at(-1))) ?? [];
    if (body.input.at(-1).content?.[0].text === "Fix it") return { run: FIX };
    if (id) return { tool: "wait_agent", namespace: "multi_agent_v1", input: { targets: [id] } };
    const input = { message: "Fix it", model: "gpt-5.5" };
    return results === 0 ? { tool: "spawn_agent", namespace: "multi_agent_v1", input } : "Done.";
  });
  t.match((await run("codex", url)).json, { outcome: "green" });
  t.same(new Set(requests.map(({ body }) => body.model)), new Set(["scripted"]));
  t.ok(requests.some(({ headers }) => headers["x-openai-subagent"]));

  // For a model that it knows, it sends its tools inside the input, and says so in a header.
  const known = await cliProvider(t, () => "Done.");
  const flags = cliFlags("codex", known.url).map((flag) => flag.replace("scripted", "gpt-6-sol"));
  await ralph(["run", "Fix add", "--judge", QUICK_JUDGE, "--attempts", 1, "--price", "0,0", ...flags], {
    cwd: repository(),
    env: cliEnv(),
  });
  const [{ headers, body }] = known.requests;
  t.match(headers, {
    "x-openai-internal-codex-responses-lite": "true",
    "x-codex-beta-features": String,
    "session-id": body.prompt_cache_key,
    originator: "codex_exec",
    host: new URL(known.url).host,
  });
  t.notMatch(JSON.stringify(headers), /ralph-[\da-f]{36}/);
});

for (const agent of ["claude", "codex", "opencode", "pi"])
  t.test(`${agent} has finished once it has given its result, though it never exits`, needsCli(agent), async (t) => {
    const { url } = await cliProvider(t, (results) => (results === 0 ? { run: FIX } : "All done."));
    // Had it been left to run until the timeout, it would have undone its work.
    const env = wrapped(agent, (real) => `${real} "$@"\nsleep 120\necho > add.js\nsleep 1000`);
    const { json } = await run(agent, url, {}, env);
    const [{ ending, said }] = dataIn(json.dir, "attempt.worked");
    t.same([json.outcome, ending, blob(json.dir, said)], ["green", "finished", "All done."]);
  });

for (const [kind, move] of [
  ["subagent", { tool: "Agent", input: delegating("slow", { run_in_background: true }) }],
  ["command", { tool: "Bash", input: { command: `sleep 14; ${FIX}`, run_in_background: true } }],
])
  t.test(`Claude Code is not ended while its ${kind} works in the background`, needsCli("claude"), async (t) => {
    const { url } = await cliProvider(t, (results, body) => {
      if (mentions(body, "SUBAGENT-PROMPT")) return results === 0 ? { run: `sleep 14; ${FIX}` } : "Fixed.";
      return results === 0 ? move : mentions(body, "<task-notification>") ? "All done." : "Waiting.";
    });
    const { json } = await run("claude", url, { ".claude/agents/slow.md": subagent("slow", "") });
    t.same([json.outcome, blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said)], ["green", "All done."]);
  });
