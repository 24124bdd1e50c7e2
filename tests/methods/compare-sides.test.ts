import { join } from "node:path";
import t from "tap";
import { ruledSuite } from "../support/evolving.js";
import { needsRedis, redis, worker } from "../support/fleet.js";
import { chat, provider, textOf } from "../support/provider.js";
import { everythingIn, folder, ralph, spine, start } from "../support/world.js";

const tasks = ruledSuite({ task: 6 });
const comparing = (flags, options = {}) => ralph(["compare", "--tasks", tasks, ...flags, "--json"], options);

/** A reply that names the model that made it. */
const servedBy = (model, answer) => ({ json: { ...chat(`Answer: ${answer}`).json, model } });
const bigIsRight = ({ model }) => servedBy(model, model === "big" ? "right" : "wrong");
const twoModels = ({ url }) => ["--model", "openai/small", "--base-url", url, "--model-b", "openai/big"];

t.test("two models are paired, each at its own price, and the record replays, audits and re-executes", async (t) => {
  const server = await provider(t, bigIsRight);
  const cwd = folder();
  const flags = [...twoModels(server), "--price", "1,1", "--price-b", "3,3"];
  const { json, stderr } = await comparing(flags, { cwd });
  t.match(json, {
    decision: "better",
    a: { label: "openai/small", model: "openai/small" },
    b: { label: "openai/big", model: "openai/big" },
    cost: { ratio: 3, decision: "dearer" },
    spend: { usd: 0.00288 },
  });
  t.match(stderr, /model A +openai\/small.*\n +model B +openai\/big/);
  t.notMatch(stderr, "same harness");
  t.match((await spine(["replay", json.dir])).stdout, /^Better: B \(openai\/big\) beats A \(openai\/small\)/);
  t.equal((await spine(["audit", json.dir])).code, 0);
  t.equal((await spine(["replay", json.dir, "--reexecute"])).code, 0);
  t.match((await spine(["export", json.dir])).stdout, /0\/a,\w+,openai\/small.*\n.*0\/b,\w+,openai\/big/);
  const { ranked } = (await spine(["leaderboard", json.dir, "--json"])).json;
  t.match(ranked, [{ model: "openai/big" }, { model: "openai/small" }]);
  const next = await comparing([...flags, "--dry-run"], { cwd });
  t.match(next.json.forecast.perRun, { usd: 0.00024, measured: true });
});

t.test("two efforts share the one harness that is named", async (t) => {
  const server = await provider(t, (body) => `Answer: ${body.reasoning_effort === "high" ? "right" : "wrong"}`);
  const harness = join(folder({ "AGENTS.md": "Be BRIEF." }), "AGENTS.md");
  const { json } = await comparing([
    harness,
    ...server.flags,
    "--reasoning-effort",
    "low",
    "--reasoning-effort-b",
    "high",
  ]);
  t.match(json, { decision: "better", a: { label: "low effort" }, b: { label: "high effort" } });
  t.equal(server.requests.filter(({ body }) => textOf(body).includes("BRIEF")).length, 12);
});

t.test("two agents are paired, and one whose calls are not metered is not called cheaper", async (t) => {
  const server = await provider(t, () => "Answer: wrong");
  const command = "echo right > answer.txt";
  const { json } = await comparing([...server.flags, "--agent-cmd-b", command]);
  t.match(json, { decision: "better", a: { label: "oneshot" }, b: { label: command } });
  t.match(json.cost, { decision: "inconclusive", interval: null });
  t.match((await spine(["replay", json.dir])).stdout, "not compared, as B made no metered model call");
});

t.test("each server gets its own key alone, and neither key is recorded", async (t) => {
  const env = { KEY_A: "the-secret-of-side-a", KEY_B: "the-secret-of-side-b" };
  const a = await provider(t, () => "Answer: wrong");
  const b = await provider(t, () => `${env.KEY_B}\nAnswer: right`);
  const flags = [...a.flags, "--key-variable", "KEY_A", "--header", "X-Team: a-team-secret", "--base-url-b", b.url];
  const own = [...flags, "--key-variable-b", "KEY_B"];
  t.match(await comparing(own, { env: { KEY_A: env.KEY_A } }), { code: 2, stderr: /set KEY_B/ });
  const { json } = await comparing(own, { env });
  t.match(json, { decision: "better", b: { label: b.url } });
  const sent = ({ requests }) =>
    new Set(requests.map(({ headers }) => `${headers.authorization} ${headers["x-team"]}`));
  t.same(sent(a), new Set([`Bearer ${env.KEY_A} a-team-secret`]));
  t.same(sent(b), new Set([`Bearer ${env.KEY_B} undefined`]));
  t.notMatch(everythingIn(json.dir), "the-secret-of-side");
  await comparing(flags, { env });
  t.equal(b.requests.at(-1).headers.authorization, undefined, "A's key variable is not B's default");
});

t.test("B's model must keep its identity, also across a resume", async (t) => {
  let name = "big-1";
  const server = await provider(t, (body) => (body.model === "big" ? servedBy(name, "right") : bigIsRight(body)));
  const { json } = await comparing([
    ...twoModels(server),
    "--max-output-tokens",
    50,
    "--jobs",
    1,
    "--max-tokens",
    1200,
  ]);
  t.equal(json.status, "budget");
  const resume = async () => (await spine(["replay", json.dir, "--resume", "--max-tokens", 99_000, "--json"])).json;
  name = "big-2";
  t.match(await resume(), { status: "fault", reason: /from "big-1" to "big-2"/ });
  name = "big-1";
  t.match(await resume(), { status: "complete", decision: "better" });
});

t.test("a resume takes the headers of both sides from ralph.json", async (t) => {
  const server = await provider(t, bigIsRight);
  const cwd = folder({ "ralph.json": { model: "openai/small", baseUrl: server.url, header: "X-Team: a-team-secret" } });
  const { json } = await comparing(["--model-b", "openai/big", "--max-tokens", 10], { cwd });
  const resumed = await start("spine", ["replay", json.dir, "--resume", "--max-tokens", "9999999"], { cwd }).done;
  t.equal(resumed.code, 0);
  t.same(new Set(server.requests.map(({ headers }) => headers["x-team"])), new Set(["a-team-secret"]));
});

t.test("two efforts of one model must be served by the same one", async (t) => {
  const server = await provider(t, (body) => servedBy(body.reasoning_effort ?? "plain", "right"));
  t.match((await comparing([...server.flags, "--reasoning-effort-b", "high"])).json, {
    status: "fault",
    reason: /changed its identity/,
  });
});

t.test("workers run each side with its own model", needsRedis(), async (t) => {
  const server = await provider(t, bigIsRight);
  const { url } = await redis(t);
  await worker(t, url);
  t.match((await comparing([...twoModels(server), "--queue", url])).json, { decision: "better", gain: 1 });
});

t.test("a mistake on side B is refused in B's flags, before anything is spent", async (t) => {
  const server = await provider(t, bigIsRight);
  for (const [flags, message] of [
    [["none"], /Say how B differs/],
    [["--model-b", "big"], /--model-b: expected sim or PROVIDER/],
    [["--agent-b", "tools", "--agent-cmd-b", "true"], /--agent-b or --agent-cmd-b, not both/],
    [["--model-b", "openai/unlisted", "--price", "1,1"], /Set it with --price-b/],
  ])
    t.match(await comparing([...server.flags, ...flags]), { code: 2, stderr: message });
  t.equal(server.requests.length, 0);
});
