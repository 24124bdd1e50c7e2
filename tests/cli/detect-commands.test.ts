import t from "tap";
import { detectCommands } from "../../src/project/detect-commands.js";
import { withoutStyleChecks } from "../../src/project/style-checks.js";
import { FIX, folder, ralph, read, repository, runAgent } from "../support/world.js";

const detected = (files, judge) => detectCommands(folder(files), judge);
const TESTED = { scripts: { test: "node --test" } };

t.test("a workspace whose tests lie in its packages gets a judge that runs them all", async (t) => {
  const packages = { "packages/a/package.json": { name: "a", ...TESTED }, "packages/b/package.json": { name: "b" } };
  const root = { ...packages, "package.json": { workspaces: ["packages/*"] } };
  t.same(detected({ ...root, "package-lock.json": "" }), {
    judge: "npm run test --workspaces --if-present",
    setup: "npm ci",
  });
  t.same(detected({ ...root, "yarn.lock": "", ".yarnrc.yml": "" }), {
    judge: "yarn workspace a run test",
    setup: "yarn install --immutable",
  });
  const pnpm = (list) => detected({ ...packages, "package.json": {}, "pnpm-workspace.yaml": list }).judge;
  for (const list of ["packages:\n  # Ours\n  - 'packages/*'\ncatalog:\n  x: 1\n", 'packages: ["./packages/{a,b}"]'])
    t.equal(pnpm(list), "pnpm --recursive --workspace-concurrency=1 --no-bail run test");
  t.equal(pnpm("packages:\n- packages/*\n- '!packages/a'\n"), undefined);
  const fromNpmInit = { scripts: { test: 'echo "Error: no test specified" && exit 1' } };
  t.equal(
    detected({ ...root, "packages/b/package.json": fromNpmInit }).judge,
    "npm run test --workspace ./packages/a",
    "a package whose script only fails is left out",
  );
  t.equal(
    detected({ "go.work": "go 1.22\n\nuse (\n\t./api\n\t./cli // The tool\n)\nuse .\n" }).judge,
    "go test ./api/... ./cli/... ./...",
  );
  t.equal(detected({ "Cargo.toml": "[package]\n[workspace]\n" }).judge, "cargo test --offline --workspace");
});

t.test("the judge builds first only where the tests need a folder that git ignores", async (t) => {
  const core = { name: "core", main: "./dist/index.js", scripts: { build: "tsc", test: "vitest" } };
  const alone = (test, manifest = core, ignored = "dist\n") =>
    detected({ ".gitignore": ignored, "package.json": manifest, "test/a.js": test }).judge;
  t.equal(alone('import "../src/index.js"'), "npm test");
  t.equal(alone('import "../dist/index.js"'), "npm run build && npm test");
  t.equal(alone('import "../dist/index.js"', core, ""), "npm test");
  t.equal(
    alone('import "../dist/index.js"', { ...core, scripts: { ...core.scripts, pretest: "npm run build" } }),
    "npm test",
  );
  t.equal(
    detected({
      ".gitignore": "dist\n",
      "package.json": { workspaces: ["*"] },
      "app/package.json": { name: "app", dependencies: { core: "*" }, scripts: { build: "tsc" } },
      "core/package.json": core,
    }).judge,
    "npm run build --workspace ./core --workspace ./app && npm run test --workspaces --if-present",
  );
});

t.test("Maven and uv are found, with the part of a uv project that holds pytest", async (t) => {
  t.equal(detected({ "pom.xml": "" }).judge, "mvn --batch-mode --offline test");
  t.equal(detected({ "pom.xml": "", mvnw: "" }).judge, "./mvnw --batch-mode --offline test");
  const uv = (pyproject) => detected({ "uv.lock": "", "pyproject.toml": pyproject });
  t.same(uv('[dependency-groups]\ndev = [{ include-group = "tests" }]\ntests = ["pytest"]'), {
    judge: ".venv/bin/python -m pytest",
    setup: "uv sync --frozen",
  });
  t.equal(uv('[dependency-groups]\ndev = ["ruff"]\ntests = ["pytest>=8"]').setup, "uv sync --frozen --group tests");
  t.equal(
    uv('[project.optional-dependencies]\ntest = ["pytest"]\n[tool.uv.workspace]').setup,
    "uv sync --frozen --all-packages --extra test",
  );
  t.equal(uv("not [ toml").setup, "uv sync --frozen");
});

t.test("a judge that the user names gets the set-up of its own toolchain", async (t) => {
  const files = { "package.json": { devDependencies: { vitest: "3" } }, "package-lock.json": "" };
  const cwd = repository(files);
  await ralph(["init", "--judge", "npx vitest run", "--agent-cmd", "true"], { cwd });
  t.match(JSON.parse(read(cwd, "ralph.json")), { judge: "npx vitest run", setup: "npm ci" });
  const both = { ...files, "uv.lock": "", "go.mod": "" };
  t.same(
    ["uv run pytest", "go test ./...", "npx vitest && uv run pytest"].map((judge) => detected(both, judge).setup),
    ["uv sync --frozen", undefined, "npm ci && uv sync --frozen"],
  );
  t.equal(detected(files, "./check.sh").setup, "npm ci");
});

t.test("a script that a package of a workspace runs as its test is protected", async (t) => {
  const cwd = repository({
    "package.json": { workspaces: ["app"] },
    "app/package.json": { name: "app", scripts: { test: "sh check.sh" } },
    "app/check.sh": "grep -q 'a + b' ../add.js",
  });
  const { json } = await runAgent(cwd, `${FIX}; echo > app/check.sh`, "--judge", detectCommands(cwd).judge);
  t.match(json, { outcome: "green", dropped: [{ path: "app/check.sh", reason: "protected" }] });
});

t.test("a judge that checks style before its tests is given without that", async (t) => {
  const ofScript = (test) => withoutStyleChecks(folder({ "package.json": { scripts: { test } } }), "pnpm test");
  t.equal(
    ofScript("pnpm lint && pnpm test:types && vitest run"),
    "PATH=$PWD/node_modules/.bin:$PATH; pnpm test:types && vitest run",
  );
  t.equal(withoutStyleChecks(folder(), "cargo fmt --check && cargo test"), "cargo test");
  t.same([ofScript("tsc && jest && eslint ."), ofScript("eslint . && tsc")], [undefined, undefined]);
});

t.test("pip's set-up installs the extra that holds pytest, with its plugins", async (t) => {
  const pyproject = '[project.optional-dependencies]\nrtd = ["sphinx"]\ntesting = ["coverage", "pytest-regressions"]';
  const { setup } = detectCommands(folder({ "pyproject.toml": pyproject, ".venv/pyvenv.cfg": "" }));
  t.equal(setup, "python3 -m venv .venv && .venv/bin/pip install -e '.[testing]' pytest");
});
