import { once } from "node:events";
import { readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import t from "tap";
import { FIXED, folder, git, needsSandbox, onlyPrograms, ralph, read, repository, write } from "../support/world.js";

t.jobs = 2;

const SANDBOX = needsSandbox();

async function examined(cwd, judge, env = {}, ...flags) {
  const args = ["doctor", "--agent-cmd", "true", "--judge", judge, "--json", ...flags];
  const { code, json } = await ralph(args, { cwd, env });
  return { code, ok: json.ok, ...json.checks.find(({ check }) => check === "judge") };
}

/** A judge with one named test, which passes if the command does. */
const oneTest = (command) => `echo 1..1; if ${command}; then echo ok 1 - works; else echo not ok 1 - works; fi`;
const WARNED = { code: 0, ok: true, status: "warning" };
const FAILED = { code: 1, ok: false, status: "failed" };

t.test("a judge that names no test by its nature gets a warning, green or red", SANDBOX, async (t) => {
  for (const judge of ["grep -q 'a - b' add.js", "grep -q 'a + b' add.js"])
    t.match(await examined(repository(), judge), { ...WARNED, text: /exit code alone decides/ });
});

t.test("a runner that ran no test fails the check, and a test file that cannot load is named", SANDBOX, async (t) => {
  const skipped = repository({ "add.test.js": 'require("node:test").test.skip("adds", () => {});' });
  t.match(await examined(skipped, "node --test"), { ...FAILED, text: /ran no named test/ });
  t.match(await examined(repository({ "add.js": 'require("left-pad");' }), "node --test"), {
    ...WARNED,
    text: /lacks the module left-pad/,
  });
});

t.test("where dependencies are missing outside too, it gives the command that installs them", SANDBOX, async (t) => {
  const manifest = { scripts: { test: "some-runner" }, devDependencies: { "some-runner": "1" } };
  t.match(await examined(repository({ "package.json": manifest, "package-lock.json": "{}" }), "npm test"), {
    ...FAILED,
    text: /lacks the program some-runner.*npm ci/,
  });
});

t.test(
  "a judge that is red only in the sandbox fails the check, which names the ignored folder",
  SANDBOX,
  async (t) => {
    const ignored = { "a.log": "", "coverage/x": "", "dist/add.js": FIXED, "tmp/x": "" };
    const project = (files) => write(repository({ ".gitignore": "*.log\ncoverage\ndist\ntmp\n", ...files }), ignored);
    const unloadable = project({ "add.js": 'module.exports = require("./dist/add.js");' });
    t.match(await examined(unloadable, "node --test"), {
      ...FAILED,
      text: /Outside, it is green.*It needs dist\/, which/,
    });
    // Nothing in this output names the folder, and another test is red for a reason of its own.
    const judge = `${oneTest("test -e d*/add.js")}; echo not ok 2 - the bug`;
    t.match(await examined(project(), judge), {
      ...FAILED,
      text: /Only there do these fail or not run: works\..*It needs dist\/, which/,
    });
    t.match(await examined(project(), judge, {}, "--include", "dist/"), { code: 0, status: "ok" });
  },
);

t.test("it names a variable, a path outside, a file in the home, git and the network", SANDBOX, async (t) => {
  const outside = join(folder({ "data.txt": "" }), "data.txt");
  const server = createServer((_, response) => response.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => server.close());
  const env = { HOME: folder({ ".toolrc": "" }), OTHER: "1", TOOL_LICENCE: "private-value" };
  for (const [command, text] of [
    ['test -n "$TOOL_LICENCE"', /It needs the variable TOOL_LICENCE\. /],
    [`cat ${outside}`, new RegExp(`It needs ${outside}, outside the repository`)],
    ["cat ~/.toolrc", /It needs ~\/\.toolrc/],
    ["git log -1", /It needs \.git/],
    [`bash -c ': >/dev/tcp/127.0.0.1/${server.address().port}'`, /It needs the network.*--judge-network/],
  ]) {
    const found = await examined(repository(), oneTest(command), env);
    t.match(found, { ...FAILED, text });
    t.notMatch(found.text, "private-value");
  }
});

t.test("tests that only the sandbox skips are named", SANDBOX, async (t) => {
  const cwd = write(repository({ ".gitignore": "data\n" }), { data: "" });
  const judge = "echo 1..2; echo not ok 1 - the bug; echo ok 2 - reads $(test -e data || echo '# SKIP')";
  t.match(await examined(cwd, judge), { ...WARNED, text: /Only the sandbox skips reads/ });
});

t.test("the run outside leaves the user's tree alone, and gets no key and no old report", SANDBOX, async (t) => {
  const PROGRAMS = ["git", "cp", "rm", "du", "xargs", "sh"];
  const withoutBubblewrap = { PATH: onlyPrograms(...PROGRAMS) };
  for (const [env, flags, damage] of [
    [{}, [], (cwd) => `rm -f ${cwd}/add.js`],
    [withoutBubblewrap, ["--sandbox", "off"], () => "true"],
  ]) {
    const cwd = repository({ ".gitignore": "node_modules\nout\n" });
    const notes = folder();
    const stale = '<testsuite><testcase name="stale"/></testsuite>';
    write(cwd, { "out/report.xml": stale, "out/a": "a", "node_modules/three/index.js": "3" });
    symlinkSync(join(cwd, "add.test.js"), join(cwd, "out/link"));
    const judge = [
      `test -e out/a && echo "key:$OPENAI_API_KEY" > ${notes}/seen && echo 4 > node_modules/three/index.js`,
      `echo > out/link; rm -f out/a package.json; git checkout -qb other; ${damage(cwd)}`,
      oneTest("false"),
    ].join("; ");
    const found = await examined(cwd, judge, { ...env, OPENAI_API_KEY: "sk-made-up-0123456789" }, ...flags);
    t.match(found, { code: 0, status: "ok" });
    t.equal(read(notes, "seen"), "key:\n");
    t.same([git(cwd, "status", "--porcelain"), git(cwd, "branch", "--list", "other")], ["", ""]);
    t.same([readdirSync(join(cwd, "out")).length, read(cwd, "node_modules/three/index.js")], [3, "3"]);
  }
});

/** A seccomp filter for x86-64 that, like Docker's, answers EPERM to a clone with CLONE_NEWUSER. */
function noUserNamespaces() {
  const load = 0x20;
  const ifEqual = 0x15;
  const ifSet = 0x45;
  const answer = 0x06;
  const instructions = [
    [load, 0, 0, 0],
    [ifEqual, 0, 3, 56],
    [load, 0, 0, 16],
    [ifSet, 0, 1, 0x10000000],
    [answer, 0, 0, 0x50001],
    [answer, 0, 0, 0x7fff0000],
  ];
  return Buffer.from(
    Uint32Array.from(instructions.flatMap(([code, yes, no, k]) => [code | (yes << 16) | (no << 24), k])).buffer,
  );
}

t.test("in a container, the advice names seccomp or /proc, and not AppArmor", SANDBOX, async (t) => {
  const container = [
    "bwrap",
    "--unshare-user",
    "--uid",
    "1000",
    "--unshare-pid",
    "--dev-bind",
    "/",
    "/",
    "--proc",
    "/proc",
  ];
  const adviceUnder = async (under) => {
    const args = ["doctor", "--agent-cmd", "true", "--judge", "true", "--json"];
    return (await ralph(args, { cwd: repository(), under })).json.checks[0].text;
  };
  const masked = await adviceUnder([...container, "--ro-bind", "/dev/null", "/proc/keys"]);
  t.match(masked, /masks parts of \/proc.*systempaths=unconfined/);
  t.notMatch(masked, /apparmor|seccomp/i);
  if (process.arch !== "x64") return;
  const filter = join(folder({ filter: noUserNamespaces() }), "filter");
  const filtered = await adviceUnder(["sh", "-c", `exec "$@" 9<${filter}`, "sh", ...container, "--seccomp", "9"]);
  t.match(filtered, /seccomp filter forbids it.*seccomp=unconfined/);
  t.notMatch(filtered, /apparmor/i);
});
