import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, createReadStream, existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import t from "tap";
import { commit, mine, taskOf, testOf } from "../support/mining.js";
import { provider } from "../support/provider.js";
import {
  FIX,
  FIXED,
  folder,
  needs,
  needsSandbox,
  ralph,
  read,
  repository,
  spine,
  works,
  write,
} from "../support/world.js";

const JUDGE = ["--judge", "node lib.test.js"];
const ISSUES = [
  { number: 7, title: "Halving is missing", body: "<!-- template -->\r\nHalf of 4 is 2.\r\n- [x] I searched" },
];

t.test(
  "a mined prompt gets its interface and its issue, and a task that needs a private name is dropped",
  async (t) => {
    const cwd = repository({ "lib.js": "" });
    const halve = "exports.halve = (n) => {\n  return n / 2;\n};\n";
    const fair = commit(cwd, "More maths (#7, #8)", {
      "lib.js": halve,
      "lib.test.js": testOf("lib", ".halve(4) === 2"),
    });
    commit(cwd, "Cache it", { "lib.js": `${halve}exports._cache = 1;\n`, "lib.test.js": testOf("lib", "._cache") });
    commit(cwd, 'Revert "Merge stable into main"', {
      "lib.js": halve,
      "lib.test.js": testOf("lib", ".halve(6) === 3"),
    });
    const suite = folder();
    const issues = join(folder({ "i.json": ISSUES }), "i.json");
    const { json } = await mine(cwd, suite, ...JUDGE, "--issues", issues);
    t.match(json, {
      tasks: [fair],
      made: { mined: 1 },
      dropped: {
        "its tests need a private name that only the reference has": 1,
        "reverts a merge, and a task has no history that shows what was merged": 1,
      },
    });
    t.match(Object.values(json.examples), [/_cache/]);
    t.equal(
      read(suite, fair, "prompt.md"),
      "More maths (#7, #8)\n\n## #7: Halving is missing\n\nHalf of 4 is 2.\n\n## The interface to provide\n\n- `exports.halve = (n)`, in `lib.js`\n",
    );
    t.same(taskOf(suite, fair).tags, ["mined"]);
    t.match((await ralph(["tasks", "check", suite, "--repeats", 2, "--json"])).json.tasks, [
      { sound: true, unstated: { length: 0 }, dictatesFix: false },
    ]);
  },
);

const suiteOf = () =>
  folder(
    Object.fromEntries(
      Object.entries({
        vague: ["See #7.", "halve"],
        secret: ["Cache it.", "_cache"],
        told: ["Write exports.third = (n) => n / 2;", "third"],
      }).flatMap(([id, [prompt, name]]) => [
        [`${id}/task.json`, { judge: "node lib.test.js" }],
        [`${id}/prompt.md`, `${prompt}\r\n`],
        [`${id}/workspace/lib.js`, ""],
        [`${id}/solution/lib.js`, `exports.${name} = (n) => n / 2;\n`],
        [`${id}/hidden/lib.test.js`, testOf("lib", `.${name}(4) === 2`)],
      ]),
    ),
  );

/** A `gh` that knows one issue, and answers for any other as the real one does. */
function withGh(script = "") {
  const bin = folder({
    gh: `#!/bin/sh\n${script}\n[ "$1" = api ] || exit 1\ncase $2 in
  'repos/{owner}/{repo}') echo '{}' ;;
  'repos/{owner}/{repo}/issues/7') cat "$0.json" ;;
  *) echo 'gh: Not Found (HTTP 404)' >&2; exit 1 ;;
esac`,
    "gh.json": ISSUES[0],
  });
  chmodSync(join(bin, "gh"), 0o755);
  return { env: { PATH: `${bin}:${process.env.PATH}` } };
}

t.test("check names what is unstated in any suite, and rewrite mends it in place", async (t) => {
  const suite = suiteOf();
  const check = () => ralph(["tasks", "check", suite, "--repeats", 2, "--json"]);
  const before = await check();
  t.match(before, { code: 0, json: { sound: 3 } });
  t.same(
    Object.fromEntries(
      before.json.tasks.map(({ task, unstated, unfair, dictatesFix }) => [
        task,
        [unstated, unfair !== null, dictatesFix],
      ]),
    ),
    {
      vague: [["halve"], false, false],
      secret: [["_cache"], true, false],
      told: [[], false, true],
    },
  );
  t.match(
    (await spine(["replay", before.json.dir])).stdout,
    /vague +its tests need what only the reference has: "halve".*ralph tasks rewrite/s,
  );

  const rewrite = (...flags) => ralph(["tasks", "rewrite", suite, "--issues", "gh", "--json", ...flags], withGh());
  await rewrite("--dry-run");
  t.equal(read(suite, "vague/prompt.md"), "See #7.\r\n");
  const { json } = await rewrite();
  t.match(json, {
    rewritten: 1,
    setAside: 1,
    tasks: [{ task: "secret", reason: /private name/ }, { result: "unchanged" }, { stated: ["halve"] }],
  });
  t.match(read(suite, "vague/prompt.md"), /^See #7.\n\n## #7: Halving is missing.*exports.halve = \(n\)`/s);
  t.same(
    [read(suite, "vague/original-prompt.md"), existsSync(join(suite, ".unfair/secret/task.json"))],
    ["See #7.\r\n", true],
  );
  t.match((await check()).json, { total: 2, tasks: [{ unstated: { length: 0 } }, { unstated: { length: 0 } }] });
  t.match((await rewrite()).json, { rewritten: 0, setAside: 0 });
  t.same((await spine(["replay", json.dir, "--json"])).json, json);
});

t.test("a model's prompt gets the interface too, and a source of issues that fails changes nothing", async (t) => {
  const suite = suiteOf();
  const rewrite = (flags, options) => ralph(["tasks", "rewrite", suite, "--json", ...flags], options);
  t.match(await rewrite(["--issues", "gh"], withGh("echo 'Please run gh auth login' >&2; exit 4")), {
    code: 2,
    json: { error: /gh auth login/ },
  });
  t.match(await rewrite(["--issues", join(folder({ "i.json": [{ number: 7, state: "open" }] }), "i.json")]), {
    code: 2,
    json: { error: /"title" or a "body"/ },
  });
  t.match(await ralph(["tasks", "rewrite", "house-rules"]), { code: 2, stderr: /bundled suite/ });
  t.notOk(existsSync(join(suite, ".unfair")));

  const { flags, requests } = await provider(t, () => JSON.stringify({ prompt: "Four should give two." }));
  await rewrite(["--with-model", "--ids", "vague", ...flags]);
  t.match(read(suite, "vague/prompt.md"), /^Four should give two.\n\n## The interface to provide/);
  t.same([taskOf(suite, "vague"), requests.length], [{ judge: "node lib.test.js", tags: ["model-written-prompt"] }, 1]);
  t.notMatch(JSON.stringify(requests), "n / 2");
});

t.test("a commit whose set-up failed is tried again, whatever its own lock file led to", needsSandbox(), async (t) => {
  const cwd = repository({ "package.json": {}, "package-lock.json": { lockfileVersion: 3, packages: { "": {} } } });
  commit(cwd, "Change nothing that matters", { "add.js": `${FIXED}// a`, "more.test.js": "" });
  const suite = folder();
  for (const _ of [1, 2])
    t.match(await mine(cwd, suite, "--judge", "node more.test.js", "--setup", "echo registry-down; exit 1"), {
      stderr: /your set-up failed.*registry-down[\s\S]*the untouched task is green/,
    });
});

t.test(
  "failed set-ups are explained by their usual cause, and a copy in a package's metadata is none",
  needsSandbox(),
  async (t) => {
    const cwd = repository({ "package.json": { dependencies: { old: "1" } }, AUTHORS: "a\n" });
    const change = (n, files = {}) =>
      commit(cwd, `Make add add ${n}`, {
        "add.js": `exports.add = () => ${n};\n`,
        "add.test.js": testOf("add", `.add() === ${n}`),
        ...files,
      });
    for (const n of [1, 2, 3, 4, 5]) change(n);
    change(6, { "package.json": { dependencies: { rare: "1" } } });
    change(7, { "package.json": {} });
    const kept = change(8, { AUTHORS: "a\nb\n" });
    const setup = `! grep -oE 'old|rare' package.json && mkdir -p venv/a.dist-info && cp AUTHORS venv/a.dist-info`;
    const { json, stderr } = await mine(cwd, folder(), "--judge", "node add.test.js", "--setup", setup);
    t.match(json, { tasks: [kept], dropped: { "its set-up failed": 6 }, examples: { "its set-up failed": /: old$/ } });
    t.equal(
      stderr.match(/dropped, as its set-up failed/g).length,
      2,
      "after the third, which is explained, they are counted",
    );
    t.match((await spine(["replay", json.dir])).stdout, "The set-up failed on 6 commits. Mine again with a --setup");
  },
);

t.test("mining and a green's transcript name the tests that a task excludes", needsSandbox(), async (t) => {
  const cwd = repository();
  const elsewhere = 'require("node:test").test("knows its folder", () => require("node:assert").fail());';
  const id = commit(cwd, "Make add add", {
    "add.js": FIXED,
    "add.test.js": `${testOf("add", ".add(1, 2) === 3")}\n${elsewhere}`,
  });
  const suite = folder();
  const { json } = await mine(cwd, suite, "--judge", "node add.test.js");
  t.same(taskOf(suite, id).exclude, ["knows its folder"]);
  t.match((await spine(["replay", json.dir])).stdout, /Warning: In 1 task, .* are excluded: knows its folder\./);
  const run = await ralph(["eval", suite, "--agent-cmd", FIX, "--json"]);
  t.match(
    (await spine(["show", run.json.dir])).stdout,
    /green: 1 of 1 tests passed; the task excuses the failure of knows its folder/,
  );
});

t.test("a commit whose tests fail without it is set up from its own lock file", needsSandbox(), async (t) => {
  const dependency = { "node_modules/dep": { resolved: "dep", link: true }, dep: { version: "1.0.0" } };
  const cwd = repository({
    ".gitignore": "node_modules\n",
    "package.json": { dependencies: { dep: "file:dep" } },
    "package-lock.json": { lockfileVersion: 3, packages: { "": { dependencies: { dep: "file:dep" } }, ...dependency } },
    "dep/package.json": { name: "dep", version: "1.0.0" },
    "dep/index.js": "",
  });
  const id = commit(cwd, "Make add add", {
    "add.js": FIXED,
    "add.test.js": `require("dep");\n${testOf("add", ".add(1, 2) === 3")}`,
  });
  const suite = folder();
  t.same((await mine(cwd, suite, "--judge", "node add.test.js")).json.tasks, [id]);
  t.equal(taskOf(suite, id).setup, "npm ci");
});

t.test(
  "a Go module that the user's cache lacks is fetched for the commit that needs it",
  { ...needsSandbox(), ...needs("go", works("go", "version")) },
  async (t) => {
    const declaration = "module example.test/two\n";
    const proxy = folder({
      "example.test/two/@v/v1.0.0.mod": declaration,
      "example.test/two/@v/v1.0.0.info": { Version: "v1.0.0" },
      "example.test/two@v1.0.0/go.mod": declaration,
      "example.test/two@v1.0.0/two.go": "package two\n\nconst Two = 2\n",
    });
    const zip = `import zipfile
with zipfile.ZipFile("example.test/two/@v/v1.0.0.zip", "w") as to:
    for name in ["go.mod", "two.go"]: to.write("example.test/two@v1.0.0/" + name)`;
    execFileSync("python3", ["-c", zip], { cwd: proxy });
    const server = createServer(({ url }, response) =>
      existsSync(join(proxy, url)) ? createReadStream(join(proxy, url)).pipe(response) : response.writeHead(404).end(),
    ).listen(0, "127.0.0.1");
    t.teardown(() => server.close());
    await once(server, "listening");

    const double = (body) =>
      `package double\n\nimport "example.test/two"\n\nfunc Double(n int) int { return ${body} }\n`;
    const cwd = folder({
      "go.mod": "module double\n\ngo 1.12\n\nrequire example.test/two v1.0.0\n",
      "double.go": double("n + two.Two"),
    });
    const tidy = { GOPROXY: `file://${proxy}`, GOSUMDB: "off", GOMODCACHE: folder(), GOFLAGS: "-modcacherw" };
    execFileSync("go", ["mod", "tidy"], { cwd, env: { ...process.env, ...tidy }, stdio: "ignore" });
    const repo = repository(
      Object.fromEntries(["go.mod", "go.sum", "double.go"].map((name) => [name, read(cwd, name)])),
    );
    const id = commit(repo, "Double by multiplying", {
      "double.go": double("n * two.Two"),
      "double_test.go":
        'package double\n\nimport "testing"\n\nfunc TestDouble(t *testing.T) {\n\tif Double(3) != 6 {\n\t\tt.Fail()\n\t}\n}\n',
    });
    const suite = folder();
    const { json } = await ralph(
      ["tasks", "from-git", ".", "--to", suite, "--json", "--judge", "go test -vet=off ./..."],
      {
        cwd: repo,
        env: { GOPROXY: `http://127.0.0.1:${server.address().port}` },
      },
    );
    t.same(json.tasks, [id]);
    t.equal(taskOf(suite, id).setup, "go mod vendor");
  },
);

t.test("pip is held to the versions of each commit, unless the set-up then fails", needsSandbox(), async (t) => {
  const cwd = repository({ ".gitignore": "vendor\n" });
  const ids = ["7.0", "8.0", "bad"].map((version) =>
    commit(cwd, version, {
      "requirements/tests.txt": `pytest==${version}\n`,
      [`${version}.js`]: "",
      "test/check.sh": `test -e ${version}.js && grep -qx ${version === "bad" ? "newest" : `pytest==${version}`} vendor/installed`,
    }),
  );
  const setup =
    'pip() { if [ -n "$PIP_CONSTRAINT" ]; then grep -v bad "$PIP_CONSTRAINT"; else echo newest; fi; }; mkdir vendor && pip install pytest > vendor/installed';
  const suite = folder();
  t.equal((await mine(cwd, suite, "--judge", "sh test/check.sh", "--setup", setup)).json.kept, 3);
  t.same(
    ids.map((id) => taskOf(suite, id).pinned),
    [true, true, undefined],
  );
});

t.test("the third drop for one reason is explained at once, and so is a red reference in a check", async (t) => {
  const cwd = repository();
  for (const n of [1, 2, 3, 4]) commit(cwd, `Change ${n}`, { "add.js": `// ${n}`, "add.test.js": `// ${n}` });
  const judge = "echo the database is asleep; exit 3";
  const { stderr } = await mine(cwd, folder(), "--judge", judge);
  t.match(
    stderr,
    /dropped, as.*\n.*dropped, as.*\nWarning: 3 commits have been dropped as the reference is red.*the database is asleep\n$/,
  );
  const suite = write(suiteOf(), { "told/task.json": { judge } });
  t.match((await ralph(["tasks", "check", join(suite, "told")])).stdout, "it says: the database is asleep");
});
