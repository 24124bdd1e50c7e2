import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import t from "tap";
import { calling, provider } from "../support/provider.js";
import { NO_OVERLAYS, SANDBOX_RUNTIME, SET_UPS } from "../support/sandboxes.js";
import { needsTool, TOOLS } from "../support/tools.js";
import { BROKEN, FIX, folder, needs, read, repository, works, write } from "../support/world.js";

t.jobs = 2;

const PYTHON = needs("python3", works("python3", "-c", "import venv"));
const IGNORED = { ".gitignore": "node_modules\n.venv\n" };

for (const { name: sandbox, options, run, command } of [NO_OVERLAYS, SANDBOX_RUNTIME]) {
  const runners = { ...options, ...needsTool("vitest"), ...needsTool("ava") };
  t.test(`Vitest and AVA can write their caches under ${sandbox}`, runners, async (t) => {
    const cwd = repository({
      ...IGNORED,
      // Vitest bundles this file into node_modules/.vite-temp.
      "vitest.config.mjs": "export default { test: { globals: true } };",
      "vite.test.js": 'test("adds", () => expect(1 + 2).toBe(3));',
      "add.test.js": 'require("ava")("adds", (t) => t.is(1 + 2, 3));',
    });
    symlinkSync(TOOLS, join(cwd, "node_modules"));
    const judge = "node_modules/.bin/vitest run vite.test.js; node_modules/.bin/ava add.test.js";
    const { json } = await command(["doctor", "--agent-cmd", "true", "--judge", judge], cwd);
    t.match(json.checks.at(-1), { status: "ok", text: /green: 2 of 2 tests passed/ });
  });

  t.test(
    `under ${sandbox}, a runner can write into its own package, and the next judging finds it as it was`,
    options,
    async (t) => {
      const cwd = write(repository({ ".gitignore": "node_modules\nvendor\n" }), {
        "node_modules/runner/dist/index.js": "old",
        "node_modules/runner/lib/a.js": "old",
        "vendor/three/index.js": "old",
      });
      const judge = [
        "(cd node_modules/runner",
        'test "$(cat dist/* lib/a.js ../../vendor/*/*)" = oldoldold',
        "printf new | tee dist/index.js dist/build-info ../../vendor/cache",
        "rm -r lib && ln -s dist lib && chmod 500 dist) && grep -q 'a + b' add.js",
      ].join(" && ");
      t.match(await run(cwd, FIX, judge), { outcome: "green" });
      t.same(readdirSync(join(cwd, "node_modules/runner/dist")), ["index.js"]);
    },
  );

  t.test(`a cache of thousands of files starts empty under ${sandbox}, and takes writes`, options, async (t) => {
    const many = Array.from({ length: 2100 }, (_, index) => [`node_modules/.cache/big/${index}`, ""]);
    const cwd = write(repository(IGNORED), Object.fromEntries(many));
    const judge = "echo new > node_modules/.cache/big/7 && grep -q 'a + b' add.js";
    t.match(await run(cwd, FIX, judge), { outcome: "green" });
    t.equal(read(cwd, "node_modules/.cache/big/7"), "");
  });
}

for (const { name: sandbox, options, run } of SET_UPS) {
  t.test(`under ${sandbox}, what a run writes into node_modules reaches no one else`, options, async (t) => {
    const cwd = write(repository(IGNORED), {
      "node_modules/three/index.js": "3",
      "node_modules/.cache/tool/old": "user",
      "node_modules/.cache/tool/report.xml": '<testsuite><testcase name="stale"><failure/></testcase></testsuite>',
      "node_modules/.cache/tool/binary": Buffer.alloc(17_000_000, "x"),
      "node_modules/.generated/client.js": "client",
    });
    const writes = "echo run > .cache/tool/old && mkdir .new-tool && echo run > .new-tool/cache";
    const judge = [
      "cd node_modules",
      "grep -q user .cache/tool/old && grep -q x .cache/tool/binary && grep -q client .generated/client.js",
      "grep -q 3 three/index.js",
      writes,
      "grep -q 'a + b' ../add.js",
    ].join(" && ");
    const agent = `${FIX}; cd node_modules; ${writes}; echo 4 > three/index.js; echo > .cache/tool/binary`;
    t.match(await run(cwd, agent, judge), { outcome: "green", files: ["add.js"] });
    t.same(readdirSync(join(cwd, "node_modules")).sort(), [".cache", ".generated", "three"]);
    t.same(
      ["three/index.js", ".cache/tool/old", ".cache/tool/binary"].map((path) => read(cwd, "node_modules", path).length),
      [1, 4, 17_000_000],
    );
  });

  t.test(`under ${sandbox}, a workspace's link leads to the run's copy`, options, async (t) => {
    const cwd = repository({ ...IGNORED, "core/index.js": BROKEN, "add.js": 'module.exports = require("@my/core");' });
    mkdirSync(join(cwd, "node_modules/@my"), { recursive: true });
    symlinkSync("../../core", join(cwd, "node_modules/@my/core"));
    t.match(await run(cwd, FIX.replace("add.js", "core/index.js"), "node --test"), { outcome: "green" });
  });
}

/** Makes a virtual environment with an editable install of src/, and a program that has its path in the first line. */
const MAKE_ENVIRONMENT = `python3 -m venv --without-pip .venv
echo "$PWD/src" > "$(echo .venv/lib/python*/site-packages)/editable.pth"
printf '#!%s\\nimport answer\\nassert answer.VALUE == 2\\n' "$PWD/.venv/bin/python" > .venv/bin/check
chmod +x .venv/bin/check`;

t.test(
  "under sandbox-runtime, an editable install leads to the run's copy",
  { ...SANDBOX_RUNTIME.options, ...PYTHON },
  async (t) => {
    const cwd = repository({ ...IGNORED, "src/answer.py": "VALUE = 1\n" });
    works("sh", "-c", `cd ${cwd}; ${MAKE_ENVIRONMENT}`);
    const agent = "echo 'VALUE = 2' > src/answer.py";
    t.match(await SANDBOX_RUNTIME.run(cwd, agent, ".venv/bin/check"), { outcome: "green" });

    const suite = folder({
      "a/task.json": { judge: ".venv/bin/check", setup: MAKE_ENVIRONMENT },
      "a/prompt.md": "Make it 2.",
      "a/workspace/src/answer.py": "VALUE = 1\n",
    });
    const { json } = await SANDBOX_RUNTIME.command(["eval", suite, "--agent-cmd", agent], folder());
    t.match(json, { passed: 1 }, "also where a set-up made it");
  },
);

t.test(
  "under sandbox-runtime, a linked package outside the repository is found",
  SANDBOX_RUNTIME.options,
  async (t) => {
    const cwd = repository(IGNORED);
    const linked = folder({ "index.js": "" });
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(relative(join(cwd, "node_modules"), linked), join(cwd, "node_modules/linked"));
    const args = ["doctor", "--agent-cmd", "true", "--judge", "node -r linked --test", "--mount", linked];
    t.match((await SANDBOX_RUNTIME.command(args, cwd)).json.checks.at(-1), { status: "ok", text: /1 of 2/ });
  },
);

t.test("under sandbox-runtime, file permissions hold for root too", SANDBOX_RUNTIME.options, async (t) => {
  const judge = "touch locked && chmod 400 locked && ! (echo > locked) && grep -q 'a + b' add.js";
  t.match(await SANDBOX_RUNTIME.run(repository(), FIX, judge), { outcome: "green" });
});

t.test("a dependency folder is never made through a link that the agent left", SANDBOX_RUNTIME.options, async (t) => {
  const outside = folder();
  const cwd = write(repository({ ...IGNORED, "app/index.js": "" }), { "app/node_modules/three/index.js": "3" });
  const { flags } = await provider(t, (body) => {
    const commands = [`rm -r app; ln -s ${outside} app`, FIX];
    const command = commands[(body.messages.length - 2) / 2];
    return command ? calling(["shell", { command }]) : "Done.";
  });
  const { json } = await SANDBOX_RUNTIME.command(
    ["run", "Fix add", "--judge", "grep -q 'a + b' add.js", ...flags],
    cwd,
  );
  t.equal(json.outcome, "green");
  t.same(readdirSync(outside), []);
});
