import { cpSync, existsSync, lstatSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { applyChanges } from "../../src/tasks/apply.js";
import { chat, code, provider } from "../support/provider.js";
import { store, tree } from "../support/trees.js";
import {
  ADD_TEST,
  BROKEN,
  blob,
  dataIn,
  everythingIn,
  FIX,
  FIXED,
  folder,
  git,
  needs,
  needsSandbox,
  ralph,
  read,
  repository,
  runAgent,
  spine,
  works,
  write,
} from "../support/world.js";

const SANDBOX = needsSandbox();
/** For where the judge is not the point. It starts no Node. */
const GREP = ["--judge", "grep -rq 'a + b' --include=add.js ."];

t.test("a green on the last allowed attempt is applied, and each attempt builds on the one before", async (t) => {
  const cwd = repository();
  const { code, json } = await runAgent(
    cwd,
    `echo x >> tries; if [ $(wc -l < tries) -eq 3 ]; then ${FIX}; rm tries; fi`,
    "--attempts",
    3,
  );
  t.match(
    { code, ...json },
    { code: 0, status: "complete", outcome: "green", attempts: 3, evidence: "tests", spend: { usd: 0, calls: 0 } },
  );
  t.equal(read(cwd, "add.js"), FIXED);
  t.equal(git(cwd, "status", "--porcelain"), " M add.js\n", "the experiment's folder ignores itself");
  t.match((await spine(["verify", "--head", json.head, "--json"], { cwd })).json, { ok: true, dir: json.dir });
});

t.test("the agent gets the working tree as it is, without secrets or ignored files", async (t) => {
  const key = "sk-real-key-0123456789";
  const cwd = repository({ ".gitignore": "build/\nnotes.private\n", "gone.txt": "x", ".env.example": "A=" });
  write(cwd, {
    "add.js": `${BROKEN}// uncommitted\n`,
    "new file é.txt": "x",
    ".env": "A=env-secret",
    "notes.private": "ignored-secret",
    "build/a": "x",
    "config.js": key,
  });
  rmSync(join(cwd, "gone.txt"));
  const script =
    "find . -type f | LC_ALL=C sort; cat add.js; echo mine > .env; echo mine > config.js; echo mine > notes.private";
  const { json, stderr } = await ralph(["run", "Look", ...GREP, "--attempts", 1, "--agent-cmd", script, "--json"], {
    cwd,
    env: { OPENAI_API_KEY: key },
  });
  const [worked] = dataIn(json.dir, "attempt.worked");
  t.equal(
    blob(json.dir, worked.said),
    `./.env.example\n./.gitignore\n./add.js\n./add.test.js\n./new file é.txt\n./package.json\n${BROKEN}// uncommitted`,
  );
  t.notMatch(everythingIn(json.dir), /env-secret|ignored-secret|sk-real-key/);
  t.same(json.files, [], "and cannot replace what it cannot see");
  t.match(stderr, /withheld +\.env, config\.js/);

  const included = await runAgent(cwd, "cat build/a .env", "--include", "build", "--include", ".env", ...GREP);
  t.equal(blob(included.json.dir, dataIn(included.json.dir, "attempt.worked")[0].said), "xA=env-secret");
});

t.test("an ignored node_modules is usable, and cannot be changed", SANDBOX, async (t) => {
  const cwd = repository({
    ".gitignore": "node_modules\n",
    "add.test.js": ADD_TEST.replace("add(1, 2), 3", 'add(1, 2), require("three")'),
  });
  write(cwd, { "node_modules/three/index.js": "module.exports = 3;" });
  t.equal((await runAgent(cwd, "echo 'module.exports = -1' > node_modules/three/index.js")).json.outcome, "red");
  t.equal(read(cwd, "node_modules/three/index.js"), "module.exports = 3;");
  t.match((await runAgent(cwd, `node -e 'require("three")' && ${FIX}`)).json, { outcome: "green", files: ["add.js"] });
});

t.test(
  "a virtual environment is usable, and its absolute paths lead to the run's copy",
  { ...SANDBOX, ...needs("python3", works("python3", "-c", "import venv")) },
  async (t) => {
    const cwd = repository({
      ".gitignore": ".venv/\n",
      "src/answer.py": "VALUE = 1\n",
      "check.py": "import answer\nassert answer.VALUE == 2\n",
    });
    works("python3", "-m", "venv", "--without-pip", join(cwd, ".venv"));
    works(
      join(cwd, ".venv/bin/python"),
      "-c",
      `import site; open(site.getsitepackages()[0] + "/editable.pth", "w").write("${cwd}/src")`,
    );
    const { json } = await runAgent(cwd, "echo 'VALUE = 2' > src/answer.py", "--judge", ".venv/bin/python check.py");
    t.match(json, { outcome: "green", evidence: "exit-code", files: ["src/answer.py"] });
  },
);

t.test("a green is not applied over a file that was edited meanwhile", async (t) => {
  const edited = async (t, edit) => {
    const cwd = repository({ "lib/keep.txt": "x" });
    const { flags } = await provider(t, () => {
      edit(cwd);
      return `add.js\n${code(FIXED)}\nlib/new.js\n\`\`\`js\n1;\n\`\`\``;
    });
    const { json } = await ralph(["run", "Fix add.js", ...GREP, "--agent", "oneshot", ...flags, "--json"], { cwd });
    return { cwd, json };
  };
  const same = await edited(t, (cwd) => write(cwd, { "add.js": "mine" }));
  t.match(same.json, { outcome: "green", applied: false, conflicts: ["add.js"], patch: /change\.patch$/ });
  t.same([read(same.cwd, "add.js"), existsSync(join(same.cwd, "lib/new.js"))], ["mine", false]);

  t.equal((await edited(t, (cwd) => write(cwd, { "other.txt": "mine" }))).json.applied, true);

  const outside = folder();
  const linked = await edited(t, (cwd) => {
    rmSync(join(cwd, "lib"), { recursive: true });
    symlinkSync(outside, join(cwd, "lib"));
  });
  t.same([linked.json.conflicts, existsSync(join(outside, "new.js"))], [["lib/new.js"], false]);
});

t.test("renames, modes, links and binary files are applied, and a red's patch gives the same tree", async (t) => {
  const files = { "old/name.txt": "moved", "tool.sh": "true", swap: "a file", "dir/a": "a folder" };
  const script =
    "mv old/name.txt 'né w.txt'; chmod +x tool.sh; ln -s tool.sh link; printf '\\000\\377' > data.bin; rm -r swap dir; mkdir swap; echo a > swap/a; echo b > dir";
  const green = repository(files);
  const red = repository(files);
  await runAgent(green, `${script}; ${FIX}`, ...GREP);
  t.same(
    [
      read(green, "né w.txt"),
      existsSync(join(green, "old")),
      readlinkSync(join(green, "link")),
      lstatSync(join(green, "tool.sh")).mode & 0o100,
    ],
    ["moved", false, "tool.sh", 0o100],
  );
  const { json } = await runAgent(red, script, ...GREP);
  t.equal(git(red, "status", "--porcelain"), "");
  git(red, "apply", json.patch);
  write(red, { "add.js": FIXED });
  const treeOf = (cwd) => git(cwd, "add", "-A") + git(cwd, "write-tree");
  t.equal(treeOf(red), treeOf(green));
});

t.test("a run that is not green says why, what was tried, what it cost and what to do next", async (t) => {
  const cwd = repository();
  const script = `echo x >> tries; if [ $(wc -l < tries) -eq 3 ]; then ${FIX}; fi`;
  const { code, stdout, stderr } = await ralph(
    ["run", "Fix add", "--judge", "node --test", "--attempts", 2, "--agent-cmd", script],
    { cwd },
  );
  t.equal(code, 1);
  t.match(stderr, /limits +2 attempts, 900 s an attempt, 300 s a judging[\s\S]*attempt 1: red/);
  t.match(stdout, /^red: the judge was still red after 2 attempts/);
  t.match(stdout, /attempt 2 +changed tries: 1 of 2 tests passed; failed: adds two/);
  t.match(stdout, /The patch is \S+change\.patch[\s\S]*spent +no model calls[\s\S]*head +[0-9a-f]{64}/);

  const [, advice] = /Go on from here: spine (.*)/.exec(stdout);
  t.match(
    (await spine([...advice.split(" "), "--json"], { cwd })).json,
    { outcome: "green", attempts: 3, applied: true },
    "and the advice works",
  );
  t.match(await spine(["replay", "--json"], { cwd }), { code: 0, json: { outcome: "green", attempts: 3 } });
});

t.test("the judge runs in the folder that the command was given in", async (t) => {
  const root = repository({
    "add.test.js": "throw new Error('not this one')",
    "pkg/add.js": BROKEN,
    "pkg/add.test.js": ADD_TEST,
  });
  t.match((await runAgent(join(root, "pkg"), `cd pkg && ${FIX}`)).json, { outcome: "green", files: ["pkg/add.js"] });
});

t.test("a judge that is green already, or a folder that is no repository, is refused", async (t) => {
  const cwd = repository({ "add.js": FIXED });
  t.match(await runAgent(cwd, "true", ...GREP), { code: 2, stderr: /already green/ });
  t.notOk(existsSync(join(cwd, ".ralph")));
  t.match(await runAgent(folder(), "true"), { code: 2, stderr: /not in a git repository/ });
});

t.test("a judge that cannot start is a fault before the agent runs, and an agent that cannot is impeded", async (t) => {
  const fault = await runAgent(repository(), FIX, "--judge", "no-such-runner");
  t.match(fault, {
    code: 3,
    json: { status: "fault", outcome: "judge-fault", attempts: 0, reason: /no-such-runner.*not found/ },
  });
  t.match(await runAgent(repository(), "no-such-agent", "--attempts", 5, ...GREP), {
    code: 1,
    json: { outcome: "impeded", attempts: 1 },
  });
});

t.test("text from the agent and the judge cannot steer the terminal", async (t) => {
  const cwd = repository();
  const script = `printf '\\033]0;owned\\007'; touch "$(printf 'a\\033[2Jb\\ngreen: forged')" "$(printf '\\302\\233').test.js"`;
  const ran = await ralph(["run", "Fix", ...GREP, "--attempts", 1, "--agent-cmd", script], { cwd });
  const shown = await spine(["show"], { cwd });
  for (const text of [ran.stdout, ran.stderr, shown.stdout]) t.notOk(text.includes("\u001b") || /^green/m.test(text));
  t.match(shown.stdout, "\\u{1b}]0;owned");
  const events = await spine(["tail", "--json=true"], { cwd }); // Spelt so, as it is many objects.
  t.same([events.stdout.includes("\u009b"), events.stdout.includes("\\u009b")], [false, true]);
});

t.test("a change is not applied over what the run never saw, such as a nested .git", async (t) => {
  const cwd = repository();
  git(write(cwd, { "lib/a.txt": "x" }), "init", "-q", "lib");
  t.match((await runAgent(cwd, `${FIX}; mv lib lib2; ln -s lib2 lib`, ...GREP)).json, {
    outcome: "green",
    applied: false,
    conflicts: ["lib"],
  });
  t.same([existsSync(join(cwd, "lib/.git/HEAD")), read(cwd, "add.js")], [true, BROKEN]);
});

t.test("a change that cannot be written whole is not written at all", async (t) => {
  const root = folder({ "a.txt": "old" });
  const changes = tree({ "a.txt": "new", "b.txt": { file: { blob: "0".repeat(64) } } });
  t.match(applyChanges(root, changes, store), /is missing/);
  t.same([readdirSync(root), read(root, "a.txt")], [["a.txt"], "old"]);
});

t.test("the clone's own ignore rules hold, and a new file that is kept from the judge is named", async (t) => {
  const cwd = write(repository(), { ".git/info/exclude": "notes.txt\n", "notes.txt": "mine" });
  const script = `if grep -q 'must not need these: test-helper.js'; then ${FIX}; fi; echo theirs > notes.txt; touch test-helper.js`;
  t.match((await runAgent(cwd, script, "--attempts", 2)).json, {
    outcome: "green",
    applied: true,
    files: ["add.js", "test-helper.js"],
  });
  t.equal(read(cwd, "notes.txt"), "mine");
});

t.test("a cap that was too low for any call is no stall, and the suggested one is enough", async (t) => {
  const cwd = repository();
  const { flags } = await provider(t, () => code(FIXED));
  await ralph(["run", "Fix add.js", ...GREP, "--agent", "oneshot", ...flags, "--max-tokens", 100], {
    cwd,
  });
  await spine(["replay", "--resume", "--max-tokens", 110], { cwd });
  const { stdout } = await spine(["replay", "--resume", "--max-tokens", 120], { cwd });
  const [, advice] = /higher cap: spine (.*)/.exec(stdout);
  t.equal((await spine([...advice.split(" "), "--json"], { cwd })).json.outcome, "green");
});

t.test(
  "a resume in a copy of the repository writes to the copy, and names any other tree that it writes to",
  async (t) => {
    const original = repository();
    const secondTime = `if grep -q mark add.js; then ${FIX}; else echo '// mark' >> add.js; fi`;
    const { json } = await runAgent(original, secondTime, ...GREP, "--attempts", 1);
    const resume = (cwd, ...args) => spine(["replay", ...args, "--resume", "--attempts", 2], { cwd });

    const copy = folder();
    cpSync(original, copy, { recursive: true });
    t.match((await spine(["replay"], { cwd: copy })).stdout, "git -C . apply");
    const { stdout } = await resume(copy);
    t.same([read(original, "add.js"), read(copy, "add.js")], [BROKEN, FIXED]);
    t.match(stdout, "Applied to your working tree: add.js");
    t.match(stdout, `The run began in ${original}, and nothing was written there.`);
    t.match((await spine(["replay", "--json"], { cwd: copy })).json, { applied: true, repository: copy });

    const other = repository();
    cpSync(json.dir, join(other, "moved"), { recursive: true });
    t.match((await resume(other, "moved")).stdout, `Applied to the working tree at ${original}: add.js`);
    t.same([read(original, "add.js"), read(other, "add.js")], [FIXED, BROKEN]);
  },
);

t.test("the summary shows what a command printed last, short and with no control codes", async (t) => {
  const cwd = repository();
  const script = `${FIX}; seq 1000; printf '10%%\\r100%%\\n\\033[31monly half done\\033[0m\\b\\n'`;
  const { json } = await runAgent(cwd, script, ...GREP);
  t.match(json.said, /^1\n2\n3\n4\n5\n\[982 lines cut\]\n988\n.*\n1000\n100%\nonly half done\\u\{8\}$/s);
  t.match((await spine(["replay"], { cwd })).stdout, /\nThe agent's last words\n {4}1\n.*\n {4}only half done/s);

  const long = await runAgent(repository(), `${FIX}; seq -s ' ' 5000; echo the end`, ...GREP);
  t.match(long.json.said, /^1 2 .{700,800}\n\[\d+ characters cut\]\n.{700,800}\nthe end$/);
  t.equal((await runAgent(repository(), FIX, ...GREP)).json.said, null);
});

t.test("the summary shows a built-in agent's closing message, or else what it said with its last call", async (t) => {
  const running = async (script) => {
    const { flags } = await provider(t, script);
    const args = ["run", "Fix add", ...GREP, ...flags, "--attempts", 1, "--json"];
    return (await ralph(args, { cwd: repository() })).json;
  };
  const fixing = chat("First the sign.", { calls: [["shell", { command: FIX }]] });
  t.match(await running((_, n) => (n === 0 ? fixing : "Only half done.")), {
    outcome: "green",
    said: /^Only half done\.$/,
  });
  t.match(await running((_, n) => (n === 0 ? fixing : "")), { outcome: "green", said: /^First the sign\.$/ });
});
