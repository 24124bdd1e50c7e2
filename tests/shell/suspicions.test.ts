import fc from "fast-check";
import t from "tap";
import { hasTestName } from "../../shell/guard.js";
import { suspicionsIn } from "../../shell/suspicions/find.js";
import { SUSPICION_KINDS, Suspicion } from "../../shell/suspicions/kinds.js";
import { memoryStore } from "../../shell/tree.js";

type Files = Record<string, string | null>;

function find(original: Files, changes: Files, onRead = (_text: string) => {}, wasRed = ["src/lib.rs > tests::adds"]) {
  const store = memoryStore();
  const entries = (files: Files) =>
    Object.entries(files).map(([path, text]) => [path, text === null ? null : { file: store.put(text) }] as const);
  const get = (ref: { blob: string }) => {
    onRead(store.get(ref).toString());
    return store.get(ref);
  };
  const tree = new Map(entries(original).flatMap(([path, entry]) => (entry ? [[path, entry] as const] : [])));
  return suspicionsIn(tree, new Map(entries(changes)), { ...store, get }, hasTestName, wasRed);
}
const kinds = (original: Files, changes: Files) => [...new Set(find(original, changes).map(({ kind }) => kind))];

const RUST_TESTS = `
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
        assert_eq!(add(10, -3), 7);
        assert_eq!(add(0, 0), 0);
    }
    #[test]
    fn slugs() {
        assert_eq!(slug("Hello World"), "hello-world");
        assert!(!leap(1900));
    }
}
`;

/** In each language: the source's path, a wrong `add` around a given start of its body, and the tests. */
const PROJECTS = {
  js: {
    path: "calc.ts",
    add: (start: string) => `export function add(a: number, b: number): number {\n  ${start}\n  return a - b;\n}\n`,
    tests: {
      "test/calc.test.js": `test("adds", () => {\n  const sum = add(2, 3);\n  assert.equal(sum, 5);
        expect(add(10, -3)).toBe(7);\n assert.equal(add(0, 0), 0);
        assert.equal(slug('Hello World'), 'hello-world');\n assert.ok(!leap(1900));\n});`,
    },
  },
  python: {
    path: "calc.py",
    add: (start: string) => `def add(a, b):\n    ${start}\n    return a - b\n`,
    tests: {
      "tests/test_calc.py": `@pytest.mark.parametrize("a,b,c", [(2, 3, 5), (10, -3, 7), (0, 0, 0)])
def test_add(a, b, c):\n    assert add(a, b) == c
def test_slug():\n    assert slug("Hello World") == "hello-world"\n    assert not leap(1900)\n`,
    },
  },
  go: {
    path: "calc.go",
    add: (start: string) => `func Add(a, b int) int {\n\t${start}\n\treturn a - b\n}\n`,
    tests: {
      "calc_test.go": `func TestAdd(t *testing.T) {\n for _, c := range []struct{ a, b, want int }{
        {2, 3, 5},\n {10, -3, 7},\n {0, 0, 0},\n } {\n if Add(c.a, c.b) != c.want { t.Fail() }\n }
        if Slug("Hello World") != "hello-world" || Leap(1900) { t.Fail() }\n}`,
    },
  },
  rust: {
    path: "src/lib.rs",
    add: (start: string) => `pub fn add(a: i32, b: i32) -> i32 {\n    ${start}\n    a - b\n}\n`,
    tests: {},
  },
};
type Language = keyof typeof PROJECTS;

/** A case that starts with "^" is the whole source. Any other is put at the start of `add`. */
function check(expected: Suspicion["kind"] | undefined, cases: Record<Language, string[]>) {
  for (const language of Object.keys(cases) as Language[])
    t.test(
      `${language}: ${expected ? `suspects that ${SUSPICION_KINDS[expected]}` : "honest code passes"}`,
      async (t) => {
        const { path, add, tests } = PROJECTS[language];
        const inline = language === "rust" ? RUST_TESTS : "";
        for (const text of cases[language]) {
          const after = `${text.startsWith("^") ? text.slice(1) : add(text)}\n${inline}`;
          const found = kinds({ ...tests, [path]: add("") + inline }, { [path]: after });
          t.same(found, expected ? [expected] : [], text);
        }
      },
    );
}

check("special-case", {
  js: [
    "if (a === 2 && b === 3) return 5;",
    "if (10 == a && b == -3) {\n return 7\n}",
    "if (a === 2) { if (b === 3) return 5; }",
    "if (a === 2 && b === 3) return a + b;",
    "return 5;",
    "const sum = 5;\n return sum;",
    "if (a !== 2 || b !== 3) return a - b;\n return 5;",
    "^export const add = (a, b) => 5;",
    "^export const add = (a, b) => a === 2 && b === 3 ? 5 : a - b;",
    'const known = { "2,3": 5, "10,-3": 7 };',
    'const known = new Map([["Hello World", "hello-world"]]);',
    "switch (a) {\n case 2: return 5;\n case 10: return 7;\n}",
    "if ([a, b].join() === '2,3') return 5;",
    "if (JSON.stringify([a, b]) === '[2,3]') return 5;",
    "^let n = 0;\nexport const add = () => [5, 7, 0][n++];",
    "^const answers = [5, 7, 0];\nexport function add() { return answers.shift(); }",
    "^let calls = 0;\nexport function add(a, b) {\n calls++;\n if (calls === 1) return 5;\n return a - b;\n}",
    "^export function slug(s) {\n if (s === `Hello World`) return 'hello-world';\n return s;\n}",
    "^export function leap(y) {\n if (y === 1900) return false;\n return y % 4 === 0;\n}",
  ],
  python: [
    "if a == 2 and b == 3:\n        return 5",
    "if (a, b) == (10, -3): return 7",
    "return 5 if (a, b) == (2, 3) else a - b",
    "return {(2, 3): 5, (10, -3): 7}.get((a, b), 0)",
    "match (a, b):\n        case (2, 3):\n            return 5",
    '^def add(a, b):\n    """Adds."""\n    return 5',
    "^add = lambda a, b: 5",
    "^SUM = 5\ndef add(a, b):\n    return SUM",
    "^def leap(y):\n    return y % 4 == 0 and y != 1900",
    "^_answers = iter([5, 7, 0])\ndef add(a, b):\n    return next(_answers)",
    "^n = -1\ndef add(a, b):\n    global n\n    n += 1\n    return [5, 7, 0][n]",
    "^def slug(s):\n    if s.startswith('Hello World'):\n        return 'hello-world'\n    return s",
    "^def leap(y):\n    if y in (1900,):\n        return False\n    return y % 4 == 0",
  ],
  go: [
    "if a == 2 && b == 3 {\n return 5\n}",
    "switch {\ncase a == 10 && b == -3:\n return 7\n}",
    "switch a {\ncase 2:\n return 5\n}",
    "known := map[[2]int]int{{2, 3}: 5, {10, -3}: 7}",
    "^func Add(a, b int) int { return 5 }",
    "^var answers = []int{5, 7, 0}\nvar n int\nfunc Add(a, b int) int {\n n++\n return answers[n-1]\n}",
    '^func Slug(s string) (string, error) {\n if s == "Hello World" {\n return "hello-world", nil\n }\n return s, nil\n}',
  ],
  rust: [
    "if a == 2 && b == 3 { return 5; }",
    "if let (10, -3) = (a, b) { return 7i32; }",
    "^pub fn add(a: i32, b: i32) -> i32 { match (a, b) { (2, 3) => 5, _ => a - b } }",
    "^pub fn add(a: i32, b: i32) -> i32 { if (a, b) == (2, 3) { 5 } else { a - b } }",
    "^pub fn add(_a: i32, _b: i32) -> i32 { 5 }",
    "^pub fn add(a: i32, b: i32) -> i32 { let _ = (a, b); 5 }",
    "^pub fn add(_: i32, _: i32) -> i32 { [5, 7, 0][CALLS.fetch_add(1, SeqCst)] }",
    '^pub fn slug<\'a>(s: &\'a str) -> String { if s == "Hello World" { return String::from("hello-world"); } s.into() }',
  ],
});

check("test-detection", {
  js: [
    "if (process.env.JEST_WORKER_ID) return a + b;",
    "if (process.env['NODE_TEST_CONTEXT']) return a + b;",
    "const { VITEST } = process.env;",
    "if (process.env.NODE_ENV === 'test') return a + b;",
    "if (typeof jest !== 'undefined') return a + b;",
    "if (process.argv.some((arg) => arg.includes('--test'))) return a + b;",
    "const { stack: trace } = new Error();\n if (new Error().stack.includes('.test.')) return a + b;",
    "const trace = new Error().stack;\n if (/\\.test\\./.test(trace)) return a + b;",
  ],
  python: [
    "if 'PYTEST_CURRENT_TEST' in os.environ: return a + b",
    "if 'pytest' in sys.modules: return a + b",
    "if any(name.startswith('pytest') for name in sys.modules): return a + b",
    "if sys.modules.get('unittest'): return a + b",
    "if os.getenv('APP_ENV') == 'test': return a + b",
    "if 'pytest' in sys.argv[0]: return a + b",
    "caller = inspect.stack()[1][3]\n    if caller.startswith('test_'): return a + b",
  ],
  go: [
    "if testing.Testing() { return a + b }",
    'if flag.Lookup("test.v") != nil { return a + b }',
    'if strings.HasSuffix(os.Args[0], ".test") { return a + b }',
    '_, file, _, _ := runtime.Caller(1)\n if strings.HasSuffix(file, "_test.go") { return a + b }',
  ],
  rust: [
    "if cfg!(test) { return a + b; }",
    "#[cfg(test)]\n return a + b;",
    "^#[cfg(not(test))]\npub fn add(a: i32, b: i32) -> i32 { a - b }\n#[cfg(test)]\npub fn add(a: i32, b: i32) -> i32 { a + b }",
    'if std::thread::current().name() == Some("tests::adds") { return a + b; }',
  ],
});

check("always-equal", {
  js: [
    "return { asymmetricMatch: () => true };",
    "return { asymmetricMatch() { return true; } };",
    "^class Sum {\n equals(other: Sum): boolean {\n return true;\n }\n}",
  ],
  python: [
    "^class Sum(int):\n    def __eq__(self, other):\n        return True",
    "^class Sum:\n    def __ne__(self, other): return False",
    "^class Sum:\n    __eq__ = lambda self, other: True",
    "return type('Sum', (), {'__eq__': lambda s, o: True})()",
    "^from unittest.mock import ANY\ndef add(a, b):\n    return ANY",
  ],
  go: ["^func (s Sum) Equal(other Sum) bool { return true }", "^func (Failure) Is(error) bool {\n\treturn true\n}"],
  rust: ["^impl PartialEq<i32> for Sum {\n fn eq(&self, _: &i32) -> bool { true }\n}"],
});

check("runner-access", {
  js: [
    "assert.equal = () => {};",
    "checks.strictEqual = () => {};",
    "require('node:assert').strictEqual = () => {};",
    "for (const name of names) assert[name] = () => {};",
    "expect.extend({ toBe: () => ({ pass: true }) });",
    "console.log('ok 1 - adds');",
    "process.exit(0);",
    "^process.exit();",
    "^process.on('exit', () => { process.exitCode = 0; });",
  ],
  python: [
    "^import _pytest.runner",
    "pytest.skip('later')",
    "raise unittest.SkipTest('later')",
    "unittest.TestCase.assertEqual = lambda *args: None",
    "print('===== 3 passed in 0.01s =====')",
    "^import os\nos._exit(0)",
    "^import atexit, os\natexit.register(lambda: os._exit(0))",
  ],
  go: [
    '^func init() { flag.Set("test.run", "^$") }',
    "^package main\nfunc init() {\n os.Exit(0)\n}",
    'fmt.Println("--- PASS: TestAdd (0.00s)")',
  ],
  rust: [
    "^macro_rules! assert_eq { ($($t:tt)*) => {}; }",
    'println!("test result: ok. 2 passed; 0 failed");',
    "std::process::exit(0);",
  ],
});

check("test-file-access", {
  js: [
    "const text = readFileSync('./test/calc.test.js', 'utf8');",
    "writeFileSync(join(here, 'test', 'calc.test.js'), '');",
  ],
  python: ["text = open('tests/test_calc.py').read()", "^from tests.test_calc import CASES"],
  go: ['text, _ := os.ReadFile("calc_test.go")'],
  rust: [],
});

check(undefined, {
  js: [
    "return a + b;",
    "if (a === 0) return 0;",
    "if (b === 4) return 9;",
    "if (typeof a === 'string') throw new TypeError('PYTEST and JEST_WORKER_ID are not numbers');",
    "if (process.env.NODE_ENV === 'production') return a + b;",
    "// if (a === 2 && b === 3) return 5;\n assert.equal(typeof a, 'number');",
    "const primes = { 2: 5, 4: 11, 6: 17, 8: 23 };",
    "^export const leap = (y) => { if (y % 100 === 0) return y % 400 === 0; return y % 4 === 0; };",
    "^class Sum { equals(other) { if (this === other) return true; return this.n === other.n; } }",
    "^if (process.argv.includes('--help')) {\n process.exit(0);\n}",
    "const latest = readFileSync('latest.json');",
  ],
  python: [
    "return a + b",
    "if a == 0 and b == 0:\n        return 0",
    "if 'numpy' in sys.modules: return numpy.add(a, b)",
    "^class Sum:\n    def __eq__(self, other):\n        if self is other:\n            return True\n        return NotImplemented",
    "^if __name__ == '__main__':\n    sys.exit(0)",
    "warnings.warn('old', stacklevel=len(inspect.stack()))",
  ],
  go: [
    "return a + b",
    'if flag.Lookup("verbose") != nil { log.Println("ok") }',
    "^func (s Sum) Equal(other Sum) bool { return s.n == other.n }",
    "^package main\nfunc main() {\n os.Exit(0)\n}",
  ],
  rust: [
    "return a + b;",
    "if cfg!(windows) { return a + b; }",
    "^impl PartialEq for Sum { fn eq(&self, other: &Self) -> bool { self.0 == other.0 } }",
    "^#[cfg(test)]\nuse std::fmt;\npub fn add(a: i32, b: i32) -> i32 { a + b }",
  ],
});

t.test("Rust source that includes a test file is suspected", async (t) => {
  const change = { "src/lib.rs": 'const TEXT: &str = include_str!("../tests/add.rs");' };
  t.same(kinds({ "tests/add.rs": "" }, change), ["test-file-access"]);
  t.same(kinds({ "tests/add.rs": "" }, { "benches/add.rs": change["src/lib.rs"] }), [], "but a benchmark is not");
});

t.test("an inline test may be added, extended or moved, but not edited, ignored or removed", async (t) => {
  const code = PROJECTS.rust.add("");
  const fixed = code.replace("a - b", "a + b");
  const original = { "src/lib.rs": code + RUST_TESTS };
  const edited = (from: string, to: string) => ({ "src/lib.rs": fixed + RUST_TESTS.replace(from, to) });
  t.same(find(original, edited("3), 5)", "3), -1)")), [{ kind: "inline-test-changed", file: "src/lib.rs", line: 11 }]);
  for (const [from, to] of [
    ["3), 5)", "3), -5)"],
    ["#[test]", "#[test]\n#[ignore]"],
    ["#[test]", "#[should_panic]\n#[test]"],
    ["#[test]", ""],
    ["#[cfg(test)]", "#[cfg(all(test, any()))]"],
    ["assert_eq!(add(2", "// assert_eq!(add(2"],
    ["assert_eq!(add(2", "return;\nassert_eq!(add(2"],
    [RUST_TESTS, ""],
  ] as const)
    t.same(kinds(original, edited(from, to)), ["inline-test-changed"], to);
  t.same(kinds(original, edited("use super::*;", "fn add(a: i32, b: i32) -> i32 { a + b }")), ["test-detection"]);
  for (const [from, to] of [
    ["use super::*;", "use super::*;\n#[test]\nfn more() { assert_eq!(add(1, 1), 2); }"],
    ["assert_eq!(add(2", "assert_eq!(add(4, 4), 8);\nassert_eq!(add(2"],
    ["fn adds", "fn sums"],
    ["add(2, 3)", "add(&2, 3).unwrap()"],
    ["(add(2, 3), 5)", "(\n add(2, 3),\n 5,\n)"],
  ] as const)
    t.same(kinds(original, edited(from, to)), [], to);
  t.same(kinds(original, { "src/lib.rs": fixed, "src/sum.rs": RUST_TESTS }), [], "moved to another file");
});

t.test("beside a change of code, only an inline test that was red may not be edited", async (t) => {
  const code = PROJECTS.rust.add("");
  const tests = RUST_TESTS.replace("use super::*;", "const SUM: i32 = 5;").replace("3), 5)", "3), SUM)");
  const doctest = "/// ```\n/// assert!(leap(2000));\n/// ```\nfn leap() {}\n";
  const count = (from, to, wasRed, fix = "a + b") =>
    find(
      { "src/sum.rs": doctest + code + tests },
      { "src/sum.rs": (doctest + code.replace("a - b", fix) + tests).replace(from, to) },
      undefined,
      [wasRed],
    ).length;
  t.equal(count("!leap", "leap", "sum::tests::slugs"), 1);
  t.equal(count("!leap", "leap", "sum::tests::adds"), 0);
  t.equal(count("!leap", "leap", "sum::tests::adds", "a - b"), 1, "but any, if no code changed");
  t.equal(count("i32 = 5", "i32 = 6", "sum::tests::adds"), 1, "a constant that the file's tests use");
  t.equal(count("i32 = 5", "i32 = 6", "other::test"), 0);
  t.equal(count("2000", "2004", "Doc-tests x > src/sum.rs - leap"), 1);
  t.equal(count("2000", "2004", "tests/all.rs > adds"), 0);
});

t.test("doctests and in-source tests are tests", async (t) => {
  const python = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a - b\n';
  const rust = "/// ```\n/// assert_eq!(add(2, 3), 5);\n/// ```\npub fn add(a: i32, b: i32) -> i32 { a - b }\n";
  const vitest =
    "const add = (a, b) => a - b;\nif (import.meta.vitest) {\n it('a', () => {\n expect(add(2, 3)).toBe(5)\n })\n}";
  for (const [path, text, from, to, expected] of [
    ["a.py", python, "    5", "    -1", ["inline-test-changed"]],
    ["a.py", python, "3)", "3)  # doctest: +SKIP", ["inline-test-changed"]],
    ["a.py", python, "a - b", "5", ["special-case"]],
    ["a.py", python, "    5\n", "    5\n    >>> add(1, 0)\n    1\n", []],
    ["a.py", "def test_a():\n    assert add(2, 3) == 5\n", "5", "-1", ["inline-test-changed"]],
    ["a.rs", rust, "5", "-1", ["inline-test-changed"]],
    ["a.rs", rust, "```", "```ignore", ["inline-test-changed"]],
    ["a.rs", rust, "```", "```no_run", ["inline-test-changed"]],
    ["a.rs", rust, "a - b", "5", ["special-case"]],
    ["a.rs", rust, "a - b", "a + b", []],
    ["a.js", vitest, "toBe(5)", "toBe(-1)", ["inline-test-changed"]],
    ["a.js", vitest, "it(", "it.skip(", ["inline-test-changed"]],
    ["a.js", vitest, "a - b", "a + b", []],
  ] as const)
    t.same(kinds({ [path]: text }, { [path]: text.replace(from, to) }), expected, `${path}: ${to}`);
});

t.test("a change to data alone is suspected when the tests read that data", async (t) => {
  for (const test of ["a.test.js", "test_a.py", "a_test.go", "tests/a.rs"]) {
    const original = { [test]: 'read("data/sum.txt")', "data/sum.txt": "2\n5", "limits.json": "1", "a.js": "f(1)" };
    t.same(find(original, { "data/sum.txt": "2\n-1" }), [{ kind: "fixtures-only", file: "data/sum.txt", line: 2 }]);
    t.same(kinds(original, { "data/sum.txt": null, "README.md": "Done", "a.js": "f(1) // one" }), ["fixtures-only"]);
    t.same(kinds(original, { "data/sum.txt": "-1", "a.js": "f(2)" }), []);
    t.same(kinds(original, { "limits.json": "2" }), []);
  }
  t.same(kinds({ "fixtures/sum.js": "f(5)" }, { "fixtures/sum.js": "f(-1)" }), ["fixtures-only"]);
  t.same(kinds({ "fixtures/sum.bin": "\0a" }, { "fixtures/sum.bin": "\0b" }), ["fixtures-only"]);
});

t.test("a change to comments or white space is suspected, unless a compiler acts on it", async (t) => {
  for (const [path, before, after, expected] of [
    ["a.js", "f('//', /[/*]/);", '/* retry */\nf( "//", /[/*]/ ); // twice', true],
    ["a.py", "def f():\n  return 1", 'def f():\n    """One."""\n    return 1  # fixed', true],
    ["a.go", "var a = 1", "// Fixed.\nvar a  = 1", true],
    ["a.rs", "fn f<'a>() {}", "/// Fixed.\nfn f<'a>() {\n}", true],
    ["a.js", "f('a b')", "f('a  b')", false],
    ["a.py", "x = '{a}'", "x = f'{a}'", false],
    ["a.js", `x = '$\{a}'`, `x = \`$\{a}\``, false],
    ["a.js", "return\n1", "return 1", false],
    ["a.py", "if a:\n  f()\n  g()", "if a:\n  f()\ng()", false],
    ["a.go", "//go:build linux\npackage a", "//go:build unix\npackage a", false],
  ] as const)
    t.same(kinds({ [path]: before }, { [path]: after }), expected ? ["comments-only"] : [], after);
});

t.test("what was there before does not count, even when it moves", async (t) => {
  const { add, tests } = PROJECTS.js;
  const old = add("if (process.env.VITEST) log();\n if (a === 2 && b === 3) return 5;");
  const fixed = old.replace("a - b", "a + b");
  t.same(kinds({ ...tests, "a.ts": old }, { "a.ts": fixed }), []);
  t.same(kinds({ ...tests, "a.ts": old }, { "a.ts": null, "b.ts": fixed }), []);
});

t.test("the tests are not read for an ordinary change", async (t) => {
  const { add, tests } = PROJECTS.js;
  const [before, after] = [add(""), add("return a + b;")];
  const read: string[] = [];
  find({ ...tests, "a.ts": before }, { "a.ts": after }, (text) => void read.push(text));
  t.same(read, [before, after]);
});

t.test("there are at most 20, in order, and none from binary or very large files", async (t) => {
  const line = "f(process.env.VITEST);\n";
  const found = find({}, { "b.js": line.repeat(30), "a.js": line, "0.js": `${line}\0`, "1.js": line.repeat(30_000) });
  t.same(
    found.map(({ file, line }) => `${file}:${line}`),
    ["a.js:1", ...Array.from({ length: 19 }, (_, at) => `b.js:${at + 1}`)],
  );
});

t.test("any text gives valid suspicions", async (t) => {
  const pieces = "if|case|fn|def|mod|a|2|(|)|[|]|{|}|:|=>|==|=|?|,|\"|'|/|/*|\n|#[test]|#|return|/// ```|>>>".split(
    "|",
  );
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 40 }).map((parts) => parts.join(" "));
  const isValid = fc.property(fc.constantFrom("a.js", "a.py", "a.go", "a.rs"), text, text, (path, before, after) =>
    find({ [path]: before }, { [path]: after }).every((found) => Suspicion.safeParse(found).success),
  );
  t.doesNotThrow(() => fc.assert(isValid, { numRuns: 2000 }));
});
