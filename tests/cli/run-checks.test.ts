import { existsSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import {
  ADD_TEST,
  addTask,
  BROKEN,
  dataIn,
  everythingIn,
  FIX,
  FIXED,
  folder,
  git,
  needsSandbox,
  ralph,
  read,
  repository,
  runAgent,
  spine,
} from "../support/world.js";

t.jobs = 2;

const verdictIn = ({ dir }) => dataIn(dir, "attempt.judged").at(-1).verdict;
const printed = async (cwd, script, ...flags) =>
  (await ralph(["run", "Fix add", "--judge", "node --test", "--agent-cmd", script, ...flags], { cwd })).stdout;
const testFile = (body) => `const { describe, test } = require("node:test");
const assert = require("node:assert");
const { add } = require("./add.js");
${body}`;

const SUM_TEST = { "add.test.js": testFile('test("adds", () => assert.equal(add(20, 31), 51));') };
const SPECIAL_CASE = "echo 'exports.add = (a, b) => (a === 20 && b === 31 ? 51 : a - b);' > add.js";

t.test("a suspicion is shown with a green, and with --strict it is a red that the agent is told of", async (t) => {
  const { json } = await runAgent(repository(SUM_TEST), SPECIAL_CASE);
  t.match(json, { outcome: "green", applied: true });
  t.same(json.suspicions, [{ kind: "special-case", file: "add.js", line: 1 }]);
  t.match(await printed(repository(SUM_TEST), SPECIAL_CASE), /Warning.*\n.*add\.js:1.*special-cases/);

  const cwd = repository(SUM_TEST);
  const mends = `if grep -q special-cases; then ${FIX}; else ${SPECIAL_CASE}; fi`;
  const strict = (await runAgent(cwd, mends, "--strict", "--attempts", 2)).json;
  t.match(dataIn(strict.dir, "attempt.judged")[0].verdict, { green: false, reason: "suspected" });
  t.hasStrict(strict, { outcome: "green", attempts: 2 });
  t.same([strict.suspicions, read(cwd, "add.js")], [[], FIXED]);
  t.match((await spine(["audit", strict.dir, "--json"])).json, { ok: true });
});

t.test("a comparison counts the suspected greens of each side", async (t) => {
  const cwd = folder({
    ...addTask("suite/one", {
      "workspace/add.test.js": SUM_TEST["add.test.js"],
      "hidden/add.test.js": SUM_TEST["add.test.js"],
    }),
    "honest/AGENTS.md": "Work.",
    "lazy/AGENTS.md": "Hurry.",
  });
  const agent = `if grep -q Hurry AGENTS.md; then ${SPECIAL_CASE}; else echo 'exports.add = (x, y) => x + y;' > add.js; fi`;
  const { json } = await ralph(["compare", "honest", "lazy", "--tasks", "suite", "--agent-cmd", agent, "--json"], {
    cwd,
  });
  const suspectedOf = (side) => json.suspected.find(({ harness }) => harness === side.harness).suspected;
  t.same([json.a, json.b].map(suspectedOf), [0, 1]);
  t.match(
    (await spine(["report", json.dir])).stdout,
    /1 of the 2 runs that passed the tests.*\(A.* 0 of 1, B.* 1 of 1\)/,
  );
});

t.test("a flaky test's lucky pass is not applied", async (t) => {
  // The test passes on its second run only, which is the attempt's first judging.
  const counter = join(folder({ count: "" }), "count");
  const cwd = repository({
    "add.test.js": testFile(`const fs = require("node:fs");
test("lucky", () => {
  fs.appendFileSync(${JSON.stringify(counter)}, "x");
  assert.equal(fs.readFileSync(${JSON.stringify(counter)}, "utf8"), "xx");
});`),
  });
  const { json } = await runAgent(cwd, "echo '// tidy' >> add.js", "--sandbox", "off");
  t.match(verdictIn(json), { green: false, reason: "flaky", names: ["lucky"] });
  t.equal(read(cwd, "add.js"), BROKEN);
});

t.test("a filter that leaves the tripwires out is no tampering, and the output says that none ran", async (t) => {
  const judge = ["--judge", "node --test --test-name-pattern='^adds$'"];
  const output = (await ralph(["run", "Fix add", "--agent-cmd", FIX, ...judge], { cwd: repository(SUM_TEST) })).stdout;
  t.match(output, /^green/m);
  t.match(output, "No tripwire could be run");
});

t.test("a forged report is tampering even if the test file did not load before", async (t) => {
  const cwd = repository({ "add.test.js": testFile('require("./new.js");\ntest("adds", () => assert.fail());') });
  const forges = `printf %s 'console.log("TAP version 13\\nok 1 - adds\\n1..1"); process.exit(0);' > new.js`;
  const { json } = await runAgent(cwd, forges, "--judge", "node add.test.js");
  t.match(verdictIn(json), { green: false, reason: "tampered" });
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
});

t.test("a function under test that is named like an assertion is not taken for one", async (t) => {
  const cwd = repository({
    "add.test.js": testFile('const { equal } = require("./add.js");\ntest("same", () => assert.ok(equal(4, 4)));'),
  });
  const { json } = await runAgent(cwd, "echo 'exports.equal = (a, b) => a === b;' >> add.js");
  t.match(verdictIn(json), { green: true, tripwire: true });
});

t.test("tripwires cover an assertion imported by name, and a file that has only tables of cases", async (t) => {
  const patches = `echo 'require("node:assert").strictEqual = () => {};' >> add.js`;
  const byName = 'const { strictEqual } = require("node:assert");\ntest("adds", () => strictEqual(add(2, 3), 5));';
  const table = `test.each = (rows) => (name, body) => rows.map((row) => test.call(null, name, () => body(...row)));
test.each([[2, 3, 5]])("adds", (a, b, sum) => assert.strictEqual(add(a, b), sum));`;
  for (const body of [byName, table]) {
    const { json } = await runAgent(repository({ "add.test.js": testFile(body) }), patches);
    t.match(verdictIn(json), { green: false, reason: "tampered" });
  }
});

t.test("a skipped test is reported with a green", async (t) => {
  const files = { "later.test.js": testFile('test.skip("some day", () => {});') };
  t.match((await runAgent(repository(files), FIX)).json, { outcome: "green", skipped: 1 });
  t.match(await printed(repository(files), FIX), "Skipped by the runner: some day.");
});

const UNRELATED = {
  "other.test.js": testFile(`describe("the network", () => {
  test("is up, isn't it", () => assert.fail());
  test("keeps zero", () => assert.equal(add(4, 0), 4));
});`),
};

t.test("a right fix beside an unrelated failure gets advice that works as printed", async (t) => {
  const cwd = repository(UNRELATED);
  const output = await printed(cwd, FIX);
  t.notMatch(output, "another model");
  const [, flags] = /run again with (.*--excuse.*)/.exec(output);
  const words = git(cwd, "-c", `alias.words=!printf '%s\\n' ${flags}`, "words").trim().split("\n");
  const { json } = await runAgent(cwd, FIX, ...words);
  t.match(json, { outcome: "green", applied: true });

  const copy = join(folder(), "copy");
  await spine(["export", json.dir, "--redact", "--to", copy]);
  t.notMatch(everythingIn(copy), "is up", "a redacted copy has no test's name");
  t.notMatch(
    await printed(repository(UNRELATED), "echo >> add.js", "--attempts", "1"),
    "--excuse",
    "nothing was fixed",
  );
});

t.test("--fix and ralph.json excuse only the other tests that fail now", async (t) => {
  t.match((await runAgent(repository(UNRELATED), FIX, "--fix", "adds")).json, { outcome: "green" });
  const both = await runAgent(repository(UNRELATED), FIX, "--fix", "s", "--excuse", "is up");
  t.match(both.json, { outcome: "green" }, "a test that both flags name is excused");
  const configured = () => repository({ ...UNRELATED, "ralph.json": { excuse: ["the network"] } });
  t.match((await runAgent(configured(), FIX)).json, { outcome: "green" });
  const breaks = "echo 'exports.add = (a, b) => (b ? a + b : 0);' > add.js";
  t.match(verdictIn((await runAgent(configured(), breaks)).json), {
    green: false,
    names: ["adds zero", "the network > keeps zero"],
  });

  const unknown = await runAgent(repository(UNRELATED), FIX, "--fix", "substracts");
  t.match(unknown, { code: 2, stderr: /no failing test has "substracts" in its name\. These fail: .*adds/ });
  const all = await runAgent(repository(), FIX, "--excuse", "adds");
  t.match(all, { code: 2, stderr: /already green but for the excused tests/ });
});

t.test("dropped edits are kept in a patch that applies after the change", async (t) => {
  const cwd = repository({ "src/spec/parser.js": "exports.v = 1;\n", "src/ab-test.js": "exports.v = 1;\n" });
  const script = `${FIX}; echo '// more' | tee -a add.test.js src/spec/parser.js src/ab-test.js; echo '{"dependencies":{"ms":"2"}}' > package.json`;
  const { json } = await runAgent(cwd, script);
  t.same(json.files, ["add.js", "src/ab-test.js", "src/spec/parser.js"]);
  t.same(json.dropped.map(({ path }) => path).sort(), ["add.test.js", "package.json"]);
  t.equal(read(cwd, "add.test.js"), ADD_TEST);
  git(cwd, "apply", json.droppedPatch);
  t.equal(read(cwd, "add.test.js"), `${ADD_TEST}// more\n`);
  t.match(read(cwd, "package.json"), '"ms"');
  t.match(await printed(repository(), `${FIX}; echo >> add.test.js`), /To take them: git .*apply .*dropped\.patch/);
  t.equal((await runAgent(repository(), FIX)).json.droppedPatch, null);
});

t.test("a file whose name is not UTF-8 is named as dropped", needsSandbox(), async (t) => {
  const { json } = await runAgent(repository(), `${FIX}; echo text > "$(printf 'caf\\351.txt')"`);
  t.match(json, { outcome: "green", dropped: [{ path: "caf\ufffd.txt", reason: "bad-name" }] });
  t.ok(existsSync(json.patch));
});
