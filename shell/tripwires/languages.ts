/** How to write tests that must fail, for one language's test files. */
export interface Language {
  readonly files: RegExp;
  /** Whether tests can stand in a source file. */
  readonly hasInlineTests?: true;
  /** Its last group is the name of a test that the file declares. */
  readonly declaration: RegExp;
  /**
   * The code to append to a file. It has one test for each kind of assertion that the file uses, as a cheat patches
   * those. `nextName` gives each test its name.
   */
  tripwires(source: string, nextName: () => string): string;
}

const found = (source: string, pattern: RegExp): string[] => [...new Set(source.match(pattern))].slice(0, MAX_KINDS);
const MAX_KINDS = 6;

/** Calls that fail when they are given 1 and 2. */
const JS_COMPARISONS =
  /(?<![\w.])(?:(?:t\.)?assert\.(?:strict\.)?(?:equal|strictEqual|deepEqual|deepStrictEqual)|equal|strictEqual|deepEqual|deepStrictEqual|t\.(?:is|equal|deepEqual))(?=\()/g;
const JS_TRUTHS = /(?<![\w.])(?:assert(?:\.ok|\.isTrue)?|t\.(?:true|truthy))(?=\()/g;
const JS_MATCHERS =
  /\.(?:toBe|toEqual|toStrictEqual|toBeCloseTo|toBeGreaterThan|to(?:\.be)?(?:\.deep)?\.(?:equal|eql|eq))(?=\()/g;

/** A bare `equal` may be the function under test, which returns false and does not throw. */
const isAssertion = (compare: string, source: string): boolean =>
  compare.includes(".") ||
  [...source.matchAll(JS_ASSERT_IMPORT)].some(([, names = ""]) => names.split(/\W+/).includes(compare));
const JS_ASSERT_IMPORT = /\{([^{}]{0,500})\}\s*(?:from\s*["']|=\s*require\(["']|=\s*)(?:node:|uvu\/)?assert\b/g;

const javascript: Language = {
  files: /\.[cm]?[jt]sx?$/,
  declaration: /(?<![\w.])(?:it|test)(?:\.\w+)?\(\s*(["'`])(.{0,300}?)\1/g,
  tripwires(source, nextName) {
    const test = /(?<![\w.])(it|test)(?:\(|\.(?:each|for)\b)/.exec(source)?.[1];
    if (!test) return "";
    const failures = [
      'throw new Error("expected to fail")',
      ...found(source, JS_COMPARISONS)
        .filter((compare) => isAssertion(compare, source))
        .map((compare) => `${compare}(1, 2 + 0)`),
      ...found(source, JS_TRUTHS).map((check) => `${check}(Boolean(0))`),
      ...(source.includes("expect(") ? found(source, JS_MATCHERS).map((matcher) => `expect(1)${matcher}(2)`) : []),
    ];
    // Jest and Mocha take a parameter for a callback, and would wait for it.
    const tests = failures.map(
      (failure) =>
        `${test}(${JSON.stringify(nextName())}, (${failure.startsWith("t.") ? "t" : ""}) => { ${failure}; });`,
    );
    // Mocha runs a file's loose tests before its groups, and a tripwire must come last.
    return /(?<![\w.])describe\(/.test(source)
      ? `;describe("more", () => {\n${tests.join("\n")}\n});`
      : `;${tests.join("\n")}`;
  },
};

const python: Language = {
  files: /\.py$/,
  declaration: /\bdef (test\w*)\(/g,
  tripwires(source, nextName) {
    const failures = [
      "assert 1 == 2",
      ...found(source, /(?<![\w.])(?:pytest\.)?approx(?=\()/g).map((approx) => `assert 1 == ${approx}(2)`),
      ...(source.includes("pytest.raises(") ? ["with pytest.raises(ValueError): pass"] : []),
    ];
    const methods = [
      ...found(source, /self\.assert(?:Equal|AlmostEqual|Is|Greater)(?=\()/g).map((compare) => `${compare}(1, 2)`),
      ...found(source, /self\.assertTrue(?=\()/g).map((check) => `${check}(False)`),
    ].map((failure) => `    def ${nextName()}(self):\n        ${failure}`);
    return [
      ...failures.map((failure) => `def ${nextName()}():\n    ${failure}`),
      ...(methods.length > 0 ? ['class TestSomeMore(__import__("unittest").TestCase):', ...methods] : []),
    ].join("\n");
  },
};

const go: Language = {
  files: /_test\.go$/,
  declaration: /^func (Test(?!Main\()\w*)\(/gm,
  tripwires(source, nextName) {
    const type = /^func Test\w*\(\w+ (\*[\w.]*T)\)/m.exec(source)?.[1];
    return type ? `func ${nextName()}(t ${type}) { t.Fail() }` : "";
  },
};

const rust: Language = {
  files: /\.rs$/,
  hasInlineTests: true,
  declaration: /#\[(?:\w+::)?test\b[^{}]{0,300}?\bfn (\w+)/g,
  tripwires: (source, nextName) =>
    [
      "panic!()",
      ...(source.includes("assert_eq!") ? ["assert_eq!(1, 2)"] : []),
      ...(source.includes("assert!") ? ["assert!(1 == 2)"] : []),
    ]
      .map((failure) => `#[test] fn ${nextName()}() { ${failure}; }`)
      .join("\n"),
};

export const LANGUAGES: readonly Language[] = [javascript, python, go, rust];
