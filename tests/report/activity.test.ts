import { join } from "node:path";
import t from "tap";
import { activityReader } from "../../src/record/activity/run-activity.js";
import { ExperimentRecord } from "../../src/record/record.js";
import { runsOf } from "../../src/record/runs.js";
import { quickTask, turnOf } from "../support/episodes.js";
import { removeBlob } from "../support/packs.js";
import { calling, chat, provider, textOf } from "../support/provider.js";
import { asChat, asReply } from "../support/wire-forms.js";
import { dataIn, FIXED, folder, needsSandbox, ROOT, ralph, repository, spine } from "../support/world.js";

const TESTS = "## Tests\n\nRun `sh check.sh` first. Never run `sh slow.sh`.\n\n";
const STYLE = "## Style\n\nKeep every function short.\n";
const skill = (name) =>
  `---\nname: ${name}\ndescription: About ${name}\n---\nAll that is known of ${name} is written here.\n`;
const HARNESS = {
  "AGENTS.md": TESTS + STYLE,
  "nested/lib/AGENTS.md": "Only for the library, which nobody opens.\n",
  "skills/sums/SKILL.md": skill("sums"),
  "skills/means/SKILL.md": skill("means"),
};

const shell = (command) => ["shell", { command }];
const read = (path) => ["read", { path }];
const MOVES = [
  calling(read("add.js"), shell("grep -r nothing add.js")),
  calling(read("/workspace/add.js")),
  calling(shell("cd /workspace && sh check.sh -q 2>&1")),
  calling(shell("sh check.sh -q"), shell("sh slow.sh '\u001b[2J<img src=x>'")),
  calling(read(".agents/skills/sums/SKILL.md")),
  calling(["edit", { path: "add.js", new: FIXED }]),
  calling(shell("cat add.js")),
];
const played = (body) => MOVES[turnOf(body)] ?? chat("Done.");

const activityOf = async (dir) => (await spine(["report", dir, "--json"])).json.activity;
const named = (list) => Object.fromEntries(list.map((each) => [each.name, each]));

async function evaluated(t, script, ...flags) {
  const server = await provider(t, script);
  const args = [folder(quickTask("a")), "--harness", folder(HARNESS), "--agent", "tools", "--attempts", 1];
  const { json } = await ralph(["eval", ...args, ...server.flags, "--json", ...flags]);
  t.equal(json.status, "complete", json.reason);
  return json.dir;
}

for (const wire of ["chat", "responses", "messages"])
  t.test(`a report says what the agent did, on the ${wire} wire`, needsSandbox(), async (t) => {
    const script = (body, id) =>
      wire === "chat"
        ? played(body)
        : { json: asReply(wire, played(asChat(wire, body)).json, { model: "scripted", signature: "s", id }) };
    const [group] = (await activityOf(await evaluated(t, script, "--wire", wire))).groups;
    t.same(Object.fromEntries(group.turns.map(({ kind, turns }) => [kind, turns])), {
      reading: 3,
      running: 2,
      searching: 1,
      editing: 1,
      answering: 1,
    });
    t.match(group.failedCommands, {
      length: 2,
      0: { command: "sh check.sh -q", failures: 2, uses: 2, runs: 1, toldBy: { length: 1, 0: "Tests" } },
      1: { command: /^sh slow/, toldBy: { length: 0 } },
    });
    t.same(group.rereadFiles, [{ path: "add.js", repeats: 1, runs: 1, mostReads: 3 }], "not the read after the edit");
    t.same(group.skills, [
      { name: "sums", offered: 1, opened: 1 },
      { name: "means", offered: 1, opened: 0 },
    ]);
    const parts = named(group.parts);
    t.has(parts.Tests, { calls: 8, tokens: 8 * Math.ceil(TESTS.length / 4), usd: null });
    t.equal(parts["skill means"].tokens, 8 * 5, "its listing alone");
    t.equal(parts["skill sums"].tokens, 8 * 4 + 3 * Math.ceil(skill("sums").length / 4), "its body once it is read");
    t.has(group.parts.at(-1), { calls: 0, tokens: 0 }, "a subfolder's instructions that were never sent");
  });

t.test(
  "text in the cached start of a request is priced as cached, and later text is not",
  needsSandbox(),
  async (t) => {
    const usage = (cached) => ({
      prompt_tokens: 1000,
      completion_tokens: 1,
      prompt_tokens_details: { cached_tokens: cached },
    });
    const script = (body) =>
      turnOf(body) === 0
        ? chat(null, { calls: [read(".agents/skills/sums/SKILL.md")], usage: usage(0) })
        : chat("Done.", { usage: usage(900) });
    const dir = await evaluated(t, script, "--price", "10,10,1", "--max-usd", 5);
    const parts = named((await activityOf(dir)).groups[0].parts);
    t.equal(parts.Style.usd, (Math.ceil(STYLE.length / 4) * (10 + 1)) / 1e6);
    t.equal(parts["skill sums"].usd, (4 * (10 + 1) + Math.ceil(skill("sums").length / 4) * 10) / 1e6);
    t.match((await spine(["report", dir])).stdout, /An estimate.*cached input[\s\S]*Style +1 +2 +10 +\$0\.00011/);
  },
);

t.test("commands stay text, and a copy without its blobs counts what it cannot read", needsSandbox(), async (t) => {
  const dir = await evaluated(t, played);
  for (const [format, raw] of Object.entries({ text: "\u001b", markdown: /[^\\]<img/, html: "<img src=x" })) {
    const { stdout } = await spine(["report", dir, "--format", format]);
    t.match(stdout, "sh check.sh -q");
    t.notMatch(stdout, raw);
  }
  const copy = join(folder(), "copy");
  await spine(["export", dir, "--redact", "--to", copy]);
  removeBlob(dir, dataIn(dir, "tool.used")[1].input);
  for (const each of [copy, dir]) {
    const { stdout } = await spine(["report", each]);
    t.match(stdout, "1 run cannot be read");
    t.notMatch(stdout, "check.sh");
  }
});

t.test("a comparison has each side apart, and a run has the repository's own parts", needsSandbox(), async (t) => {
  const server = await provider(t, (body) => (textOf(body).includes("check.sh") ? played(body) : "Done."));
  const flags = ["--agent", "tools", "--attempts", 1, ...server.flags, "--json"];
  const tasks = folder(quickTask("a"));
  const { json } = await ralph(["compare", "none", folder(HARNESS), "--tasks", tasks, "--trials", 1, ...flags]);
  t.match((await activityOf(json.dir)).groups, [
    { name: "A", parts: { length: 0 }, failedCommands: { length: 0 } },
    { name: "B", parts: { length: 5 }, failedCommands: { length: 2 } },
  ]);
  const cwd = repository({ "AGENTS.md": TESTS + STYLE });
  const run = await ralph(["run", "Fix add.", "--judge", "node --test", ...flags], { cwd });
  t.match((await activityOf(run.json.dir)).groups[0].failedCommands[0], { toldBy: ["Tests"] });
});

t.test("an ablation is pooled under its parts' names, without its held-out tasks", needsSandbox(), async (t) => {
  const server = await provider(t, (body) => {
    const text = textOf(body);
    const fix = calling(["edit", { path: "add.js", new: FIXED }], shell(`false ${/In (\w+)/.exec(text)[1]}`));
    return turnOf(body) === 0 && !text.includes("function short") ? fix : "Done.";
  });
  const task = (split, n) =>
    quickTask(`${split}${n}`, {
      "prompt.md": `In ${split}, number ${n}.`,
      "task.json": { judge: "grep -qF 'a + b' add.js", split },
    });
  const tasks = folder(
    Object.assign({}, ...Array.from({ length: 16 }, (_, n) => task(n < 14 ? "train" : "validation", n))),
  );
  const flags = ["--tasks", tasks, "--trials", 2, "--agent", "tools", ...server.flags, "--json"];
  const { json } = await ralph(["ablate", folder({ "AGENTS.md": TESTS + STYLE }), ...flags]);
  t.ok(server.requests.some(({ body }) => JSON.stringify(body).includes("false validation")));
  const { groups, heldOutRuns } = await activityOf(json.dir);
  t.equal(heldOutRuns, json.runsUsed - 28);
  t.same(
    groups.map(({ runs }) => runs),
    [28],
  );
  t.same(groups[0].parts.map(({ name, runs }) => `${name} ${runs}`).sort(), ["Style 14", "Tests 14"]);
  t.same(
    groups[0].failedCommands.map(({ command }) => command),
    ["false train"],
  );
});

t.test("a stored spine of a real model is read, and its repeated fields only once", async (t) => {
  const dir = join(ROOT, "poc/evidence/real-model-layers-starter");
  const { groups } = await activityOf(dir);
  t.match(groups[0], { runs: 20, unreadRuns: 0 });
  t.ok(groups[0].turns.some(({ tool }) => tool === "take_stock"));

  const record = ExperimentRecord.read(dir);
  const [longest] = [...runsOf(record.events).values()].sort((a, b) => b.ended.spend.calls - a.ended.spend.calls);
  const reads = t.capture(record.blobs, "get", record.blobs.get);
  activityReader(record)(longest);
  const { fields } = dataIn(dir, "call.started").find(({ place }) => place === longest.place).request;
  t.ok(longest.ended.spend.calls > 2);
  t.equal(reads.args().filter(([{ blob }]) => blob === fields.blob).length, 1);
});

t.test("an agent without tools has no such sections", async (t) => {
  const server = await provider(t, () => "Done.");
  const { json } = await ralph(["eval", folder(quickTask("a")), "--agent", "oneshot", ...server.flags, "--json"]);
  t.equal(await activityOf(json.dir), null);
});
