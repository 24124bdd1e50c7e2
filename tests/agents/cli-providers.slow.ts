import t from "tap";
import { exampleModel } from "../../src/models/providers.js";
import { cliFlags, cliProvider } from "../support/cli-provider.js";
import { QUICK_JUDGE } from "../support/episodes.js";
import { failure, posting, provider } from "../support/provider.js";
import { cliEnv, needsCli } from "../support/tools.js";
import { dataIn, ralph, repository } from "../support/world.js";

const run = async (...flags) =>
  (
    await ralph(["run", "Fix add", "--judge", QUICK_JUDGE, "--attempts", 1, ...flags], {
      cwd: repository(),
      env: cliEnv(),
    })
  ).json;

for (const agent of ["claude", "codex", "opencode", "pi"]) {
  t.test(`a long run of ${agent} spends four fifths of its cap, and no more than all`, needsCli(agent), async (t) => {
    // Four bytes are a token, and all that the last request sent is in the cache.
    let cached = 0;
    const bill = (body) => {
      const inputTokens = Math.ceil(JSON.stringify(body).length / 4);
      const usage = { inputTokens, cacheReadTokens: Math.min(cached, inputTokens), outputTokens: 1500 };
      cached = inputTokens;
      return usage;
    };
    const { url } = await cliProvider(t, (results) => ({ run: `seq -s ' ' ${results}000 ${results}900` }), bill);
    const { outcome, spend, dir } = await run(...cliFlags(agent, url), "--price", "9,45,0.9", "--max-usd", 5);
    const { inputTokens } = dataIn(dir, "call.started").at(-1).reserved;
    t.equal(outcome, "over-budget");
    t.ok(spend.usd >= 4 && spend.usd <= 5, `$${spend.usd} in ${spend.calls} calls`);
    t.ok(inputTokens < 1.25 * cached, `${inputTokens} tokens reserved for ${cached}`);
  });

  t.test(`a request of ${agent}'s that the provider rejects is a fault`, needsCli(agent), async (t) => {
    const { url } = await provider(t, () => failure(400, { type: "invalid_request_error", message: "No such field." }));
    t.match(await run(...cliFlags(agent, url)), {
      status: "fault",
      outcome: "provider-fault",
      reason: /No such field/,
    });
  });
}

t.test("a bad request that the model sends from its shell is no fault", needsCli("claude"), async (t) => {
  const bad = posting("/messages", { max_tokens: 1, messages: [] });
  const { url } = await cliProvider(t, () => ({ run: `${bad}; kill -9 $PPID` }));
  t.match(await run(...cliFlags("claude", url)), { status: "complete", outcome: "impeded" });
});

for (const [agent, model] of [
  ["claude", exampleModel("anthropic")],
  ["claude", "anthropic/claude-opus-5-5"],
  ["claude", "anthropic/claude-fable-5-1"],
  ["codex", exampleModel("openai")],
])
  t.test(`the gateway takes what ${agent} asks of ${model}`, needsCli(agent), async (t) => {
    const { url } = await cliProvider(t, () => "Done.");
    const { dir } = await run("--agent", agent, "--model", model, "--base-url", url, "--json");
    t.match(dataIn(dir, "attempt.worked"), [{ ending: "finished", spend: { calls: 1 } }]);
  });
