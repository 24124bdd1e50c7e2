import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { filesIn } from "../../src/agents/extract.js";
import { QUICK_JUDGE, quickTask } from "../support/episodes.js";
import { calling, chat, code, provider, textOf } from "../support/provider.js";
import {
  ADD_TEST,
  blob,
  dataIn,
  FIX,
  FIXED,
  folder,
  ralph,
  read,
  repository,
  runAgent,
  spine,
} from "../support/world.js";

t.jobs = 2;

t.test("code is found in the ways that models wrap it", async (t) => {
  const SOLUTION = "function add(a, b) {\n  return a + b;\n}\n";
  const found = (reply) =>
    Object.fromEntries(filesIn(reply, { path: "add.js", names: new Set(["add"]) }, (path) => path.endsWith(".js")));
  const replies = {
    "in prose": `Sure!\n\n\`\`\`javascript\n${SOLUTION}\`\`\`\nHope it helps.`,
    "before a usage example": `\`\`\`js\n${SOLUTION}\`\`\`\nUse add.js so:\n\`\`\`js\nconsole.log(add(1, 2));\n\`\`\`\n\`\`\`bash\nnode add.js\n\`\`\`\n\`\`\`text\n3\n\`\`\``,
    "after a wrong first try": `\`\`\`js\nfunction add() {}\n\`\`\`\nNo, rather:\n\`\`\`js\n${SOLUTION}\`\`\``,
    "after thoughts": `<think>\`\`\`js\nfunction add(x) {}\n\`\`\`</think>\n~~~\n${SOLUTION}~~~`,
    "with CRLF": `\`\`\`JS\n${SOLUTION}\`\`\``.replaceAll("\n", "\r\n"),
    "in a list": `1. Write:\n   \`\`\`js\n${SOLUTION.replaceAll(/^(?=.)/gm, "   ")}   \`\`\``,
    "with the fence after a colon": `Here: \`\`\`js\n${SOLUTION}\`\`\``,
    "with no closing fence": `\`\`\`js\n${SOLUTION}`,
    "with no fence": SOLUTION,
  };
  for (const [how, reply] of Object.entries(replies)) t.same(found(reply), { "add.js": SOLUTION }, how);
  t.same(
    found("````js\nconst s = `\n```\n`;\n````"),
    { "add.js": "const s = `\n```\n`;\n" },
    "a fence inside a longer one",
  );
  t.same(found("**lib/a.js**\n```js\n1;\n```\n```js add.js\n2;\n```"), { "lib/a.js": "1;\n", "add.js": "2;\n" });
  t.same(Object.keys(found("../out.js\n```js\n1;\n```")), ["add.js"], "a path out of the tree is no label");
  for (const none of ["I can't help with that.", "Run:\n```sh\nnpm test\n```", "```js\n```", ""])
    t.same(found(none), {}, none);
});

t.test("an answer is found in prose", async (t) => {
  const found = (reply) => filesIn(reply, { path: "answer.txt", names: new Set() }, () => false).get("answer.txt");
  for (const reply of [
    "42",
    "So 6 x 7.\n\n**Answer:** 42",
    "The answer is 42.",
    "Answer: 41\nNo. Final answer: $\\boxed{42}$",
    "It is:\n```\n42\n```",
  ])
    t.equal(found(reply), "42\n", reply);
  t.equal(found("I would need to know more about it."), undefined);
});

t.test("a reply with no code and a cut-off one are each a named red", async (t) => {
  const { flags } = await provider(t, (_, n) => ["All tests pass now.", chat(code(FIXED), { finish: "length" })][n]);
  const { json } = await ralph(["eval", folder(quickTask("a")), ...flags, "--trials", 2, "--jobs", 1, "--json"]);
  t.same(
    json.runs.map(({ outcome, reason }) => [outcome, reason]),
    [
      ["red", "no-answer"],
      ["red", "cut-off"],
    ],
  );
});

t.test("the tools agent reads, edits and runs commands, and is told of its mistakes", async (t) => {
  const script = [
    calling(
      ["read", { path: "add.js" }],
      ["read", { path: "." }],
      ["read", { path: "../../etc/passwd" }],
      ["fly", {}],
      ["edit", "{not json"],
    ),
    calling(
      ["shell", { command: "ln -s /etc/passwd leak; echo made > made.txt; exit 4" }],
      ["read", { path: "leak" }],
      ["edit", { path: "made.txt", old: "made", new: "$& edited" }],
    ),
    calling(
      ["edit", { path: "add.js", old: "a", new: "x" }],
      ["edit", { path: "add.test.js", new: "" }],
      ["edit", { path: ".git/config", new: "" }],
    ),
    calling(
      ["edit", { path: "add.js", old: "a - b", new: "a + b" }],
      ["shell", { command: "cat made.txt add.js; sleep 60", timeoutS: 1 }],
    ),
    "Done.",
  ];
  const { flags, requests } = await provider(t, (_, n) => script[n]);
  const cwd = repository();
  const { json } = await ralph(["run", "Fix add", "--judge", "node --test", ...flags, "--json"], { cwd });
  t.match(json, { outcome: "green", attempts: 1, files: ["add.js", "made.txt"], spend: { calls: 5 } });
  t.match(textOf(requests[0].body), /red before any change.*failed: adds two/);
  const results = requests[4].body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  t.match(results, [
    /a - b/,
    "add.js\nadd.test.js\npackage.json",
    /^Error/,
    /no such tool/,
    /not a JSON object/,
    /exit code 4/,
    /^Error/,
    /^Edited/,
    /occurs 3 times/,
    /protected/,
    /^Error/,
    /^Edited/,
    /^\$& edited\n.*a \+ b[\s\S]*timed out/,
  ]);
  t.same([read(cwd, "add.js"), read(cwd, "add.test.js")], [FIXED, ADD_TEST]);
  t.match(
    (await spine(["show"], { cwd })).stdout,
    /to the agent \(user\)\n +Fix add[\s\S]*\[calls read\][\s\S]*result of shell[\s\S]*\+exports\.add = \(a, b\) => a \+ b[\s\S]*green: 2 of 2/,
  );
});

t.test("a long conversation stops at its turn limit, and each message is stored once", async (t) => {
  const { flags, requests } = await provider(t, (_, n) =>
    calling(["edit", { path: "scratch.txt", new: `${n} ${"x".repeat(5000)}` }]),
  );
  const { json } = await ralph(["eval", folder(quickTask("a")), "--agent", "tools", "--turns", 20, ...flags, "--json"]);
  t.same([requests.length, dataIn(json.dir, "attempt.worked")[0].ending], [20, "out-of-turns"]);
  const stored = readdirSync(join(json.dir, "blobs")).reduce(
    (sum, name) => sum + statSync(join(json.dir, "blobs", name)).size,
    0,
  );
  // A message, a tool action, a file, a reply and two forms of the call in the episode.
  t.ok(stored < 20 * 5000 * 7, `${stored} bytes, where the requests came to ${20 * 10 * 5000}`);
});

t.test("Anthropic's format carries tools, thinking, cached tokens and the key", async (t) => {
  const usage = {
    input_tokens: 10,
    cache_read_input_tokens: 1000,
    cache_creation_input_tokens: 100,
    output_tokens: 20,
  };
  const message = (stop_reason, ...content) => ({
    json: { type: "message", id: "m", model: "m", role: "assistant", content, stop_reason, usage },
  });
  const thinking = { type: "thinking", thinking: "Hm.", signature: "signed" };
  const script = [
    message("tool_use", thinking, { type: "tool_use", id: "t1", name: "shell", input: { command: FIX } }),
    message("end_turn", { type: "text", text: "Done." }),
  ];
  const { url, requests } = await provider(t, (_, n) => script[n]);
  const model = ["--model", "anthropic/claude-sonnet-4-5", "--base-url", url, "--temperature", 0.2];
  const { json } = await ralph(["run", "Fix add", "--judge", QUICK_JUDGE, ...model, "--json"], {
    cwd: repository(),
    env: { ANTHROPIC_API_KEY: "sk-ant-0123456789" },
  });
  t.match(json, {
    outcome: "green",
    spend: { usd: (2 * (10 * 3 + 1000 * 0.3 + 100 * 3.75 + 20 * 15)) / 1e6, inputTokens: 2220, cacheReadTokens: 2000 },
  });
  t.match(requests[1], {
    path: "/v1/messages",
    headers: { "x-api-key": "sk-ant-0123456789", "anthropic-version": "2023-06-01" },
    body: { temperature: 0.2, max_tokens: 32_768 },
  });
  t.match(requests[1].body.messages.slice(1), [
    { content: [thinking, { id: "t1" }] },
    { content: [{ type: "tool_result", tool_use_id: "t1" }] },
  ]);
});

t.test("a harness's instructions and skills reach every agent, and never the patch", async (t) => {
  const harness = folder({
    "AGENTS.md": "Be brief.\n",
    "skills/sums/SKILL.md": "---\ndescription: For sums.\n---\nUse plus.\n",
    "rules.json": [{ text: "Never subtract." }],
  });
  const cwd = repository({ "AGENTS.md": "The repository's own.\n" });
  const { json } = await runAgent(
    cwd,
    `cat AGENTS.md .agents/skills/sums/SKILL.md -; echo edited >> AGENTS.md; ${FIX}`,
    "--harness",
    harness,
    "--judge",
    QUICK_JUDGE,
  );
  t.match(
    blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said),
    /^Be brief\.\n---[\s\S]*Use plus\.\nFix add[\s\S]*Never subtract/,
  );
  t.same([json.files, read(cwd, "AGENTS.md")], [["add.js"], "The repository's own.\n"]);

  const { flags, requests } = await provider(t, () => "No.");
  for (const agent of ["oneshot", "tools"])
    await ralph(["eval", folder(quickTask("a")), "--agent", agent, "--harness", harness, ...flags]);
  t.match(textOf(requests[0].body), /Be brief[\s\S]*Use plus[\s\S]*Never subtract/);
  t.match(textOf(requests[1].body), /Be brief[\s\S]*sums\/SKILL\.md: For sums[\s\S]*Never subtract/);
});

t.test(
  "the simulated model writes real code through tools too, and every output says that it is simulated",
  async (t) => {
    const cwd = folder({ "facts/harness.json": { recallKinds: ["fact"] } });
    const ran = await ralph(
      ["eval", "house-rules/cache-key", "--model", "sim", "--agent", "tools", "--harness", "facts", "--attempts", 3],
      { cwd },
    );
    t.match(ran.stdout, "1 of 1 run green");
    const others = await Promise.all([["show"], ["tail"], ["replay"]].map((args) => spine(args, { cwd })));
    for (const text of [ran.stdout, ran.stderr, ...others.map(({ stdout }) => stdout)])
      t.match(text, "The model is simulated");
  },
);

t.test("a new test file is kept from the judge, so code that needs it is red, and the agent is told why", async (t) => {
  const script = `${FIX}; mv add.js sum.test.js; echo 'module.exports = require("./sum.test.js")' > add.js`;
  const judge = `node -e 'process.exit(require("./add").add(1, 2) === 3 ? 0 : 1)'`;
  const { json } = await ralph([
    "eval",
    folder(quickTask("a", { "task.json": { judge } })),
    "--agent-cmd",
    script,
    "--json",
  ]);
  t.match(json, { passed: 0, total: 1 });
  t.match(blob(json.dir, dataIn(json.dir, "attempt.judged")[0].feedback), /does not see new test files.*sum\.test\.js/);
});

t.test("an attempt that changed nothing is told so", async (t) => {
  const { flags, requests } = await provider(t, () => "I would change add.js.");
  await ralph(["run", "Fix add", "--judge", "false", "--attempts", 2, ...flags], { cwd: repository() });
  t.match(textOf(requests[1].body), "Your last attempt changed no file");
});

t.test("oneshot reads the file to change last, and then the task", async (t) => {
  const { flags, requests } = await provider(t, () => "No.");
  const args = ["run", "Fix add.js", "--judge", "false", "--agent", "oneshot", "--attempts", 1, ...flags];
  await ralph(args, { cwd: repository() });
  t.match(textOf(requests[0].body), /^## Files.*\nadd\.test\.js:.*\nadd\.js:\n```\n.*```\n\n## Task\n\nFix add\.js/s);
});

t.test("a reply that quotes the file before its new version gives the new version", async (t) => {
  const current = "function add(a, b) {\n  return a - b;\n}\n";
  const fixed = current.replace("-", "+");
  const written = (reply) =>
    filesIn(reply, { path: "add.js", names: new Set(["add"]), current }, () => true).get("add.js");
  t.equal(written(`Here is add.js:\n\`\`\`js\n${current}\`\`\`\nBut it must add:\n\`\`\`js\n${fixed}\`\`\``), fixed);
  t.equal(written(`${code(current)}${code("add(1, 2);\n")}`), current, "an example is no new version");
});
