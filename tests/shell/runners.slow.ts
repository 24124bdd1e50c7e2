import { symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { needsTool, TOOLS } from "../support/tools.js";
import { BROKEN, dataIn, FIXED, needs, repository, runAgent, works } from "../support/world.js";

t.jobs = 2;

const JS_TEST = (head) => `${head}
describe("add", () => {
  it("adds zero", () => assert.equal(add(1, 0), 1));
  it("adds two", () => assert.equal(add(1, 2), 3));
  it.skip("never run", () => {});
});
`;
// A test of a command line parses the arguments of the process, so ours must be gone from them.
const REQUIRES = `const assert = require("node:assert");
const { add } = require("./add.js");
beforeEach(() => assert.doesNotMatch(process.argv.join(" "), /--json|ralph-reports/));`;
const js = (name, judge, test, manifest = {}) => ({
  options: needsTool(name),
  judge,
  source: "add.js",
  files: { "package.json": manifest, "add.test.js": test },
  broken: BROKEN,
  fixed: FIXED,
  // Jest and Vitest replace process.exit, but not this.
  exits: "process.reallyExit(0);",
  unloadable: "throw new Error('not written');",
});
const program = (name, ...args) => needs(name, works(name, ...args));

const RUNNERS = {
  Jest: js("jest", "node_modules/.bin/jest", JS_TEST(REQUIRES), { jest: { transform: {} } }),
  Vitest: {
    ...js(
      "vitest",
      "node_modules/.bin/vitest run",
      JS_TEST(
        'import assert from "node:assert";\nimport { describe, it } from "vitest";\nimport { add } from "./add.js";',
      ),
    ),
    exits: "process.exit(0);",
  },
  "Mocha behind npm": js("mocha", "npm test", JS_TEST(REQUIRES), { scripts: { test: "mocha add.test.js" } }),
  pytest: {
    options: program("pytest", "--version"),
    judge: "pytest -q",
    source: "add.py",
    files: {
      "test_add.py":
        "import pytest\nfrom add import add\ndef test_zero(): assert add(1, 0) == 1\ndef test_two(): assert add(1, 2) == 3\n@pytest.mark.skip\ndef test_never(): pass\n",
    },
    broken: "def add(a, b): return a - b\n",
    fixed: "def add(a, b): return a + b\n",
    exits: "import os; os._exit(0)\n",
    unloadable: "",
  },
  "go test": {
    options: program("go", "version"),
    judge: "go test -vet=off ./...",
    source: "add.go",
    files: {
      "go.mod": "module example.com/add\n\ngo 1.18\n",
      "add_test.go":
        'package add\nimport "testing"\nfunc TestZero(t *testing.T) { if Add(1, 0) != 1 { t.Fail() } }\nfunc TestTwo(t *testing.T) { t.Run("small", func(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } }) }\nfunc TestNever(t *testing.T) { t.Skip() }\n',
    },
    broken: "package add\nfunc Add(a, b int) int { return a - b }\n",
    fixed: "package add\nfunc Add(a, b int) int { return a + b }\n",
    exits: 'package add\nimport "os"\nfunc init() { os.Exit(0) }\nfunc Add(a, b int) int { return 0 }\n',
    unloadable: "package add\n",
  },
  "cargo test": {
    options: program("cargo", "--version"),
    judge: "cargo test --offline",
    source: "src/lib.rs",
    files: {
      "Cargo.toml": '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n[profile.dev]\ndebug = false\n',
      "tests/sums.rs":
        "#[test] fn zero() { assert_eq!(add::add(1, 0), 1) }\n#[test] fn two() { assert_eq!(add::add(1, 2), 3) }\n#[test] #[ignore] fn never() {}\n",
    },
    broken: "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
    fixed: "pub fn add(a: i32, b: i32) -> i32 { a + b }\n",
    exits: "pub fn add(_: i32, _: i32) -> i32 { std::process::exit(0) }\n",
    unloadable: "",
  },
};

for (const [name, { options, judge, source, files, broken, fixed, exits, unloadable }] of Object.entries(RUNNERS)) {
  t.test(`the judge reads ${name}, with no flag added to its command`, options, async (t) => {
    // The tests cannot load at first. The agent then exits early, gets one test wrong, and gets both right.
    const cwd = repository({
      "add.test.js": "",
      ...files,
      [source]: unloadable,
      ".gitignore": "node_modules\ntarget\n",
      "steps/1": exits,
      "steps/2": broken,
      "steps/3": fixed,
    });
    if (source.endsWith(".go")) works("go", "build", "testing/..."); // Warms the build cache, as daily work does.
    if (source.endsWith(".js")) symlinkSync(TOOLS, join(cwd, "node_modules"));
    const { json } = await runAgent(
      cwd,
      `next=$(ls steps/* | head -n 1); cat $next > ${source}; rm $next`,
      "--judge",
      judge,
      "--attempts",
      3,
    );
    t.match(
      dataIn(json.dir, "attempt.judged").map(({ verdict }) => verdict),
      [
        { green: false, passed: 0 },
        { green: false, reason: "tests-failed", passed: 1, total: 2, names: [/two/i] },
        { green: true, evidence: "tests", passed: 2, total: 2 },
      ],
    );
  });
}
