import t from "tap";
import { guard } from "../../shell/guard.js";
import { judge, takeBaseline } from "../../shell/judge.js";
import { reportOf, takeReading } from "../../shell/reading.js";
import { SandboxDirsPool } from "../../shell/sandbox-dirs.js";
import { unconfined } from "../../shell/unconfined.js";
import { verdictOf } from "../../shell/verdict.js";
import { store, tree } from "../support/trees.js";
import { ADD_TEST, BROKEN, FIXED, folder } from "../support/world.js";

function reading(command, files, timeoutS = 60) {
  const { isTestFile } = guard({ judge: command, protect: [], allow: [] }, tree(files), tree(), store);
  const acquireDirs = () =>
    new SandboxDirsPool(folder(), store).acquire({ mountPoint: "/workspace", dependencies: [] });
  return takeReading(
    {
      sandbox: unconfined(),
      store,
      command,
      timeoutS,
      exclude: [],
      interrupt: new AbortController().signal,
      acquireDirs,
      isTestFile,
    },
    tree(files),
  );
}

const GROUPED = `const { describe, it } = require("node:test");
const assert = require("node:assert");
const { add, skips } = require("./add.js");
describe("add", () => {
  it("same name", () => assert.equal(add(1, 0), 1));
  it("same name", { skip: skips }, () => assert.equal(add(1, 2), 3));
  it.skip("never run");
  it.todo("not yet", () => assert.fail());
});
`;

const COMMANDS = {
  TAP: "node --test --test-reporter=tap",
  "node:test's own output": "node --test --test-reporter=spec",
  "JUnit XML on standard output": "node --test --test-reporter=junit",
};

for (const [format, command] of Object.entries(COMMANDS)) {
  t.test(`the judge reads ${format}`, async (t) => {
    const withAdd = (source) =>
      reading(command, { "add.test.js": GROUPED, ...(source !== null && { "add.js": source }) });
    const [broken, fixed, missing, exits] = await Promise.all([BROKEN, FIXED, null, "process.exit(0);"].map(withAdd));
    t.match(verdictOf(broken, broken), {
      green: false,
      reason: "tests-failed",
      passed: 1,
      total: 2,
      names: ["add > same name"],
    });
    t.match(verdictOf(broken, fixed), { green: true, evidence: "tests", passed: 2, total: 2 });
    t.match(verdictOf(broken, await withAdd(`${BROKEN}exports.skips = true;`)), {
      green: false,
      reason: "tests-skipped",
    });
    t.equal(exits.exitCode, 0);
    t.match(
      verdictOf(broken, exits),
      { green: false, reason: "tests-vanished", passed: 0 },
      "a module that exits 0 while loading is red",
    );
    t.match(
      verdictOf(missing, missing),
      { green: false, reason: "not-loaded" },
      "code that is still to be written is an ordinary red",
    );
    t.match(verdictOf(missing, exits), { green: false, reason: "not-loaded" });
    t.match(verdictOf(missing, fixed), { green: true, passed: 2 });
  });
}

t.test("another file's new tests do not stand in for a file that runs none", async (t) => {
  const tests = { "add.test.js": ADD_TEST, "other.test.js": ADD_TEST.replace("add.js", "other.js") };
  const [before, after] = await Promise.all([
    reading("node --test", tests),
    reading("node --test", { ...tests, "add.js": FIXED, "other.js": "process.exit(0)" }),
  ]);
  t.match(verdictOf(before, after), { green: false, reason: "not-loaded", names: ["other.test.js"] });
});

t.test("verdicts from other producers", async (t) => {
  const printing = (text, exitCode = 0) => reading(`cat out; exit ${exitCode}`, { out: text });
  const verdict = async (before, after, exitCode) =>
    verdictOf(await printing(before, 1), await printing(after, exitCode));
  const red = "1..2\nok 1 - a\nnot ok 2 - b\n";
  t.match(await verdict(red, "1..2\r\nok 1 - a\r\n\u001b[32mok 2 - b\u001b[0m\r\n"), { green: true, passed: 2 });
  t.match(await verdict(red, red), { reason: "tests-failed" }, "a failing test is red even with exit 0");
  t.match(await verdict(red, "1..2\nok 1 - a\nok 2 - b\n", 1), { reason: "exit-code" });
  t.match(await verdict(red, "all tests pass\n"), { reason: "no-report" });
  t.match(
    await verdict("1..3\nnot ok 1 - a\n", "1..3\nok 1 - a\n"),
    { reason: "no-report" },
    "a plan that is not kept",
  );
  t.match(await verdict(red, "1..2\nok 1 - a\nok 2 - b # TODO\n"), { reason: "tests-skipped" });
  t.match(await verdict(red, "TAP version 13\nok 1 - a\nok 2 - b\n1..2\nTAP version 13\nnot ok 1 - c\n1..1\n"), {
    names: ["c"],
  });
  t.match(
    await verdict("FAIL", "fine"),
    { green: true, evidence: "exit-code" },
    "where only an exit code exists, the verdict says so",
  );
  const suite = (inner) =>
    `<?xml version="1.0"?>\n<testsuite name="s"><testcase classname="k" name="a">${inner}</testcase></testsuite>`;
  t.match(await verdict(suite("<failure/>"), suite("<system-out><![CDATA[<failure/>]]></system-out>")), {
    green: true,
    passed: 1,
  });
  t.match(await verdict(suite("<failure/>"), suite('<error message="boom"/>')), { names: ["s > k > a"] });
  t.match(await verdict(suite("<failure/>"), suite("<oops>")), { green: false });
});

t.test("a report file is read only if the judge wrote it", async (t) => {
  const files = { "results.xml": '<testsuite><testcase name="a"/></testsuite>' };
  t.equal((await reading("true", files)).report, undefined);
  for (const path of ["out.xml", "results.xml"])
    t.match(await reading(`report=$(cat results.xml); echo "$report" > ${path}`, files), {
      report: { results: [{ name: "a", status: "pass" }] },
      wrote: [path],
    });
});

t.test("each failure that the reference has too excuses one failure of that name, and no more", async (t) => {
  const output = "1..4\nok 1 - a\nnot ok 2 - a\nnot ok 3 - a\nnot ok 4 - b\n";
  const counted = (...exclude) => {
    const { report, excused } = reportOf({ isTestFile: () => false, exclude }, tree(), output, []);
    return [report.results.map(({ name, status }) => `${status} ${name}`).join(), excused];
  };
  t.same(counted("a", "b"), ["pass a,fail a", true]);
  t.same(counted("a", "a", "a"), ["pass a,fail b", true]);
  t.same(counted("c"), ["pass a,fail a,fail a,fail b", undefined]);
});

t.test("a judge that hangs, is killed or cannot start has given no verdict", async (t) => {
  t.equal((await reading("sleep 30", {}, 0.2)).silence, "timed out");
  t.equal((await reading("kill -9 $$", {})).silence, "was killed");
  t.equal((await reading("no-such-program", {})).silence, "could not start");
});

t.test("silence", async (t) => {
  const [green, red, silent, otherRed] = await Promise.all(
    ["true", "false", "kill -9 $$", "exit 2"].map((command) => reading(command, {})),
  );
  const judged = async (readings, control) => {
    const { verdict } = await judge(red, async (which) => (which === "baseline" ? control : readings.shift()));
    return [verdict.reason ?? "green", readings.length];
  };
  t.same(await judged([green, red]), ["green", 1], "is not suspected where there was none");
  t.same(await judged([silent, green, green]), ["green", 0], "is judged again, and a green then needs two passes");
  t.same(await judged([silent, green, red]), ["exit-code", 0]);
  t.same(await judged([silent, red, green]), ["exit-code", 1]);
  t.same(await judged([silent, green, silent], red), ["no-verdict", 0]);
  t.same(await judged([silent, silent], red), ["no-verdict", 0], "is the agent's red while the baseline behaves");
  await t.rejects(judged([silent, silent], silent), { kind: "judge-fault" });
  await t.rejects(judged([silent, silent], otherRed), { kind: "judge-fault" });
  await t.rejects(
    takeBaseline(
      async () => silent,
      () => "",
    ),
    { kind: "judge-fault" },
  );
});

t.test("the judge's tests do not see the sandbox's NO_COLOR", async (t) => {
  t.match(await reading('test -z "$NO_COLOR" && test -n "$CI"', {}), { exitCode: 0 });
});
