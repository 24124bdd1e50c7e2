import t from "tap";
import { memoryStore } from "../../shell/tree.js";
import { Groups } from "../../src/tasks/mining/groups.js";
import { lockedSetUp } from "../../src/tasks/mining/locked-set-up.js";
import { pinsOf } from "../../src/tasks/pins.js";
import { readSyntax } from "../../src/tasks/syntax/parse.js";
import { bugReport } from "../../src/tasks/synthesis/bug-report.js";
import { judgeGuesser } from "../../src/tasks/synthesis/narrow.js";
import { faultsByDefinition } from "../../src/tasks/synthesis/seeded.js";
import { BLANK_TASK } from "../../src/tasks/task.js";

const store = memoryStore();
const treeOf = (files) => new Map(Object.entries(files).map(([path, text]) => [path, { file: store.put(text) }]));

const SCRIPT = `// é😀
export function first() {}

/** Sums them. */
export function total(items, limit) {
  let sum = 0;

  // Say so.
  log(items, limit);

  if (items.length > limit && !sum) return 0;
  return sum + items[0];
}

export function last() {}
`;
const SOURCES = {
  "a.js": SCRIPT,
  "a.ts": SCRIPT.replace("total(items, limit)", "total<T>(items: T[], limit: number): number"),
  "a.py": `# é😀
def first():
    pass


@cached
def total(items, limit):
    """Sums them."""
    sum = 0

    # Say so.
    log(items, limit)

    if len(items) > limit and not sum:
        return 0
    return sum + items[0]


def last():
    pass
`,
  "a.go": `package a // é😀

func First() {}

// Sums them.
func total(items []int, limit int) int {
\tsum := 0

\t// Say so.
\tlog(items, limit)

\tif len(items) > limit && sum == 0 {
\t\treturn 0
\t}
\treturn sum + items[0]
}

func Last() {}
`,
  "a.rs": `// é😀
pub fn first() {}

/// Sums them.
#[inline]
pub fn total(items: &[u8], limit: usize) -> u8 {
    let sum = 0;

    // Say so.
    log(items, limit);

    if items[1..].len() > limit && sum == 0 {
        return 0;
    }
    sum + items[0]
}

#[cfg(test)]
mod tests {
    fn helper(a: u8) -> bool {
        a > 1
    }
}
`,
};

const faultedIn = async (path, text) =>
  (await faultsByDefinition(path, text)).flat().map(({ edits: [edit], ...fault }) => ({
    ...fault,
    text: text.slice(0, edit.start) + edit.text + text.slice(edit.end),
  }));

for (const [path, source] of Object.entries(SOURCES))
  for (const ending of ["\n", "\r\n"])
    t.test(
      `every kind of fault in ${path} with ${JSON.stringify(ending)} parses, and leaves no sign in its layout`,
      async (t) => {
        const faults = await faultedIn(path, source.replaceAll("\n", ending));
        t.same(
          new Set(faults.map(({ kind }) => kind)),
          new Set(["condition", "bound", "operator", "statement", "arguments", "removed", "blank"]),
        );
        t.same(new Set(faults.flatMap(({ names }) => names)), new Set(["total"]), "an inline test is left alone");
        t.equal(new Set(faults.map(({ id }) => id)).size, faults.length);
        for (const { kind, text: written } of faults) {
          const text = written.replaceAll("\r\n", "\n");
          t.same(await readSyntax(path, text, (root) => [root.hasError]), [false], kind, { text });
          t.notMatch(text, path.endsWith(".py") ? /\n{4}|\n{3} |[ \t]\n|:\n\n/ : /\n{3}|[ \t]\n|\{\n\n|\n\n\s*\}/);
          if (kind !== "blank")
            t.equal(written.split(ending).length, text.split("\n").length, "the line endings are kept");
          t.equal(text.includes("Say so"), text.includes("log("), "a comment goes with its statement");
          if (kind === "removed") t.notMatch(text, /total|Sums|cached|inline/);
          else t.match(text, "Sums them");
        }
        const lines = faults.flatMap(({ text }) => text.split(ending));
        for (const change of [/>= limit/, /limit (\|\||or) /, /sum - items/, /items\[1\];?$/, /log\(limit, items\)/])
          t.ok(
            lines.some((line) => change.test(line)),
            String(change),
          );
      },
    );

t.test("a blanked function keeps its docstring and its braces", async (t) => {
  const blanks = async (path, text) =>
    (await faultedIn(path, text)).filter(({ kind }) => kind === "blank").map((fault) => fault.text);
  t.same(
    await blanks(
      "a.py",
      'class A:\n    def f(\n        self,\n    ):\n        """Says what."""\n        a = 1\n\n        return a\n\n    def g(self):\n        pass\n',
    ),
    [
      'class A:\n    def f(\n        self,\n    ):\n        """Says what."""\n        raise NotImplementedError\n\n    def g(self):\n        pass\n',
    ],
  );
  t.same(await blanks("a.ts", 'export const é = <T>(a: T): T => {\n  const b = "}";\n  void b;\n  return a;\n};\n'), [
    'export const é = <T>(a: T): T => {\n  throw new Error("not implemented");\n};\n',
  ]);
});

t.test("a bug report has the symptom, and no line that names or quotes the place", async (t) => {
  const fault = { kind: "bound", edits: [{ path: "src/calendar.py" }], names: ["parseDate"] };
  const failing = ["test_parses_dates_leap", "test_calendar_rows", "test_february[2024]"].map((name) => ({
    name: `pytest > tests.test_calendar > ${name}`,
    kind: "test",
  }));
  const output = [
    "src/calendar.py:12: in parseDate",
    "E       AssertionError: assert 28 == 29",
    "E        +  where 28 = parseDate('x')",
    "E   TypeError: parseDate() takes 1 argument",
    "    raise ValueError(f'bad: {day}')",
    "ValueError: see calendar.py",
    "    dates_test.go:9: Expected 29, got 28",
    "    at Object.<anonymous> (src/other.js:1:1)",
  ].join("\n");
  const symptom = { failing, output, usualOutput: "" };
  const report = bugReport(fault, symptom, "raise ValueError(f'bad: {day}')", { judge: "pytest -q" });
  t.match(
    report,
    /at least 3 tests fail, such as:\n\n- test_february\n\n.*\n\n {4}AssertionError: assert 28 == 29\n {4}Expected 29, got 28\n\nFind.*pytest -q$/s,
  );
  t.notMatch(report, /calendar|parse|bad:|src/i);
  const removal = { ...fault, kind: "removed" };
  t.match(bugReport(removal, symptom, "", {}), "parseDate() takes");
  t.match(bugReport(removal, { failing: [], output: "", usualOutput: "" }, "", {}), "`parseDate` is missing");
  const excusing = bugReport(fault, { ...symptom, usualOutput: "E   AssertionError: assert 28 == 29" }, "", {
    exclude: ["slow"],
  });
  t.match(excusing, /not judged:\n\n- slow$/);
  t.notMatch(excusing, "28 == 29");
});

t.test("the tests that are likely to notice a fault are guessed from names", async (t) => {
  const workspace = treeOf({
    "tests/test_options.py": "Option(); run()",
    "tests/test_dates.py": "parse_day(); run()",
    "tests/conftest.py": "parse_day",
  });
  const guess = (judge, ...clues) =>
    judgeGuesser({ ...BLANK_TASK, workspace, settings: { judge } }, store)(clues, "src/core.py");
  t.equal(guess("pytest", "parse_day", "", "core"), "pytest tests/test_dates.py");
  t.equal(guess("pytest", "run", "Option", "core"), "pytest tests/test_options.py");
  t.equal(guess("pytest", "tests/test_dates.py"), "pytest tests/test_dates.py");
  t.same(
    [guess("pytest", "unknown"), guess("make test", "parse_day"), guess("true; pytest", "parse_day")],
    [undefined, undefined, undefined],
  );
});

t.test(
  "tasks share a group if they share a cause, and not for sharing a file, a time or a neighbour's lines",
  async (t) => {
    const groups = new Groups();
    const add = (id, footprint) => groups.add(id, { time: 9, added: [], removed: [], ...footprint });
    add("a", { sites: ["1"] });
    add("b", { sites: ["2"] });
    add("c", { sites: ["3"] });
    add("mined", { time: 8, added: ["1"], commit: "abc" });
    t.equal(groups.count, 4);
    t.same(add("both", { sites: ["1", "2"] }), ["a", "b", "both"]);
    add("undone", { sites: ["4"], commit: "abc" });
    t.same(
      ["a", "b", "both", "c", "undone"].map((id) => groups.nameOf(id)),
      ["a", "a", "a", undefined, "mined"],
    );
    t.equal(groups.count, 3);
  },
);

const UV_LOCK = [
  ["click", "8.0", "editable"],
  ["pytest", "8.3.5"],
  ["Py_Gments", "2.9"],
  ["py-gments", "2.10"],
]
  .map(
    ([name, version, source = "registry"]) =>
      `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = { ${source} = "x" }\n`,
  )
  .join("");

t.test("a commit's own lock file or requirements give its pins, and its set-up", async (t) => {
  t.equal(
    pinsOf(treeOf({ "uv.lock": UV_LOCK, "requirements.txt": "a==1" }), store),
    "pytest==8.3.5\npy-gments>=2.9,<=2.10\n",
  );
  t.equal(
    pinsOf(treeOf({ "requirements/tests.txt": "# x\r\npytest[a]==7.1 \\\r\nb>=2\r\nc==1.*\r\n" }), store),
    "pytest==7.1\n",
  );
  t.equal(pinsOf(treeOf({ "uv.lock": "[[broken" }), store), "");

  const setUp = (judge, files) => lockedSetUp(treeOf(files), judge, store);
  t.match(
    setUp("python -m pytest", {
      "uv.lock": UV_LOCK,
      "pyproject.toml": '[dependency-groups]\ntests = ["pytest", "trio>=1; a"]\ndocs = ["sphinx"]\n',
    }),
    {
      setup: /^python3 -m venv .venv && .venv\/bin\/pip install -e . 'pytest' 'trio>=1; a'$/,
      judge: ". .venv/bin/activate && python -m pytest",
      pinned: true,
    },
  );
  t.same(setUp("go test ./...", { "go.sum": "", "package-lock.json": "" }), {
    setup: "go mod vendor",
    judge: "go test -mod=vendor ./...",
  });
  t.same(setUp("npm test", { "go.sum": "", "package-lock.json": "" }), { setup: "npm ci" });
  t.same(
    [setUp("pytest", { "setup.py": "" }), setUp("make test", { "package-lock.json": "" })],
    [undefined, undefined],
  );

  const beforeLock = (judge, file, usersSetUp) => lockedSetUp(treeOf({ [file]: "" }), judge, store, usersSetUp)?.setup;
  t.match(beforeLock("pytest", "setup.py", "uv sync --frozen"), /pip install -e \. 'pytest'$/);
  t.equal(beforeLock("npm test", "package.json", "npm ci"), "npm install --no-package-lock");
  t.equal(beforeLock("npm test", "package.json", "npm install"), undefined, "it would only do the same again");
});

t.test("pins leave out a release of the project itself, and other tools where the tests have their own", async (t) => {
  const dev = { "requirements/dev.txt": "My_Lib==1.0  # via a tool\ntool==2\n" };
  for (const project of [
    { "pyproject.toml": '[project]\nname = "my-lib"\n' },
    { "setup.cfg": "[metadata]\nname = my.lib\n" },
    { "setup.py": 'setup(name="my_lib")\n' },
  ])
    t.equal(pinsOf(treeOf({ ...dev, ...project }), store), "tool==2\n");
  t.equal(pinsOf(treeOf({ ...dev, "requirements/tests.txt": "pytest==7\n" }), store), "pytest==7\n");
});

t.test("the comment above the first statement of a Go block goes with it", async (t) => {
  const source = "package a\n\nfunc F(n int) int {\n\t// Say so.\n\tlog(n)\n\tcount(n)\n\treturn n\n}\n";
  const lost = (await faultedIn("a.go", source)).filter(
    ({ kind, text }) => kind === "statement" && !text.includes("log("),
  );
  t.same(
    lost.map(({ text }) => text.includes("Say so")),
    [false],
  );
});
