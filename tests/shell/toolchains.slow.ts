import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import t from "tap";
import { detectCommands } from "../../src/project/detect-commands.js";
import { fetched, NO_OVERLAYS, needsFetched, OVERLAYS, SANDBOX_RUNTIME, SET_UPS } from "../support/sandboxes.js";
import { ADD_TEST, addTask, BROKEN, FIX, folder, needs, read, repository, works, write } from "../support/world.js";

t.jobs = 2;

const program = (name, ...args) => needs(name, works(name, ...args));

/** As the user would, before ralph is run. */
function prepare(cwd, script, env = {}) {
  const variables = Object.entries({ HOME: process.env.HOME, ...env, PATH: `${env.PATH ?? ""}:${process.env.PATH}` });
  const args = ["-i", ...variables.map((pair) => pair.join("=")), "sh", "-ec", script];
  const { status, stdout, stderr } = spawnSync("env", args, { cwd, encoding: "utf8" });
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout;
}

const filesIn = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const stateOf = (dir) => filesIn(dir).map((file) => `${file} ${statSync(file).ctimeMs}`);

const COREPACK = { ...program("corepack", "--version"), ...needsFetched("corepack") };

function corepackPrograms() {
  const bin = folder();
  prepare(bin, "corepack enable --install-directory .");
  return bin;
}

const MANAGERS = [
  ["pnpm@10.34.10", { "pnpm-workspace.yaml": "packages:\n  - 'packages/*'\n" }, SET_UPS],
  ["yarn@1.22.22", {}, [NO_OVERLAYS]],
  ["yarn@4.12.0", { ".yarnrc.yml": "nodeLinker: node-modules\n" }, [SANDBOX_RUNTIME]],
  ["yarn@4.12.0", { ".yarnrc.yml": "nodeLinker: pnp\n" }, [OVERLAYS]],
];

for (const [packageManager, files, setUps] of MANAGERS) {
  for (const { name, options, run } of setUps) {
    const title = `${packageManager} runs a workspace's tests through Corepack under ${name}`;
    t.test(title, { ...options, ...COREPACK }, async (t) => {
      const env = { PATH: corepackPrograms(), COREPACK_HOME: fetched("corepack"), HOME: folder() };
      const core = packageManager.startsWith("yarn@1") ? "1.0.0" : "workspace:*";
      const scripts = { test: "node --test" };
      const packed = folder({ "package/package.json": { name: "one", version: "1.0.0" }, "package/index.js": "" });
      prepare(packed, "tar -czf one.tgz package");
      const dependencies = { core, one: `file:${packed}/one.tgz` };
      const cwd = repository({
        ...files,
        ".gitignore": "node_modules\n.yarn\n.pnp.*\n",
        "package.json": { private: true, packageManager, workspaces: ["packages/*"] },
        "packages/core/package.json": { name: "core", version: "1.0.0", main: "add.js", scripts },
        "packages/core/add.js": BROKEN,
        "packages/core/add.test.js": ADD_TEST,
        "packages/app/package.json": { name: "app", version: "1.0.0", dependencies, scripts },
        "packages/app/app.test.js": `require("one");\n${ADD_TEST.replace("./add.js", "core")}`,
      });
      prepare(cwd, detectCommands(cwd).setup, env);
      t.match(await run(cwd, `cd packages/core; ${FIX}`, detectCommands(cwd).judge, env), {
        outcome: "green",
        verdict: { passed: 4, total: 4 },
      });
    });
  }
}

t.test(
  "a package manager that Corepack downloads for a set-up is there for the judge",
  { ...OVERLAYS.options, ...COREPACK },
  async (t) => {
    const packed = folder();
    cpSync(fetched("corepack/v1/yarn/1.22.22"), join(packed, "package"), { recursive: true });
    const tarball = spawnSync("tar", ["-cz", "--exclude=.corepack", "package"], { cwd: packed, maxBuffer: 2 ** 26 });
    const server = createServer((request, response) => {
      const dist = { tarball: `http://${request.headers.host}/yarn.tgz` };
      response.end(request.url.endsWith(".tgz") ? tarball.stdout : JSON.stringify({ dist }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.teardown(() => server.close());
    const packageManager = `yarn@1.22.22+sha512.${createHash("sha512").update(tarball.stdout).digest("hex")}`;
    const suite = folder(
      addTask("a", {
        "task.json": { judge: "yarn test", setup: "yarn install --offline" },
        "workspace/package.json": { packageManager, scripts: { test: "node --test" } },
      }),
    );
    const env = {
      PATH: corepackPrograms(),
      HOME: folder(),
      COREPACK_NPM_REGISTRY: `http://127.0.0.1:${server.address().port}`,
    };
    t.match((await OVERLAYS.command(["eval", suite, "--agent-cmd", FIX], folder(), env)).json, { passed: 1 });
  },
);

const GO_VERSION = spawnSync("go", ["env", "GOVERSION"], { encoding: "utf8" }).stdout ?? "";
const GO = needs("Go 1.24 or later", Number(/^go1\.(\d+)/.exec(GO_VERSION)?.[1]) >= 24);

t.test("Go compiles only the project, and cannot write to the user's cache", GO, async (t) => {
  const proxy = folder();
  const home = folder();
  const module = "module example.com/three\n\ngo 1.18\n";
  write(proxy, {
    "example.com/three/@v/v1.0.0.mod": module,
    "example.com/three/@v/v1.0.0.info": { Version: "v1.0.0" },
    "example.com/three@v1.0.0/go.mod": module,
    "example.com/three@v1.0.0/three.go": "package three\nfunc Three() int { return 3 }\n",
  });
  prepare(proxy, 'python3 -c "$ZIP"', {
    ZIP: `import glob, zipfile
with zipfile.ZipFile("example.com/three/@v/v1.0.0.zip", "w") as z:
    for path in glob.glob("example.com/three@v1.0.0/*"): z.write(path)`,
  });
  const env = { HOME: home, GOFLAGS: "-modcacherw", GOPROXY: `file://${proxy}`, GOSUMDB: "off" };
  const project = () =>
    repository({
      "lib/go.mod": "module example.com/add\n\ngo 1.18\n\nrequire example.com/three v1.0.0\n",
      "lib/main.go": 'package main\nimport "example.com/three"\nfunc main() { println(three.Three() - 1) }\n',
    });
  for (const { name, options, run } of SET_UPS) {
    await t.test(name, options, async (t) => {
      const cwd = project();
      prepare(join(cwd, "lib"), "go mod tidy; go run .", env);
      const before = stateOf(join(home, ".cache/go-build"));
      const agent = `sed -i 's/ - 1//' lib/main.go; find "$HOME/.cache" ${home}/.cache -follow -name '*-d' -exec truncate -s 1 {} +`;
      // With -v, Go names each package that it compiles.
      const judge = 'cd lib; test "$(go build -v -o $TMPDIR/add 2>&1)" = example.com/add && $TMPDIR/add 2>&1 | grep 3';
      t.match(await run(cwd, agent, judge, env), { outcome: "green" });
      t.ok(before.length > 0);
      t.same(stateOf(join(home, ".cache/go-build")), before);
    });
  }
});

const CARGO = program("cargo", "--version");

for (const { name, options, run } of SET_UPS) {
  t.test(`under ${name}, Cargo compiles the project anew and no dependency`, { ...options, ...CARGO }, async (t) => {
    const manifest = (crate) => `[package]\nname = "${crate}"\nversion = "0.1.0"\nedition = "2021"\n`;
    const three = repository({
      "Cargo.toml": manifest("three"),
      "build.rs": "fn main() {}",
      "src/lib.rs": "pub const THREE: i32 = 3;",
    });
    const cwd = repository({
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": `${manifest("add")}[dependencies]\nthree = { git = "file://${three}" }\n[profile.dev]\ndebug = false\n`,
      "src/main.rs": "fn main() { assert_eq!(1 + 2, three::THREE) }",
    });
    const env = { CARGO_HOME: folder({ "credentials.toml": '[registry]\ntoken = "made-up"\n' }) };
    // The user's own build is of other code, and looks newer than anything that a run writes.
    prepare(cwd, "cargo build; sed -i 's/+/-/' src/main.rs; find target -exec touch -d tomorrow {} +", env);
    const before = stateOf(join(cwd, "target"));
    const judge = `cargo run --offline 2> $TMPDIR/log && ! cat $TMPDIR/log ${env.CARGO_HOME}/credentials.toml | grep -e 'Compiling three' -e made-up`;
    t.match(await run(cwd, "sed -i 's/1 - 2/1 + 2/' src/main.rs; rm -r target", judge, env), { outcome: "green" });
    t.same(stateOf(join(cwd, "target")), before);
  });
}

t.test(
  "with overlays, rustc gets the incremental cache of the first judging, and never the user's or an agent's",
  { ...OVERLAYS.options, ...CARGO },
  async (t) => {
    const cwd = repository({
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "add"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/main.rs": "fn main() { assert_eq!(1 + 2, 3) }",
    });
    prepare(cwd, "cargo build; touch target/debug/incremental/users; sed -i 's/+/-/' src/main.rs");
    const agent = "sed -i 's/1 - 2/2 + 1/' src/main.rs; touch target/debug/incremental/agents";
    const judge = `cached=$(ls target/debug/incremental/); cargo run --offline && [ "\${cached%%-*}" = add ] && [ "$(echo "$cached" | wc -l)" = 1 ]`;
    t.match(await OVERLAYS.run(cwd, agent, judge), { outcome: "green" });
  },
);

const MAVEN = { ...program("mvn", "--version"), ...needsFetched("maven") };

for (const { name, options, command } of SET_UPS) {
  t.test(
    `under ${name}, Maven has the user's packages and not their passwords`,
    { ...options, ...MAVEN },
    async (t) => {
      const home = folder({ ".m2/settings.xml": "<settings><password>hunter2</password></settings>" });
      cpSync(fetched("maven"), join(home, ".m2/repository"), { recursive: true });
      // They came through a mirror that only the user's settings name.
      for (const file of filesIn(home).filter((path) => path.endsWith("_remote.repositories")))
        writeFileSync(file, read(file).replaceAll(/>\S+=/g, ">company="));
      const cwd = repository({ "package.json": {} });
      cpSync("tests/fixtures/maven", cwd, { recursive: true });
      const secrets = `"$HOME/.m2/settings.xml" ${home}/.m2/settings.xml /etc/maven/settings.xml`;
      const judge = `! cat ${secrets} 2>/dev/null | grep settings && ${detectCommands(cwd).judge}`;
      const { json } = await command(["doctor", "--agent-cmd", "true", "--judge", judge], cwd, { HOME: home });
      t.match(json.checks.at(-1), { status: "ok", text: /green: 2 of 2 tests passed/ });
    },
  );
}
