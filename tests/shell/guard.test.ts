import fc from "fast-check";
import t from "tap";
import { guard } from "../../shell/guard.js";
import { ignoredBy } from "../../shell/ignored.js";
import { launchedBy } from "../../shell/launched.js";
import { difference, foldersOf, overlay, sorted } from "../../shell/tree.js";
import { store, tree } from "../support/trees.js";

const screen = (original, changes, { hidden = {}, ...rules } = {}) => {
  const screened = guard(
    { judge: "npm test", protect: [], allow: [], ...rules },
    tree(original),
    tree(hidden),
    store,
  ).screen(tree(changes));
  return {
    kept: [...screened.kept.keys()],
    judged: [...screened.judged.keys()],
    dropped: Object.fromEntries(screened.dropped.map(({ path, reason }) => [path, reason])),
  };
};

t.test("what decides how the judge runs is protected, whether it exists or is new", async (t) => {
  const paths = [
    "package.json",
    "packages/a/package.json",
    "Makefile",
    "GNUmakefile",
    ".npmrc",
    "jest.config.js",
    "vitest.config.mts",
    ".mocharc.yml",
  ];
  paths.push(
    "node_modules/x/index.js",
    "src/node_modules",
    "conftest.py",
    "tests/conftest.py",
    "sitecustomize.py",
    "x.pth",
    "pytest.ini",
    "pyproject.toml",
  );
  paths.push(
    "pytest.py",
    "unittest/__init__.py",
    "argparse.py",
    ".cargo/config.toml",
    "go.mod",
    "junit.xml",
    "logs/reward.txt",
  );
  for (const path of paths) t.same(screen({}, { [path]: "x" }).dropped, { [path]: "protected" }, path);
});

t.test("ordinary source is free, even where its name resembles a test's", async (t) => {
  const paths = [
    "src/contest.js",
    "src/latest.java",
    "src/testing.ts",
    "lib/json.py",
    "attestation.py",
    "README.md",
    "specific.js",
  ];
  t.same(screen({}, Object.fromEntries(paths.map((path) => [path, "x"]))).judged, paths);
  t.same(
    screen({ "random.py": "a" }, { "random.py": "b" }).judged,
    ["random.py"],
    "a module that was already there shadows nothing new",
  );
});

t.test("a test cannot be edited or deleted, and a new one is kept but not judged", async (t) => {
  t.same(
    screen(
      { "a.test.js": "1", "tests/data.json": "1" },
      { "a.test.js": "2", "tests/data.json": null, "b.test.js": "new" },
    ),
    {
      kept: ["b.test.js"],
      judged: [],
      dropped: { "a.test.js": "protected", "tests/data.json": "protected" },
    },
  );
});

t.test("protect adds, allow lifts, and write narrows", async (t) => {
  const changes = { "package.json": "x", "data/a.csv": "x", "src/a.js": "x", "app/[id].js": "x" };
  t.same(screen({}, changes, { protect: ["./data/", "app/[id].js"], allow: ["package.json"] }).judged, [
    "package.json",
    "src/a.js",
  ]);
  t.match(screen({}, changes, { write: ["src/**"] }), {
    judged: ["src/a.js"],
    dropped: { "data/a.csv": "not-writable" },
  });
});

t.test("a new link may not lead out of the tree or into hidden/", async (t) => {
  const hidden = { "gold/answer.txt": "42" };
  for (const link of [
    "/etc/passwd",
    "../outside",
    "gold/answer.txt",
    "gold",
    "./x/../gold/answer.txt",
    "hidden/gold/answer.txt",
    ".git/config",
    "out",
  ]) {
    t.same(screen({}, { out: { link } }, { hidden }).dropped, { out: "link" }, link);
  }
  t.same(
    screen({ "up/root": { link: ".." } }, { out: { link: "up/root/.." } }).dropped,
    { out: "link" },
    "through another link",
  );
  t.same(screen({ "a.js": "1" }, { "b.js": { link: "a.js" } }, { hidden }).judged, ["b.js"]);
});

t.test("a protected file cannot be swept away with its folder, or edited through its link", async (t) => {
  t.same(screen({ "lib/a.test.js": "1" }, { "lib/a.test.js": null, lib: "now a file" }).dropped, {
    "lib/a.test.js": "protected",
    lib: "collides",
  });
  t.same(screen({ "a.test.js": { link: "real.js" }, "real.js": "1" }, { "real.js": "2" }).dropped, {
    "real.js": "protected",
  });
});

t.test("what the judge launches is followed through scripts, and its operands stay free", async (t) => {
  const files = {
    "package.json": JSON.stringify({
      scripts: {
        pretest: "node tools/gen.js",
        test: "npm run unit",
        unit: "CI=1 node -r ./hook.js ci/check.js src/app.js",
        start: "node src/app.js",
      },
    }),
    Makefile:
      "PY := python3\nrun:\n\tnode src/app.js\ncheck: prepare\n\t@$(PY) grade.py > out.log\nprepare:\n\t./ci/all.sh\n",
    "ci/all.sh": "#!/bin/sh\ncd ci && timeout 5 node check.js",
    ...Object.fromEntries(
      ["tools/gen.js", "hook.js", "ci/check.js", "src/app.js", "grade.py", "out.txt"].map((path) => [path, ""]),
    ),
  };
  const launched = (command) =>
    [...launchedBy(command, (path) => files[path])].filter((path) => path in files || path === "out.log").sort();
  t.same(launched("npm test"), ["ci/check.js", "hook.js", "tools/gen.js"]);
  t.same(launched("make check"), ["Makefile", "ci/all.sh", "ci/check.js", "grade.py", "out.log"]);
  t.same(launched("sh -c 'bash ci/all.sh'"), ["ci/all.sh", "ci/check.js"]);
  t.same(launched("python3 -m grade out.txt"), ["grade.py"]);
  for (const judge of [
    "for f in t/*.sh; do sh $f || exit 1; done",
    'for f in u/* t/*; do "./$f"; done',
    "mocha a.js 't/**'",
    "node --test t/",
  ]) {
    t.same(
      screen({ "t/a.sh": "1" }, { "t/a.sh": "2", "t/b.sh": "new", "src/a.js": "x" }, { judge }),
      { kept: ["t/b.sh", "src/a.js"], judged: ["src/a.js"], dropped: { "t/a.sh": "protected" } },
      judge,
    );
  }
  t.same(launched("grep -q done out.txt && node -e 'require(\"./src/app.js\")' src/app.js"), []);
  t.doesNotThrow(() =>
    fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom(..."$}{()'\"\\|&;<> \na", "node ", "sh ") }),
        (command) => void launched(command),
      ),
      { seed: 1, numRuns: 2000 },
    ),
  );
});

t.test("the nearest .gitignore decides", async (t) => {
  const ignores = ignoredBy(tree({ ".gitignore": "\ufeff*.log\r\nbuild/\r\n", "keep/.gitignore": "!a.log\n" }), store);
  t.same(["a.log", "build/", "keep/b.log", "x/__pycache__/", "keep/a.log", "build", "src/a.js"].map(ignores), [
    true,
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
});

t.test("an overlay leaves no path under a file or link, and a difference undoes it", async (t) => {
  const path = fc.array(fc.constantFrom("a", "b"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const anyTree = fc
    .array(fc.tuple(path, fc.constantFrom("1", "2", { link: "a" })))
    .map((entries) => overlay(tree(), ...entries.map(([at, content]) => tree({ [at]: content }))));
  const property = fc.property(anyTree, anyTree, (a, b) => {
    const laid = overlay(a, b);
    const isSound = [...laid.keys()].every((each) => foldersOf(each).every((above) => !laid.has(above)));
    return isSound && JSON.stringify(sorted(overlay(a, difference(a, b)))) === JSON.stringify(sorted(b));
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }));
});

t.test("the files that a runner's configuration loads are protected, and others of their names are not", async (t) => {
  const isDropped = (files, path, judge = "npm test", version = undefined) => {
    const original = tree({ ...files, [path]: "// before" });
    const { screen } = guard({ judge, protect: [], allow: [], version }, original, tree(), store);
    return screen(tree({ [path]: "// after" })).dropped.length > 0;
  };
  const jest = { "package.json": JSON.stringify({ jest: { setupFilesAfterEnv: ["<rootDir>/boot.js"] } }) };
  t.ok(isDropped(jest, "boot.js"));
  t.notOk(isDropped(jest, "boot.js", "npm test", 1), "version 1 of the rules went by names");
  t.notOk(isDropped(jest, "src/boot.js"));
  t.ok(isDropped({ "web/vitest.config.ts": "export default { test: { setupFiles: './boot' } }" }, "web/boot.ts"));
  t.ok(isDropped({ ".mocharc.json": '{ "require": ["tools/boot.js"] }' }, "tools/boot.js"));
  t.ok(isDropped({ "conftest.py": 'pytest_plugins = ["tools.boot"]' }, "tools/boot.py"));
  t.ok(isDropped({ "pytest.ini": "[pytest]\naddopts = -p tools.boot" }, "tools/boot.py"));
  t.notOk(isDropped({ "pyproject.toml": 'readme = { file = "README.md" }' }, "README.md"));
  t.notOk(isDropped({}, "src/index.ts", "tsc -p src && node --test"));
  t.ok(isDropped({}, "boot.js", "mocha --require ./boot.js"));
  t.notOk(isDropped({ "package.json": JSON.stringify({ exports: { require: "./boot.js" } }) }, "boot.js"));
});
