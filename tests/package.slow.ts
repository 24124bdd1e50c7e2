import { execFile } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import t from "tap";
import { needsRedis, redis } from "./support/fleet.js";
import { folder, git, needsSandbox, ROOT, read, write } from "./support/world.js";

const { parquetWriteBuffer } = createRequire(import.meta.url)("hyparquet-writer");

// It installs from the registry twice, and builds three times.
t.setTimeout(1_500_000);

const run = async (cwd, ...argv) => (await promisify(execFile)("env", argv, { cwd })).stdout;
/** npm keeps the user's settings for the registry, and none of those that `npm test` and tap hand on. */
const npm = (cwd, ...args) =>
  run(
    cwd,
    "-u",
    "NODE_OPTIONS",
    "-u",
    "npm_config_local_prefix",
    "npm",
    ...args,
    "--no-audit",
    "--no-fund",
    "--prefer-offline",
  );

// The working tree as a repository of its own, so that nothing rebuilds the `dist` that other tests are using.
const source = folder();
for (const path of git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard", ":!poc/evidence").split(
  "\0",
))
  if (path && existsSync(path)) cpSync(path, join(source, path));
git(source, "init", "-q");
git(source, "add", "-A");
git(source, "commit", "-qm", "source");
symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));

/** Installs into an empty folder, and gives a shell of a user who is not root, at home in another. */
async function installed(spec) {
  const prefix = folder();
  const home = folder();
  await npm(prefix, "install", "--prefix", prefix, spec);
  for (const dir of [dirname(home), prefix, home]) chmodSync(dir, dir === home ? 0o777 : 0o755);
  const user = process.getuid() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
  const path = [join(prefix, "node_modules/.bin"), dirname(process.execPath), "/usr/bin:/bin"].join(":");
  const sh = (script) => run(home, "-i", `PATH=${path}`, `HOME=${home}`, ...user, "bash", "-ec", script);
  return { prefix, home, sh, json: async (script) => JSON.parse(await sh(`${script} --json`)) };
}

/** The commands that load dependencies of their own, or start other programs. */
async function everyKindOfWork(t, { home, sh, json }) {
  write(home, {
    "plan/n.txt": "1\n",
    "plan/PLAN.md": "- [ ] Two\n  judge: `grep -q 2 n.txt`\n",
    "guide.md": "# One\n\nBe brief.\n\n# Two\n\nBe kind.\n",
  });
  await sh(`cp -r plan planned; cd planned; git init -q; git config user.name test; git config user.email test@example.invalid
    git add -A; git commit -qm start`);
  const plan = "ralph run --plan PLAN.md --judge true --branch night --agent-cmd 'echo 2 > n.txt'";
  t.match(await json(`cd planned; ${plan}`), { stories: [{ outcome: "green", commit: /^[0-9a-f]{40}$/ }] });
  t.match(await json("ralph ablate guide.md --tasks ferries --agent oneshot --model sim"), {
    status: "complete",
    parts: [{ name: "One" }, { name: "Two" }],
  });
  t.match(await json("ralph evolve poc/evolve.json --max-runs 40"), { status: "complete", runsUsed: Number });

  const columnData = [
    { name: "question", data: ["One and one?"] },
    { name: "answer", data: ["2"] },
  ];
  writeFileSync(join(home, "table.parquet"), Buffer.from(parquetWriteBuffer({ columnData })));
  t.match(await json("ralph tasks import qa table.parquet --to questions"), { imported: 1 });

  await t.test("a worker", needsRedis(), async (t) => {
    const { url } = await redis(t);
    const queued = `ralph worker --queue ${url} >&2 & trap "kill $!" EXIT; ralph eval questions --model sim --queue ${url}`;
    t.match(await json(queued), { status: "complete", total: 1 });
  });
}

t.test("the tarball installs, and works from any folder for a user who is not root", needsSandbox(), async (t) => {
  const to = folder();
  await npm(source, "pack", "--pack-destination", to);
  const { prefix, home, sh, json } = await installed(join(to, readdirSync(to)[0]));
  const root = join(prefix, "node_modules/ralph-spine");
  const files = readdirSync(root, { recursive: true });
  t.same(
    files.filter((path) => /^(tests|src|\.ci|poc\/(evidence|bench))/.test(path)),
    [],
  );
  const code = files
    .filter((path) => /^dist\/.*\.(js|d\.ts)$/.test(path))
    .map((path) => read(root, path))
    .join();
  const { dependencies, optionalDependencies } = JSON.parse(read(root, "package.json"));
  t.same(
    Object.keys({ ...dependencies, ...optionalDependencies }).filter((name) => !code.includes(`"${name}`)),
    [],
  );
  const bundled = [...read(root, "dist/THIRD-PARTY.txt").matchAll(/^# (\S+) \d/gm)].map(([, name]) => name);
  t.same(
    bundled.filter((name) => name in dependencies),
    ["zod"],
    "no other dependency is bundled too",
  );
  const lazy = Object.keys(dependencies).map((name) => `await import("${name}");`);
  await t.resolves(run(root, "-u", "NODE_OPTIONS", "node", "--input-type=module", "-e", lazy.join("")), "each loads");

  await sh(
    `echo '{"tasks":"house-rules","model":"sim","arms":["gated-verbatim"],"lineages":1,"generations":2,"attempts":1}' > c.json`,
  );
  t.match(await json("ralph cohort c.json"), { status: "complete", sandbox: "bubblewrap" }, "a suite and the catalog");
  t.match(await sh("spine audit; spine report --format html"), /<!doctype html>/i);
  for (const [command, file] of [
    ["cohort", "m6"],
    ["evolve", "evolve"],
    ["evolve", "matrix"],
    ["probe", "probes/monitor"],
  ])
    t.match(await json(`ralph ${command} poc/${file}.json --dry-run`), { dryRun: true }, file);
  t.match(await json("ralph eval ferries --harness react --model sim"), { total: 18 }, "SQLite and QuickJS");
  await everyKindOfWork(t, { home, sh, json });

  t.test("a method of one's own type-checks and runs against it", async (t) => {
    cpSync("poc/halving.js", join(prefix, "mine.mjs"));
    const flags = "--tasks house-rules --harness none --harness poc/recall-facts --model sim";
    t.match(await json(`ralph method ${prefix}/mine.mjs ${flags}`), { result: { winner: "poc/recall-facts" } });
    const compilerOptions = {
      strict: true,
      allowJs: true,
      noEmit: true,
      module: "nodenext",
      typeRoots: [join(ROOT, "node_modules/@types")],
      types: ["node"],
    };
    write(prefix, {
      "tsconfig.json": { compilerOptions, files: ["mine.mjs", "wrong.mts"] },
      "wrong.mts": 'import type { Lab } from "ralph-spine";\nexport const wrong = (lab: Lab) => lab.run("a", "b");',
    });
    const { stdout } = await run(prefix, "-u", "NODE_OPTIONS", join(ROOT, "node_modules/.bin/tsc")).catch(
      (error) => error,
    );
    t.match(stdout, /^wrong\.mts\(2,.*'AnyHarness.*\n$/);
    await t.rejects(run(prefix, "node", "-e", 'import("ralph-spine/dist/ralph.js")'), /PATH_NOT_EXPORTED/);
  });

  t.test("the workflow's comparison gives a report to post", async (t) => {
    const [, step] = /name: Compare\n.*?run: \|\n(.*?)\n +- name/s.exec(read("docs/use/compare-harness.yml"));
    await sh(`git init -q repo; cd repo; export EMAIL=test@example.invalid; git config user.name test
      commit() { git add -A; git commit -qm "$1"; }
      echo '{"judge":"sh test.sh","model":"sim"}' > ralph.json; echo true > test.sh; echo 1 > n.js; commit start
      echo 'grep -q 2 n.js' > test.sh; echo 2 > n.js; commit "Make n two"
      export BASE=$(git rev-parse HEAD) RUNNER_TEMP=$HOME
      echo "Be brief." > AGENTS.md; commit "Add instructions"
      ${step}`);
    t.match(read(home, "report.md"), /inconclusive.*simulated/is);
  });
});

t.test("the build fails if a bundled package has no licence text", async (t) => {
  const copy = folder();
  for (const path of [".ci/build.js", "package.json", "src", "shell", "spine"])
    cpSync(join(source, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  write(copy, {
    "src/index.ts": 'export * from "bare";',
    "src/node_modules/bare/package.json": { name: "bare", version: "1.0.0", license: "MIT" },
    "src/node_modules/bare/index.js": "export const bare = 1;",
  });
  const build = () => run(copy, "-u", "NODE_OPTIONS", "node", ".ci/build.js");
  await t.rejects(build(), /bare is bundled, and has no licence text/);
  write(copy, { "src/node_modules/bare/LICENSE": "Do as you please." });
  await build();
  t.match(read(copy, "dist/THIRD-PARTY.txt"), "# bare 1.0.0 (MIT)\n\nDo as you please.");
});

t.test("a git URL installs, and both commands work", needsSandbox(), async (t) => {
  const user = await installed(`git+file://${source}`);
  const { json } = user;
  const { dir, head } = await json("ralph eval ferries --agent oneshot --model sim");
  t.match(await json(`spine verify ${dir} --head ${head}`), { ok: true });
  await everyKindOfWork(t, user);
});
