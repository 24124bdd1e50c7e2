import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { memoryStore, textOf } from "../../shell/tree.js";
import { Blobs } from "../../spine/blobs.js";
import { treeOf } from "../../src/tasks/formats/format.js";
import { stateAfter } from "../../src/tasks/formats/hosted.js";
import { folderIn } from "../../src/tasks/formats/system.js";
import { importSuite } from "../../src/tasks/import.js";
import { isCode, narrowedJudge } from "../../src/tasks/mining/commit.js";
import { Groups } from "../../src/tasks/mining/groups.js";
import { changesBy } from "../../src/tasks/patch.js";
import { Slice } from "../../src/tasks/slice.js";
import { STORE_FOLDER, SuiteStore } from "../../src/tasks/store.js";
import { faultsByDefinition } from "../../src/tasks/synthesis/seeded.js";
import { BLANK_TASK } from "../../src/tasks/task.js";
import { listWorkingTree } from "../../src/tasks/working-tree.js";
import { folder, git, repository, write } from "../support/world.js";

const store = memoryStore();

t.test(
  "a stored workspace comes back as it was, and a listing with a name twice or a way out is refused",
  async (t) => {
    const suite = folder();
    const stored = new SuiteStore(suite, store);
    const tree = new Map([...treeOf(store, { a: "1", "a.b/c": "2", "a.b/d/e": "3" }), ["f", { link: "a" }]]);
    t.same([...stored.read(await stored.write(tree))], [...tree]);

    const blobs = new Blobs(join(suite, STORE_FOLDER), "write-files");
    const inner = blobs.putDoc([["x", { link: "y" }]]);
    const twice = blobs.putDoc([{ link: "b" }, inner].map((entry) => ["a", entry]));
    t.throws(() => stored.read(twice.doc), /a name is listed twice/);
    for (const name of ["..", "a/b", ".git"])
      t.throws(() => stored.read(blobs.putDoc([[name, inner]]).doc), /needs its suite's .store/);
  },
);

t.test("a draft that is unsound, or was made as Ctrl-C came, leaves no suite", async (t) => {
  const interrupt = new AbortController();
  const draft = (settings, hidden = new Map()) => ({ prompt: "Why?", settings, hidden });
  const interrupted = () => {
    interrupt.abort(new Error("Ctrl-C"));
    return draft({ judge: "true" });
  };
  for (const [id, make, error] of [
    ["", () => draft({ judge: "true" }), /here: the id "" cannot name a task/],
    ["a", () => draft({ rule: "exakt" }), /here: "rule": expected one of/],
    ["a", () => draft({ rule: "exact" }), /here: the rule "exact" needs a hidden gold.json/],
    ["a", (own) => draft({ rule: "exact" }, treeOf(own, { "gold.json": "{" })), /here: expected obj/],
    ["a", interrupted, /Ctrl-C/],
  ]) {
    const own = { flags: [], read: () => [{ where: "here", id, prefix: "own", make }] };
    const to = join(folder(), "suite");
    const slice = new Slice({ ids: [], tag: [] });
    const importing = { format: "own", own, source: ".", to, flags: {}, slice, interrupt: interrupt.signal };
    await t.rejects(importSuite(importing), error);
    t.notOk(existsSync(to));
  }
});

t.test("a link in a root file system never brings a folder from outside it into a workspace", async (t) => {
  const root = folder({ "srv/app/a": "" });
  const outside = folder({ "app/private": "" });
  symlinkSync("srv/app", join(root, "within"));
  symlinkSync(outside, join(root, "out"));
  t.strictSame(
    ["/within", "/out", "/out/app"].map((path) => folderIn(root, path)),
    [join(root, "srv/app"), undefined, undefined],
  );
});

t.test("a recorded call of a tool that is not there changes nothing", async (t) => {
  const calls = ["gone", "constructor"].map((name) => [name, {}]);
  t.same(JSON.parse(await stateAfter("stockroom", {}, calls)).changes, {});
});

t.test("a patch finds a file whose name git puts in quotes", async (t) => {
  const files = (text) => Object.fromEntries(["tab\there", 'é "so"'].map((name) => [name, text]));
  const cwd = write(repository(files("old\n")), files("new\n"));
  for (const quotePath of [true, false]) {
    const patch = git(cwd, "-c", `core.quotePath=${quotePath}`, "diff");
    const changes = await changesBy(patch, treeOf(store, files("old\n")), store, store);
    t.same(Object.fromEntries([...changes].map(([path, entry]) => [path, textOf(entry, store)])), files("new\n"));
  }
});

t.test("an untracked key is withheld in any folder, unless its own name says that it is an example", async (t) => {
  const files = { "templates/server.key": "", id_rsa: "", "example.pem": "", "sample-app/.env.production": "" };
  const { withheld } = await listWorkingTree(write(repository({ "fixture.pem": "" }), files), [], []);
  t.same(withheld.sort(), ["id_rsa", "sample-app/.env.production", "templates/server.key"]);
});

t.test("code is told from prose by more than how its name starts", async (t) => {
  const code = ["src/authors.py", "license-check.js", "readme_parser.go"];
  const prose = ["LICENSE.MIT", "Changelog", "readme.md", "docs/a.js", ".github/a.js", "a/.eslintrc"];
  t.same([...code, ...prose].filter(isCode), code);
});

t.test("a judge is narrowed by the package's script, and by no other key of its name", async (t) => {
  const manifest = { directories: { test: "tests" }, scripts: { test: "jest" } };
  const workspace = treeOf(store, { "package.json": JSON.stringify(manifest) });
  const task = {
    ...BLANK_TASK,
    settings: { judge: "npm test" },
    workspace,
    hidden: treeOf(store, { "a.test.js": "" }),
  };
  t.equal(narrowedJudge(task, store), "npm test -- a.test.js");
  t.equal(narrowedJudge({ ...task, workspace: new Map() }, store), undefined);
});

t.test("a Python function is found whatever its line endings", async (t) => {
  const body = "    c = a\n    c += b\n    return c\n";
  for (const ending of ["\n", "\r\n"]) {
    const text = `def add(\n    a,\n    b,\n):\n${body}`.replaceAll("\n", ending);
    const blanks = (await faultsByDefinition("a.py", text)).flat().filter(({ kind }) => kind === "blank");
    const bodies = blanks.map(({ edits: [{ start, end }] }) => text.slice(start, end));
    t.same(bodies, [body.replaceAll("\n", ending)]);
  }
});

t.test("follow-ups, repeats and blanks of one file are grouped under their oldest, among many others", async (t) => {
  const on = (day, added, removed = [], blankedFile = undefined) => ({
    time: day * 86_400,
    added,
    removed,
    blankedFile,
  });
  const footprints = new Map([
    ...Array.from({ length: 20_000 }, (_, n) => [`other-${n}`, on(n, [`line ${n}`])]),
    ...Object.entries({
      third: on(20, ["e", "f"], ["c"]),
      second: on(10, ["c", "d"], ["a"]),
      first: on(0, ["a", "b"]),
      late: on(100, ["g", "h"], ["b"]),
      again: on(200, ["g", "h", "i"]),
      one: on(0, ["a"], [], "x.py"),
      two: on(0, [], [], "x.py"),
      alone: on(0, ["a"], [], "y.py"),
    }),
  ]);
  const groups = new Groups();
  for (const [id, footprint] of footprints) groups.add(id, footprint);
  const names = [...footprints.keys()].map((id) => [id, groups.nameOf(id)]).filter(([, name]) => name);
  t.same(Object.fromEntries(names), {
    ...{ first: "first", second: "first", third: "first" },
    ...{ late: "late", again: "late" },
    ...{ one: "one", two: "one" },
  });
});
