import t from "tap";
import { provider } from "../support/provider.js";
import { dataIn, repository, runAgent, spine } from "../support/world.js";

/** Its system prompt has a counter and all its notes so far, and it keeps its last four messages. */
const AGENT = `
const notes = [];
const messages = [];
for (let turn = 0; turn < 12; turn += 1) {
  notes.push(...[1, 2, 3, 4, 5].map((line) => \`note \${turn}.\${line}: \${"word ".repeat(30)}\`));
  messages.push({ role: "user", content: \`message \${turn}: \${"word ".repeat(200)}\` });
  const system = { role: "system", content: [\`Step \${turn}\`, ...notes].join("\\n") };
  const body = JSON.stringify({ model: process.env.RALPH_MODEL, messages: [system, ...messages.slice(-5)] });
  const headers = { authorization: "Bearer " + process.env.OPENAI_API_KEY };
  await (await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body })).text();
  messages.push({ role: "assistant", content: "ok" });
}`;

t.test("a run whose requests are stored as edits is audited, re-executed, and shown with each text once", async (t) => {
  const { flags } = await provider(t, () => "ok");
  const cwd = repository({ "agent.mjs": AGENT });
  const { json } = await runAgent(cwd, "node agent.mjs", "--judge", "false", "--attempts", 1, ...flags);
  t.equal(dataIn(json.dir, "call.started").filter(({ request }) => request.edits).length, 11);
  t.match(await spine(["audit", json.dir]), { code: 0 });
  t.match((await spine(["replay", json.dir, "--reexecute", "--json"])).json, { equivalent: true, requests: 12 });

  const { stdout } = await spine(["show", json.dir]);
  const counts = (text: RegExp) => [stdout.match(text).length, new Set(stdout.match(text)).size];
  t.same(counts(/message \d+:/g), [12, 12]);
  t.same(counts(/note \d+\.\d:/g), [60, 60]);
  t.match(stdout, /Step 11\n +\[55 lines from the request before\]\n +note 11\.1/);
});
