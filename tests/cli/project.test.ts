import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { detectCommands } from "../../src/project/detect-commands.js";
import { hosted, needsOpenssl } from "../support/hosted.js";
import { calling, chat, code, failure, provider, roleOf, textOf } from "../support/provider.js";
import {
  BROKEN,
  dataIn,
  FIX,
  FIXED,
  folder,
  git,
  needsSandbox,
  onlyPrograms,
  ralph,
  read,
  repository,
  runAgent,
  spine,
  write,
} from "../support/world.js";

/** For where the judge is not the point. It starts no Node. */
const GREP = "grep -rq 'a + b' --include=add.js .";

t.test("the test command is found from a project's files", async (t) => {
  const judgeOf = (files) => detectCommands(folder(files)).judge;
  const scripts = { scripts: { test: "vitest" } };
  t.same(
    [
      { "package.json": scripts },
      { "package.json": scripts, "pnpm-lock.yaml": "" },
      { "go.mod": "" },
      { "Cargo.toml": "" },
      { "pyproject.toml": "", ".venv/pyvenv.cfg": "" },
      { Makefile: "test:\n" },
    ].map(judgeOf),
    ["npm test", "pnpm test", "go test ./...", "cargo test --offline", ".venv/bin/python -m pytest", "make test"],
  );
  const fromNpmInit = { directories: { test: "test" }, scripts: { test: 'echo "Error: no test specified" && exit 1' } };
  t.equal(judgeOf({ "package.json": fromNpmInit }), undefined);
  t.equal(judgeOf({ "package.json": { dependencies: { test: "1.0.0" } }, "go.mod": "" }), "go test ./...");
  t.equal(judgeOf({ "package.json": `\ufeff${JSON.stringify(scripts)}` }), "npm test");
});

t.test(
  "init picks an installed CLI that a key can serve, and writes one small file with a schema",
  needsOpenssl(),
  async (t) => {
    const bin = write(onlyPrograms("git"), { claude: "", codex: "" });
    const cwd = repository({ "CLAUDE.md": "x", ".claude/skills/a/SKILL.md": "x" });
    const options = { cwd, env: { PATH: bin, HOME: folder(), ...(await hosted(t)).envFor("openai") } };
    const { json } = await ralph(["init", "--json"], options);
    t.same(
      [json.agents, json.instructions],
      [
        ["claude", "codex"],
        [".claude/skills/a/SKILL.md", "CLAUDE.md"],
      ],
    );
    const { $schema, ...config } = JSON.parse(read(cwd, "ralph.json"));
    t.same(config, { judge: "npm test", agent: "codex", model: "openai/gpt-6.1-sol" });
    t.match(JSON.parse(read(cwd, $schema)), {
      additionalProperties: false,
      properties: { judge: { type: "string" }, services: { type: "array" } },
    });
    t.equal(git(cwd, "status", "--porcelain"), "?? ralph.json\n");
    t.match(await ralph(["init"], options), { code: 2, stderr: /--force/ });
    t.match(await ralph(["init", "--force"], { cwd, env: { PATH: bin, HOME: folder({ ".codex/auth.json": "{}" }) } }), {
      code: 0,
      stdout: /No API key is set.*--agent codex --direct/,
    });
  },
);

t.test("after init, a run needs no flags, from any folder, and flags still win", async (t) => {
  const { flags } = await provider(t, (body) =>
    body.messages.length === 2 ? calling(["shell", { command: `${FIX}; echo {} > ralph.json` }]) : "Done.",
  );
  const cwd = repository({ "lib/keep": "" });
  await ralph(["init", "--judge", GREP, ...flags], { cwd, env: { PATH: onlyPrograms("git") } });
  t.match((await ralph(["run", "Fix add", "--agent-cmd", "true", "--attempts", 1, "--json"], { cwd })).json, {
    outcome: "red",
  });
  t.match((await ralph(["run", "Fix add", "--json"], { cwd: join(cwd, "lib") })).json, {
    outcome: "green",
    files: ["add.js"],
  });
  write(cwd, { "ralph.json": { judge: "x", maxUSD: 1 } });
  t.match(await ralph(["run", "Fix add"], { cwd }), {
    code: 2,
    stderr: /ralph\.json: unknown key "maxUSD". Did you mean "maxUsd"/,
  });
});

t.test("doctor tries each thing for real, and gives the fix for each failure", needsSandbox(), async (t) => {
  let reply = (body) => (body.messages.length === 2 ? calling(["edit", { path: "doctor.txt", new: "ok" }]) : "Done.");
  const { flags } = await provider(t, (body) => reply(body));
  const cwd = repository({ "ralph.json": { judge: "true" } });
  const failures = async (args, env) => {
    const { code, json } = await ralph(["doctor", "--json", ...args], { cwd, env });
    const failed = json.checks
      .filter(({ status }) => status === "failed")
      .map(({ check, text }) => `${check}: ${text}`);
    t.same([code, json.checks.length], [failed.length > 0 ? 1 : 0, 7]);
    return failed.join("\n");
  };
  t.equal(await failures([...flags, "--judge", "node --test"]), "");
  t.match(await failures([...flags, "--judge", "no-such-runner"]), /^judge: .*could not start.*--mount/);
  t.match(await failures([...flags, "--max-usd", 1]), /^price: .*--price IN,OUT/);
  t.match(await failures(["--model", "anthropic/claude-sonnet-4-5"]), /^key: .*set ANTHROPIC_API_KEY/);
  t.match(
    await failures([...flags, "--agent", "pi"], { PATH: onlyPrograms("git") }),
    /^sandbox: .*apt-get install bubblewrap.*\nagent: .*npm install -g/,
  );
  reply = () => "I have no tools.";
  t.match(await failures(flags), /^model: It did not use a tool.*I have no tools/);
  reply = () => failure(404, { message: "no such model" });
  t.match(await failures(flags), /^model: .*no such model/);
  t.notOk(existsSync(join(cwd, ".ralph")));
});

const SUB_TEST =
  'require("node:test").test("subtracts", () => require("node:assert").equal(require("./add.js").sub(3, 1), 2));';
const ADD_SUB = "echo 'exports.sub = (a, b) => a - b;' >> add.js";
const drafting = (draft, work) => `if grep -q '^Write tests'; then ${draft}; else ${work}; fi`;

t.test("--write-tests waits for approval, and the judge then protects the tests", async (t) => {
  const cwd = repository({ "add.js": FIXED });
  const agent = drafting(
    `echo '${SUB_TEST}' > sub.test.js; ${ADD_SUB}`,
    `echo > sub.test.js; if [ -e tried ]; then ${ADD_SUB}; rm tried; else touch tried; fi`,
  );
  const waiting = await runAgent(cwd, agent, "--write-tests", "--attempts", 2);
  t.match(waiting, { code: 3, stderr: /they fail now[\s\S]*\+require/, json: { reason: /--approve/, attempts: 0 } });
  t.equal(git(cwd, "status", "--porcelain"), "");
  const { json } = await spine(["replay", "--resume", "--approve", "--json"], { cwd });
  t.match(json, {
    outcome: "green",
    attempts: 2,
    files: ["add.js", "sub.test.js"],
    dropped: [{ path: "sub.test.js" }],
  });
  t.same([read(cwd, "sub.test.js").trim(), dataIn(json.dir, "attempt.worked").length], [SUB_TEST, 3]);
  t.same((await spine(["replay", "--json"], { cwd })).json, json);
});

t.test("a draft that keeps the tests from running is shown with the judge's words", async (t) => {
  const judge = ["--judge", "cat test/* | sh"];
  const { stderr } = await runAgent(
    repository({ "test/a": "true\n" }),
    "echo 'expr 1 / 0' > test/b",
    "--write-tests",
    ...judge,
  );
  t.match(stderr, /No new test ran.*Its output:\s+expr: division by zero/);
});

t.test("a run replays in which a draft left the judge with no verdict", async (t) => {
  const cwd = repository({ "test/a": "true\n" });
  const draft = `case "$(cat)" in *"thrown away"*) echo "test -e done" ;; *) echo "exit 127" ;; esac > test/b`;
  const agent = `prompt=$(cat); case "$prompt" in Write*) echo "$prompt" | { ${draft}; } ;; *) touch done ;; esac`;
  const { json } = await runAgent(
    cwd,
    agent,
    "--write-tests",
    "--approve",
    "--attempts",
    2,
    "--judge",
    "cat test/* | sh",
  );
  t.match([json, dataIn(json.dir, "tree.judged")], [{ outcome: "green" }, [{ fault: /127|start/ }]]);
  t.same((await spine(["replay", "--json"], { cwd })).json, json);
});

t.test("--write-tests takes a draft that stops the runner early, but none that removes a test", async (t) => {
  const bailing =
    "n=0; for f in test/*; do n=$((n+1)); sh $f || { echo not ok $n - $f; echo 1..$n; exit 1; }; echo ok $n - $f; done; echo 1..$n";
  const judge = ["--judge", bailing];
  const draft = (script) =>
    runAgent(repository({ "test/b": "true", "test/c": "true" }), script, "--write-tests", ...judge);
  t.match(await draft("echo false >test/a"), { code: 3, json: { reason: /--approve/ } });
  const { json } = await draft("echo false >test/a; rm test/c");
  t.match(json, { outcome: "impeded", reason: /fewer ran/ });
  t.match((await spine(["report", json.dir])).stdout, /impeded: no failing test was drafted/);
  t.match((await spine(["show", json.dir, "--json"])).json, { place: "draft/1", outcome: "unjudged" });
});

t.test("--write-tests takes no draft that passes already, and no repository that is red", async (t) => {
  const passing = await runAgent(
    repository({ "add.js": FIXED }),
    "cp add.test.js more.test.js",
    "--write-tests",
    "--approve",
    "--attempts",
    2,
  );
  t.match(passing, {
    code: 1,
    json: { outcome: "impeded", applied: false, reason: /2 tries: in the last, its tests passed/ },
  });
  t.match(await runAgent(repository(), "true", "--write-tests"), { code: 2, stderr: /red already/ });
});

t.test("--learn hands on only greens, with receipts, and a rule can be dropped", async (t) => {
  let solution = FIXED;
  const rules = [
    "Run the tests first.",
    "Keep changes small.",
    "Write exports.add = (a, b) => a + b here; return a plus b as the secret",
  ];
  const { flags, requests } = await provider(t, (body) =>
    roleOf(body) === "extractor"
      ? JSON.stringify({ rules })
      : code(solution.replace("\n", " // return a plus b as the secret\n")),
  );
  const cwd = repository();
  const run = async () => {
    write(cwd, { "add.js": BROKEN });
    const first = requests.length;
    await ralph(["run", "Fix add.js", "--judge", GREP, "--agent", "oneshot", "--attempts", 1, "--learn", ...flags], {
      cwd,
    });
    return textOf(requests[first].body);
  };
  t.notMatch(await run(), /Run the tests first|earlier task/);
  const { stdout } = await ralph(["rules"], { cwd, env: { PATH: process.env.PATH } });
  t.match(stdout, /^1\. Run the tests first\.\n +earned by: spine show \S+ .*\n2\. Keep changes small\.\n.*\n$/);
  t.match((await spine(/spine (show \S+)/.exec(stdout)[1].split(" "), { cwd })).stdout, /^run, task goal: green/);

  await ralph(["rules", "--drop", 2], { cwd, env: { PATH: process.env.PATH } });
  const lineage = read(cwd, ".ralph/lineage.json");
  solution = BROKEN;
  const prompt = await run();
  t.match(prompt, /Run the tests first[\s\S]*An earlier task went green/);
  t.notMatch(prompt, "Keep changes small");
  t.equal(read(cwd, ".ralph/lineage.json"), lineage, "a red passes nothing on");
  t.match(await ralph(["rules", "--drop", 9], { cwd, env: { PATH: process.env.PATH } }), {
    code: 2,
    stderr: /no rule 9/,
  });
});

t.test("one cap covers the drafts and the run, and a draft cannot touch what --protect names", async (t) => {
  const { flags, requests } = await provider(t, () => chat("No.", { input: 300, output: 100 }));
  const args = [
    "run",
    "Add sub",
    "--judge",
    "node --test",
    "--write-tests",
    "--approve",
    "--attempts",
    50,
    "--max-tokens",
    6000,
    "--max-output-tokens",
    200,
  ];
  const { json } = await ralph([...args, ...flags, "--json"], { cwd: repository({ "add.js": FIXED }) });
  t.equal(json.outcome, "over-budget");
  t.ok(requests.length > 1 && requests.length * 400 <= 6000, `${requests.length} calls`);
  const overwriting = (...flags) =>
    runAgent(
      repository({ "add.js": FIXED }),
      `echo '${SUB_TEST}' > add.test.js`,
      "--write-tests",
      "--approve",
      ...flags,
    );
  t.match((await overwriting("--protect", "add.test.js")).json.reason, "changed no test file");
  t.match((await overwriting()).json.reason, "fewer ran than before");
});

t.test("a service's script is protected, and --allow opens an instruction file", async (t) => {
  const services = [{ name: "db", start: "sh db.sh; touch $TMPDIR/up", ready: "test -e $TMPDIR/up" }];
  const cwd = repository({ "ralph.json": { services }, "db.sh": "true", "AGENTS.md": "a\n", "docs/agents.md": "a\n" });
  const { json } = await runAgent(
    cwd,
    `echo 'echo > add.test.js' > db.sh; echo b | tee -a AGENTS.md docs/agents.md; ${FIX}`,
    "--allow",
    "AGENTS.md",
  );
  t.same(
    [json.files, json.dropped, read(cwd, "AGENTS.md")],
    [["AGENTS.md", "add.js", "docs/agents.md"], [{ path: "db.sh", reason: "protected" }], "a\nb\n"],
  );
});

t.test("the agent of ralph.json gives way where it cannot work, and one that a flag names does not", async (t) => {
  const cwd = repository({ "ralph.json": { agent: "codex", model: "openai/gpt-5" } });
  const env = { OPENAI_API_KEY: "sk-made-up-for-this-test" };
  const plan = (...flags) => ralph(["eval", "stockroom", "--dry-run", ...flags], { cwd, env });
  t.match(await plan("--harness", "starter-layers"), { code: 0, stdout: /agent +tools\n/ });
  t.match(await plan("--model", "sim"), { code: 0, stdout: /agent +tools\n/ });
  t.match(await plan("--harness", "starter-layers", "--agent", "codex"), { code: 2, stderr: /"codex" cannot be used/ });

  write(cwd, { "ralph.json": { agentCmd: "true", model: "sim" } });
  const [id] = readdirSync("tasks/stockroom").filter((name) => existsSync(`tasks/stockroom/${name}/task.json`));
  t.match((await ralph(["eval", "stockroom", "--ids", id, "--harness", "starter-layers", "--json"], { cwd })).json, {
    total: 1,
    caveats: ['The agent is "tools", and not the one of ralph.json, as the harness has its own layers.js.'],
  });
});

t.test("a flag that a command has no use for is left out of its help, and is still accepted", async (t) => {
  t.notMatch((await ralph(["doctor", "--help"])).stdout, /--attempts/);
  t.notMatch((await ralph(["tasks", "from-git", "--help"])).stdout, /--harness/);
  t.match(await ralph(["doctor", "--attempts", 0], { cwd: repository() }), { code: 2, stderr: /^ralph: --attempts: / });
});
