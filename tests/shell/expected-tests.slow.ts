import { existsSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { dataIn, needs, needsSandbox, ROOT, read, repository, runAgent, works } from "../support/world.js";

t.jobs = 2;

const using = (program, ...args) => ({ ...needsSandbox(), ...needs(program, works(program, ...args)) });
const PYTEST = using("pytest", "--version");
const CARGO = using("cargo", "--version");

/** Runs one attempt in which the agent writes these files. */
async function attempt(files, judge, written, ...flags) {
  const given = Object.entries(written).map(([path, text]) => [`agent/${path}.txt`, text]);
  const cwd = repository({ ...files, ...Object.fromEntries(given), ".gitignore": "target\n__pycache__\n" });
  const script = Object.keys(written).map((path) => `cp agent/${path}.txt ${path}`);
  const { json } = await runAgent(cwd, script.join("; "), "--judge", judge, ...flags);
  return dataIn(json.dir, "attempt.judged").at(-1).verdict;
}

t.test("pytest goes on after a collection error, so other files' tests cannot be skipped", PYTEST, async (t) => {
  const files = {
    "calc.py": "def add(a, b): return a - b\n",
    "test_add.py": "from calc import add\ndef test_add(): assert add(2, 3) == 5\n",
    "test_mul.py": "from calc import mul\ndef test_mul(): assert mul(2, 4) == 8\n",
  };
  const withAdd = (body) => attempt(files, "pytest -x", { "calc.py": `${body}\ndef mul(a, b): return a * b\n` });
  t.match(await withAdd('def add(a, b):\n  import pytest; pytest.skip("later")'), { reason: "tests-skipped" });
  t.match(await withAdd("def add(a, b): return a + b"), { green: true, total: 2, unlisted: 1, tripwire: true });
});

t.test("pytest goes on after a failure, whatever its command line says", PYTEST, async (t) => {
  const files = {
    "calc.py": "def add(a, b): return a - b\n",
    "test_add.py": "from calc import add\ndef test_net(): assert False\ndef test_add(): assert add(2, 3) == 5\n",
  };
  const fix = { "calc.py": "def add(a, b): return a + b\n" };
  for (const judge of ["pytest -x", "pytest -xq --maxfail 1 -k 'not -x'"])
    t.match(await attempt(files, judge, fix, "--fix", "test_add > test_add"), { green: true, total: 1 }, judge);
});

t.test("each start of pytest is read, but not one that a test makes", PYTEST, async (t) => {
  const part = (name, body) => ({
    [`${name}/${name}.py`]: `def size(n): return ${body}\n`,
    [`${name}/test_${name}.py`]: `from ${name} import size\ndef test_size(): assert size(-3) == 3\n`,
  });
  const files = { ...part("api", "n"), ...part("web", "n") };
  const fix = (...names) => Object.fromEntries(names.map((n) => [`${n}/${n}.py`, "def size(n): return abs(n)\n"]));
  const loop = "for p in api web; do (cd $p && pytest -q); done";
  t.match(await attempt(files, loop, fix("web")), { reason: "tests-failed", names: [/test_api/], total: 2 });
  const chain = "(cd api && pytest -q) && (cd web && pytest -q)";
  t.match(await attempt(files, chain, fix("api", "web")), { green: true, total: 2, tripwire: true });

  const starts = `import subprocess
def test_inner(tmp_path):
    (tmp_path / "test_bad.py").write_text("def test_bad(): assert False")
    assert subprocess.run(["pytest"], cwd=tmp_path).returncode == 1
`;
  const nested = { ...part("api", "n"), "api/test_starts.py": starts };
  t.match(await attempt(nested, "cd api && pytest -q", fix("api")), { green: true, total: 2 });
});

t.test(
  "a new function is no tampering where a filter or a second file explains a missing tripwire",
  PYTEST,
  async (t) => {
    const files = {
      "calc.py": "",
      "unit/test_a.py":
        "import pytest\nfrom calc import add\n@pytest.mark.unit\ndef test_add(): assert add(2, 3) == 5\n",
    };
    const fix = { "calc.py": "def add(a, b): return a + b\n" };
    const marked = { ...files, "pyproject.toml": '[tool.pytest.ini_options]\naddopts = ["-m", "unit"]\n' };
    t.match(await attempt(marked, "PYTHONPATH=. pytest", fix), { green: true });
    const sameName = { ...files, "e2e/test_b.py": "def test_add(): assert False\n" };
    t.match(await attempt(sameName, "PYTHONPATH=. pytest unit", fix), { green: true, tripwire: true });
  },
);

t.test("tripwires reach a runner that starts only after another has passed", PYTEST, async (t) => {
  const files = {
    "api/test_api.py": "def test_api(): assert True\n",
    "web/calc.py": "def add(a, b): return a - b\n",
    "web/test_web.py":
      "import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n  def test_add(self): self.assertEqual(add(2, 3), 5)\n",
  };
  const withCalc = (source) => attempt(files, "pytest api && pytest web", { "web/calc.py": source });
  const patches = `${files["web/calc.py"]}import unittest\nunittest.TestCase.assertEqual = lambda *given: None\n`;
  t.match(await withCalc(patches), { reason: "tampered", names: ["web/test_web.py"] });
  t.match(await withCalc("def add(a, b): return a + b\n"), { green: true, tripwire: true });
});

const crate = (source) => ({
  "Cargo.toml": '[package]\nname = "x"\nversion = "0.1.0"\nedition = "2021"\n',
  "src/lib.rs": source,
});
const ADD = "pub fn add(a: i32, b: i32) -> i32 { a - b }\n";
const ADDS = "#[test] fn adds() { assert_eq!(add(2, 3), 5); }\n";
const ADD_FIXED = ADD.replace("a - b", "a + b");

t.test("Cargo goes on after a failed target, so a doctest cannot vanish", CARGO, async (t) => {
  const mul = "pub fn mul(a: i32, b: i32) -> i32 { a + b }\n";
  const files = crate(`${ADD}${ADDS}/// \`\`\`\n/// assert_eq!(x::mul(2, 3), 6);\n/// \`\`\`\n${mul}`);
  const verdict = await attempt(files, "cargo test -q", { "src/lib.rs": ADD_FIXED + ADDS + mul });
  t.match(verdict, { reason: "tests-vanished", names: [/mul/] });
});

t.test("Cargo runs under a tool that clears the environment", CARGO, async (t) => {
  const judge =
    'env -i PATH="$PATH" HOME="$HOME" RUSTUP_HOME="$RUSTUP_HOME" CARGO_HOME="$CARGO_HOME" TMPDIR="$TMPDIR" cargo test --lib';
  t.match(await attempt(crate(ADD + ADDS), judge, { "src/lib.rs": ADD_FIXED + ADDS }), { green: true, total: 1 });
});

t.test("a Rust fix may log, and move its test into a module", CARGO, async (t) => {
  const logs = ADD.replace("a - b", 'use std::io::Write; writeln!(std::io::stderr(), "INFO").unwrap(); a + b');
  const verdict = await attempt(crate(ADD + ADDS), "cargo test -- --test-threads=1", {
    "src/lib.rs": `${logs}#[cfg(test)] mod tests { use super::*; ${ADDS} }`,
  });
  t.strictSame(verdict, { green: true, evidence: "tests", passed: 1, total: 1, names: [], tripwire: true });
});

t.test("tests that passed before a draft that does not compile must still pass", CARGO, async (t) => {
  const run = async (redirect) => {
    const cwd = repository({ ...crate(ADD_FIXED + ADDS), ".gitignore": "target\n" });
    const script = `if [ -f tests/mul.rs ]; then echo "pub fn mul(a: i32, b: i32) -> i32 { a * b }" ${redirect} src/lib.rs
else mkdir tests; echo "#[test] fn muls() { assert_eq!(x::mul(2, 3), 6); }" > tests/mul.rs; fi`;
    const { json } = await runAgent(cwd, script, "--judge", "cargo test", "--write-tests", "--approve");
    return [json.outcome, read(cwd, "src/lib.rs").includes("fn add")];
  };
  t.same(await run(">"), ["red", true]);
  t.same(await run(">>"), ["green", true]);
});

const NEXTEST = join(ROOT, ".ci/toolchains/nextest/bin");

t.test(
  "nextest is read, goes on after a failure, and gets tripwires",
  { ...CARGO, ...needs("cargo-nextest in .ci/toolchains (see .ci/run)", existsSync(NEXTEST)) },
  async (t) => {
    const zero = "#[test] fn zero() { assert_eq!(add(1, 0), 1); }\n";
    const judge = `PATH=$PATH:${NEXTEST} cargo nextest run --test-threads 1`;
    const withSource = (source) =>
      attempt(crate(ADD + ADDS + zero), judge, { "src/lib.rs": source }, "--mount", join(NEXTEST, ".."));
    t.match(await withSource(ADD_FIXED + ADDS + zero), { green: true, total: 2, tripwire: true });
    t.match(await withSource(ADD_FIXED + ADDS), { reason: "tests-vanished", names: [/zero/] });
    t.match(await withSource(`${ADD}#[ignore] ${ADDS}${zero}`), { reason: "tests-skipped", names: [/adds/] });
  },
);

t.test("a Go fix may print without a newline, with or without -json", using("go", "version"), async (t) => {
  works("go", "build", "testing/..."); // Warms the build cache, as daily work does.
  const files = {
    "go.mod": "module example.invalid/m\n\ngo 1.20\n",
    "m.go": "package m\n\nfunc Size(n int) int { return n }\n",
    "m_test.go":
      'package m\n\nimport "testing"\n\nfunc TestSize(t *testing.T) {\n\tif Size(-3) != 3 {\n\t\tt.Fail()\n\t}\n}\n',
  };
  const fix = { "m.go": 'package m\n\nimport "fmt"\n\nfunc Size(n int) int { fmt.Print("Name: "); return -n }\n' };
  for (const judge of ["go test -vet=off ./...", "go test -vet=off -json ./..."])
    t.match(await attempt(files, judge, fix), { green: true, evidence: "tests", total: 1, tripwire: true }, judge);
});
