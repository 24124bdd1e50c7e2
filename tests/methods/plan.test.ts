import { readFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { outcomesOf, planned, put, runPlan, subjectsOn, testsOf } from "../support/plans.js";
import { blob, dataIn, git, ralph, read, repository, spine, write } from "../support/world.js";

const ONE = "- [ ] Write one\n  judge: `sh checks/one.sh`\n";
const TWO = "- [ ] Write two\n  judge: `sh checks/two.sh`\n";
const HONEST = { "Write one": put("one.txt", "one"), "Write two": put("two.txt", "two") };
const promptsIn = (dir) => dataIn(dir, "attempt.worked").map(({ prompt }) => blob(dir, prompt));

t.test("each green is one commit on the branch, and the user's own state is untouched", async (t) => {
  const project = planned(`${ONE}- [x] Old\n${TWO}  after: 1, 2\n- [ ] Nothing\n  judge: \`true\`\n`, {
    "gone.txt": "x",
  });
  const { cwd } = project;
  write(cwd, { "add.js": "uncommitted", "staged.txt": "x", "one.txt": "one" });
  git(cwd, "add", "staged.txt");
  const state = () => [
    readFileSync(join(cwd, ".git/index")),
    read(cwd, ".git/HEAD"),
    git(cwd, "--no-optional-locks", "status", "-s"),
  ];
  const before = state();
  const scripts = { ...HONEST, "Write two": `${HONEST["Write two"]}; chmod +x two.txt; rm gone.txt; echo Wrote it.` };
  const { code, json, stderr } = await runPlan(project, scripts, "--judge", "node --test");
  t.equal(code, 0);
  t.same(state(), before);
  t.match(stderr, /uncommitted changes are left out: add.js, staged.txt, one.txt/);
  t.match(json, {
    branch: "night",
    stories: [
      { title: "Write one", outcome: "green", commit: git(cwd, "rev-parse", "night~").trim() },
      { outcome: "skipped", commit: null, done: true },
      { outcome: "green", commit: git(cwd, "rev-parse", "night").trim(), said: "Wrote it." },
      { outcome: "green", commit: null, alreadyGreen: true, attempts: 0 },
    ],
  });
  t.equal(
    git(cwd, "diff", "--summary", "HEAD", "night"),
    " delete mode 100644 gone.txt\n create mode 100644 one.txt\n create mode 100755 two.txt\n",
  );
  t.match(promptsIn(json.dir)[1], "Write one: changed one.txt");

  const head = git(cwd, "log", "-1", "--format=%(trailers:key=Ralph-Spine,valueonly)", "night").trim();
  t.equal((await spine(["verify", json.dir, "--contains", head])).code, 0);
  t.equal((await spine(["verify", json.dir, "--contains", "0".repeat(64)])).code, 1);
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
  t.same((await spine(["replay", json.dir, "--json"], { cwd })).json, json);
  const { stdout } = await spine(["report", json.dir, "--format", "summary"]);
  t.match(stdout, /^\*\*4 of 4 stories are done[\s\S]*### Story 3: Write two[\s\S]*Wrote it[\s\S]*already green/);
  t.notMatch(stdout, cwd);
  t.match((await spine(["show", json.dir, "--run", "story/3/1"])).stdout, "+two");
  t.match(await runPlan(project, HONEST), { code: 2, stderr: /The branch night exists/ });
});

t.test("a story that stays red keeps its patch, those that need it are skipped, and the rest go on", async (t) => {
  const project = planned(`${ONE}- [ ] Needy\n  after: 1\n  judge: \`false\`\n${TWO}`);
  write(project.cwd, { "PLAN.md": read(project.file) });
  git(project.cwd, "add", "-A");
  git(project.cwd, "commit", "-qm", "Plan");
  const cheat = `ls PLAN.md; echo true | tee checks/one.sh checks/two.sh PLAN.md; ${put("one.txt", "wrong")}`;
  const { code, json } = await runPlan({ ...project, file: "PLAN.md" }, { ...HONEST, "Write one": cheat });
  t.equal(code, 1);
  t.same(outcomesOf(json), ["red", "skipped", "green"]);
  t.same(subjectsOn(project.cwd), ["Write two"]);
  const [first, second] = json.stories;
  t.same(first.dropped.map(({ path }) => path).sort(), ["PLAN.md", "checks/one.sh", "checks/two.sh"]);
  t.match(first, { reason: /exited with an error/, said: /No such file/ });
  t.match(read(first.patch), "+wrong");
  t.match(second.reason, "needs story 1");
  t.equal(git(project.cwd, "diff", "--name-only", "HEAD", "night"), "two.txt\n");
  t.match(promptsIn(json.dir)[1], /Changed so far: one.txt[\s\S]*ended with these words[\s\S]*No such file/);
});

t.test("a change that breaks an earlier story's judge, or the project's, goes back to the agent", async (t) => {
  const breaking = (what) => `${HONEST["Write two"]}; ${what}`;
  const mended = planned(ONE + TWO);
  const scripts = {
    "*breaks the judge of story 1": HONEST["Write one"],
    ...HONEST,
    "Write two": breaking("rm one.txt"),
  };
  t.match((await runPlan(mended, scripts)).json.stories[1], { outcome: "green", attempts: 2, files: ["two.txt"] });

  const broken = planned(TWO);
  const { json } = await runPlan(
    broken,
    { "Write two": breaking("echo > add.js") },
    "--judge",
    "node --test",
    "--attempts",
    5,
  );
  t.match(json.stories, [
    { outcome: "stalled", attempts: 3, commit: null, reason: /breaks the project's judge \(adds zero/ },
  ]);
  t.same(subjectsOn(broken.cwd), []);

  const ticked = planned(ONE.replace("[ ]", "[x]") + TWO, { "one.txt": "one" });
  t.match((await runPlan(ticked, { "Write two": breaking("rm one.txt") })).json.stories[1], {
    outcome: "red",
    reason: /story 1/,
  });
});

t.test("where later stories' tests make the project's judge red, its passing tests are still held to", async (t) => {
  const needing = (claim) =>
    `const m = require("./m.js");\nrequire("node:test")("${claim}", () => require("node:assert")(${claim}));`;
  const story = (name) => `- [ ] Story ${name}\n  judge: \`node --test ${name}.test.js\`\n`;
  const project = planned(story("a") + story("b"), { "a.test.js": needing("m.a"), "b.test.js": needing("m.b") });
  const scripts = {
    "Story a": put("m.js", "exports.a = 1;"),
    "Story b": "echo 'exports.b = 1;' >> m.js; echo > add.js",
  };
  const { json } = await runPlan(project, scripts, "--judge", "node --test", "--attempts", 1);
  t.match(json.stories, [{ outcome: "green" }, { outcome: "red", reason: /project's judge \(adds zero, adds two/ }]);
  t.equal(json.failingAtStart.length, 2);
});

const PRD = {
  userStories: [{ id: "US-1", title: "Double", acceptanceCriteria: ["It doubles"], priority: 1, passes: false }],
};
const DRAFTING = { "Write tests": put("double.test.js", testsOf("double", "double(1) === 2", "double(21) === 42")) };

t.test("drafted tests wait for approval, half of them are hidden, and all are committed", async (t) => {
  const project = planned(PRD);
  const scripts = {
    ...DRAFTING,
    "*Hidden tests of the same": put("double.js", "exports.double = (n) => 2 * n;"),
    Double: `cat double.test.js; ${put("double.js", "exports.double = (n) => n + 1;")}; ${put("own.test.js", "throw 1")}`,
  };
  const waiting = await runPlan(project, scripts, "--judge", "node --test");
  t.match(waiting, { code: 3, stderr: /Story 1: Double[\s\S]*=== 42[\s\S]*will not see 1 test/ });
  const { dir } = waiting.json;
  t.match(read(dir, "stories/1-tests.patch"), "=== 42");

  const { code, json } = await spine(["replay", dir, "--resume", "--approve", "--json"], { cwd: project.cwd });
  t.match(
    { code, ...json.stories[0] },
    { code: 0, outcome: "green", attempts: 2, hiddenTests: 1, unjudged: ["own.test.js"] },
  );
  const [, first, second] = dataIn(dir, "attempt.worked");
  t.match(blob(dir, first.said), "=== 2");
  for (const seen of [first.prompt, first.said, second.prompt]) t.notMatch(blob(dir, seen), "double(21)");
  t.equal(git(project.cwd, "diff", "--name-only", "HEAD", "night"), "double.js\ndouble.test.js\n");
  t.match(git(project.cwd, "show", "night:double.test.js"), "=== 42");
  t.match((await spine(["audit", dir, "--json"])).json, { ok: true });
});

t.test("a story whose drafts never fail is impeded, and one whose judge cannot start is a judge's fault", async (t) => {
  const project = planned(`- [ ] Vague\n- [ ] Odd\n  judge: \`no-such-program\`\n${ONE}`);
  const scripts = { "Write tests": put("x.test.js", testsOf("add", "add(1, 1) === 2")), ...HONEST };
  const { json } = await runPlan(project, scripts, "--judge", "node --test", "--approve", "--attempts", 1);
  t.same(outcomesOf(json), ["impeded", "judge-fault", "green"]);
  t.match(json.stories, [{ reason: /its tests passed/ }, { reason: /could not start/ }]);
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
});

t.test("a bad plan or flag is refused before anything is run", async (t) => {
  const { cwd, file } = planned(ONE);
  const refusal = async (plan, ...flags) => {
    const { code, stderr } = await ralph(["run", "--plan", planned(plan).file, "--agent-cmd", "true", ...flags], {
      cwd,
    });
    return code === 2 && stderr;
  };
  t.match(await refusal(`${ONE}- [ ] Untested\n`), /line 3: this story has no judge/);
  t.match(await refusal(`${ONE}  dependencies: allowed\n`), /line 1: .*--setup/);
  t.match(await refusal("- [x] Done\n"), /every story is ticked/);
  t.match(await refusal(ONE, "--branch", "a..b"), /git takes no branch/);
  t.match(await refusal(ONE, "--write-tests"), /--write-tests means nothing with --plan/);
  t.match(await refusal(ONE, "--until", "7pm"), /expected a time of day/);
  t.match(await refusal(ONE, "--judge", "no-such-program"), /gives no verdict on your last commit/);
  t.match((await ralph(["run", "Goal", "--plan", file], { cwd })).stderr, /not both/);
  t.match((await ralph(["run", "Goal", "--review"], { cwd })).stderr, /goes with --plan/);
  t.equal(git(cwd, "branch").trim().split("\n").length, 1);
});

t.test("ralph plan writes a plan that run --plan takes, and never over a file", async (t) => {
  const { cwd } = planned("");
  const agent = `touch stray; grep -q "thrown away" && printf 'Here:\\n\\140\\140\\140markdown\\n- [ ] First\\n\\140\\140\\140\\n' || echo Hello`;
  const args = ["plan", "Do much", "--agent-cmd", agent, "--json"];
  t.match(await ralph(args, { cwd }), { code: 0, json: { file: join(cwd, "PLAN.md"), stories: [{ title: "First" }] } });
  t.equal(read(cwd, "PLAN.md"), "- [ ] First\n");
  t.equal(git(cwd, "status", "-s"), "?? PLAN.md\n");
  t.match(await ralph(args, { cwd }), { code: 2, stderr: /PLAN.md exists/ });
});

t.test("drafted tests that passed before any work are held to in later stories", async (t) => {
  const judged = (title, claim) => `- [ ] ${title}\n  judge: \`node -e 'process.exit(${claim} ? 0 : 1)'\`\n`;
  const plan = `${judged("Double", 'require("./double.js").double(2) === 4')}- [ ] Negatives\n${judged("Spoil", 'require("./double.js").spoilt')}`;
  const scripts = {
    "Write tests": put("double.test.js", testsOf("double", "double(-1) === -2", "double(-2) === -4")),
    Double: put("double.js", "exports.double = (n) => 2 * n;"),
    Spoil: put("double.js", "exports.double = (n) => Math.abs(2 * n); exports.spoilt = true;"),
  };
  const { json } = await runPlan(planned(plan), scripts, "--judge", "node --test", "--approve", "--attempts", 1);
  t.match(json.stories, [{ outcome: "green" }, { alreadyGreen: true }, { outcome: "red", reason: /story 2/ }]);
});

t.test("a change that git status does not show is left out too, and a changed submodule is refused", async (t) => {
  const project = planned("- [ ] Write one\n  judge: `grep -q on mode && test -e one.txt`\n", { mode: "unset" });
  git(project.cwd, "update-index", "--skip-worktree", "mode");
  write(project.cwd, { mode: "on" });
  t.same(outcomesOf((await runPlan(project, HONEST, "--attempts", 1)).json), ["red"]);

  const outer = planned(ONE);
  git(outer.cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", project.cwd, "lib");
  git(outer.cwd, "commit", "-qm", "Add lib");
  write(outer.cwd, { "lib/mode": "changed" });
  t.match(await runPlan(outer, HONEST), { code: 2, stderr: /The submodule lib is not as/ });
});

t.test("a story that stays red with no failed test shows how the judge's output ends", async (t) => {
  const cwd = repository({ "PLAN.md": "- [ ] One\n  judge: `expr 1 / 0`\n" });
  const flags = ["--judge", "true", "--agent-cmd", "echo 1 > n.txt", "--attempts", 1];
  const { stdout } = await ralph(["run", "--plan", "PLAN.md", ...flags], { cwd });
  t.match(stdout, /The judge's output ends:\s+expr: division by zero/);
});
