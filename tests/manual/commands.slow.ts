import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "shell-quote";
import t from "tap";
import { adding, answering, proposal, ruledSuite } from "../support/evolving.js";
import { needsRedis, redis } from "../support/fleet.js";
import { calling, code, provider, roleOf, textOf } from "../support/provider.js";
import { toolsEnv } from "../support/tools.js";
import { BROKEN, FIX, FIXED, folder, git, ROOT, ralph, read, spine, start, until, write } from "../support/world.js";
import { PAGES } from "./pages.js";

const testOf = (name, claim) =>
  `require("node:test")("${name}", () => { const { add } = require("./add.js"); require("node:assert")(${claim}); });`;

/** It fixes `add`, drafts a test, and answers the suite's questions once its harness has the word that it proposes. */
const model = await provider(t, (body) => {
  const role = roleOf(body);
  const text = textOf(body);
  if (role === "extractor") return JSON.stringify({ rules: ["Run the tests first.", "Keep changes small."] });
  if (role === "checker") return JSON.stringify({ reason: "It does.", answer: "yes" });
  if (role === "proposer") return text.includes("MAGIC") ? proposal([], { layer: "model ability" }) : adding("MAGIC");

  if (text.includes("as a list of stories")) return "- [ ] Fix add";

  if (body.tools)
    return body.messages.some(({ role }) => role === "tool")
      ? "Done."
      : calling(["shell", { command: text.includes("doctor.txt") ? "echo ok >doctor.txt" : FIX }]);
  if (text.includes("add.js")) return code(FIXED);
  return answering(body);
});
const server = needsRedis().skip ? undefined : await redis(t);

/** The reader's home: a repository with a failing test and some history, and the files that the manual speaks of. */
function home() {
  const humaneval = {
    task_id: "HumanEval/0",
    prompt: "def one():\n",
    entry_point: "one",
    canonical_solution: "    return 1\n",
    test: "def check(f):\n    assert f() == 1\n",
  };
  const cwd = join(
    folder({ "repo/add.js": BROKEN, "repo/package.json": { scripts: { test: "node --test" } } }),
    "repo",
  );
  const commit = (message, files) => {
    write(cwd, files);
    git(cwd, "add", "-A");
    git(cwd, "commit", "-qm", message);
  };
  git(cwd, "init", "-q");
  commit("Start", { "AGENTS.md": "Be brief.\n", "package-lock.json": { lockfileVersion: 3, packages: { "": {} } } });
  commit("Make add add", { "add.js": FIXED, "add.test.js": testOf("adds", "add(1, 2) === 3") });
  commit("Break it", { "add.js": BROKEN });
  symlinkSync(join(ROOT, "poc"), join(cwd, "poc"));
  return write(cwd, {
    ".git/info/exclude": "poc\n",
    "ralph.json": { judge: "node --test", model: "openai/scripted", baseUrl: model.url, price: "1,1" },
    "my-skill/evals/evals.json": { evals: [{ id: 1, prompt: "Greet me.", expectations: ["It says hello."] }] },
    "AGENTS.md": "Be very brief.\n",
    "my-harness/AGENTS.md": "Be brief.\n",
    "results.csv": "task,before,after\na,0,1\nb,1,1\n",
    "trials.csv": "task,system,result\na,gpt-5,0\na,gpt-5-mini,1\n",
    ...Object.fromEntries(
      ["a", "b"].map((model) => [
        `inspect-${model}.json`,
        { status: "success", eval: { model }, samples: [{ id: 1, scores: { match: { value: "C" } } }] },
      ]),
    ),
    "small.json": { tasks: "house-rules", model: "sim", arms: ["fresh"], lineages: 1, generations: 4, attempts: 1 },
    "reviews.txt": "Fine.\n",
    "PLAN.md": "- [ ] Fix add\n  judge: `node --test`\n",
    "HumanEval.jsonl.gz": gzipSync(JSON.stringify(humaneval)),
    "samples.jsonl": { task_id: "HumanEval/0", completion: "    return 1\n" },
  });
}

const MODEL = `${model.flags.join(" ")} --price 1,1`;
const suite = ruledSuite({ train: 3, validation: 6, scorecard: 2 });
const STAND_INS = [
  ["parses two-digit years", "adds"],
  [/\.\.\/my-suite(?= --metric lint)/, ruledSuite({ task: 4 }, () => ({ checks: { lint: { command: "true" } } }))],
  [/\$M$/, "--model sim"],
  [/\.\.\/dbbench/, "stockroom"],
  [/--ids \$IDS/, "--ids add-s431"],
  [/(?<=^ralph ablate .*)\.\.\/((my-)?suite\b|functions-66 --trials 4)/, ruledSuite({ task: 6 })],
  [/(?<!--to )(\.\.\/(my-suite|suite|functions)|(OTHER-)?SUITE)\b/, suite],
  [/--model (?!sim)\S+/, MODEL],
  [/^ralph init$/, `ralph init --force --agent oneshot ${MODEL}`],
  [/\bREPO\b/, "."],
  [/ DIR /, " "],
  [/\.ralph\/EXPERIMENT/, "evolved"],
  [/--method label-free/, "$& --rounds 1 --branches 1 --out evolved"],
  [/--tokens \d+/, "--tokens 200"],
  [/redis:\S+/, server?.url],
  [/poc\/m6.json(?= --queue)/, "small.json"],
  [/(?<=(check|eval) )house-rules/, "house-rules --ids cache-key"],
  [/--trials \d/, "--trials 1"],
  [/(?<=^ralph plan .*)--to PLAN.md/, "--to DRAFT.md"],
  [/ --until 07:00/, ""],
];
/**
 * These are long, or need a real model, a CLI or passing tests, so they stop at the plan. The tests of their methods run
 * the like of them whole.
 */
const PLANNED = /^ralph \w+ poc\/(?!m6.json --queue|halving)|--agent (claude|codex)|stockroom|--selector|--synthesize/;
/** Tests of their own run these, which need a download or are too long to run twice. */
const ELSEWHERE = /^ralph (demo|selftest)$|textworld|game-suite|python-env/;

const EVOLUTION = ["ralph evolve --tasks SUITE"];
const IMPORT = ["ralph tasks import humaneval HumanEval.jsonl.gz --to ../humaneval"];
/** What the text before a command has had the reader do. */
const BEFORE = [
  [/^ralph (scorecard|controls|apply --dry-run)/, EVOLUTION],
  [/^ralph eval \.\.\/humaneval --answers/, IMPORT],
  [/^ralph rules/, ["ralph run 'Fix add.js' --learn"]],
  [/^spine show --run search/, EVOLUTION],
  // The example names the empty harness.
  [/^spine blob /, ["ralph eval SUITE --harness none"]],
  [/^spine show --run cohort/, ["ralph cohort small.json"]],
  [/^spine replay --resume/, ["ralph eval SUITE --max-usd 0.00001"]],
  [/^spine (?!replay --method)/, ["ralph eval SUITE --harness my-harness"]],
];
/** The scripted model can do none of these, so they end in an honest no. */
const REFUSED = /^ralph ask|--write-tests|my-agent/;
const ENDLESS = /^(ralph worker|spine view)/;

async function run(t, line, cwd) {
  const typed =
    STAND_INS.reduce((text, [from, to]) => text.replace(from, to), line) +
    (PLANNED.test(line) && !line.includes("--dry-run") ? " --dry-run" : "");

  const [command, ...args] = parse(typed);
  const options = { cwd, env: toolsEnv() };
  if (ENDLESS.test(line)) {
    const { child, output, done } = start(command, args, options);
    const isUp = () => /ready for|http:/.test(output.stdout + output.stderr);
    t.teardown(() => child.kill("SIGKILL") && done);
    await until(() => isUp() || child.exitCode !== null);
    return t.ok(isUp(), line, output);
  }
  if (line.startsWith("ralph run")) write(cwd, { "add.js": line.includes("--write-tests") ? FIXED : BROKEN });
  const { code, stdout, stderr } = await { ralph, spine }[command](args, options);
  t.equal(code, / 0.00001$|--proposer outside/.test(line) ? 3 : REFUSED.test(line) ? 1 : 0, line, {
    typed,
    stdout,
    stderr,
  });
}

async function runAll(t, lines) {
  const cwd = home();
  const done = new Set();
  for (const line of lines.filter((line) => !ELSEWHERE.test(line) && (server || !line.includes("--queue")))) {
    for (const first of BEFORE.find(([pattern]) => pattern.test(line))?.[1] ?? [])
      if (!done.has(first) && done.add(first)) await run(t, first, cwd);
    await run(t, line, cwd);
    done.add(line);
  }
}

for (const page of ["README.md", ...PAGES]) {
  const lines = [...read(page).matchAll(/^```sh\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.replace(/ +# .*/g, "").split(/\n| && /))
    .map((line) => line.replace(/^npx /, ""))
    .filter((line) => /^(ralph|spine) /.test(line));
  if (lines.some((line) => !ELSEWHERE.test(line))) t.test(`the commands in ${page} work`, (t) => runAll(t, lines));
}

async function examplesOf(t, command, ...words) {
  const { stdout } = await { ralph, spine }[command]([...words, "--help"]);
  const below = [
    ...stdout.split("Examples:")[0].matchAll(new RegExp(`^  ${[command, ...words].join(" ")} ([a-z-]+)`, "gm")),
  ];
  const examples = [];
  for (const [, word] of below)
    if (word !== "completion") examples.push(...(await examplesOf(t, command, ...words, word)));
  if (below.length > 0) return examples;
  const own =
    stdout
      .split("Examples:\n")[1]
      ?.trim()
      .split(/\n +(?=ralph |spine )/) ?? [];
  t.ok(own.length > 0, `${command} ${words.join(" ")} --help has an example`);
  return own.map((example) => example.replace(/\s+/g, " "));
}

for (const command of ["ralph", "spine"])
  t.test(`every example in the help of ${command} works`, async (t) => {
    for (const example of await examplesOf(t, command)) await runAll(t, [example]);
  });
