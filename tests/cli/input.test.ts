import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { SPINE_COMMANDS } from "../../src/cli/usage/spine.js";
import { describeUsageError } from "../../src/cli/usage-error.js";
import { code, provider } from "../support/provider.js";
import { addTask, dataIn, FIX, FIXED, folder, ralph, read, spine } from "../support/world.js";

t.jobs = 2;

t.test("bad flags exit 2 with their name, and nothing is spent or left behind", async (t) => {
  const { flags, requests } = await provider(t, () => "never");
  const suite = folder(addTask("a"));
  const cases = [
    [["--max-ussd", 1], /Unknown argument.*max-ussd\./],
    [["--max-usd", 0], /--max-usd: .*>0, but got 0/],
    [["--max-tokens", -1], /--max-tokens: .* but got -1/],
    [["--attempts", 0], /--attempts/],
    [["--attempts", 1.5], /--attempts/],
    [["--timeout", "ten"], /--timeout: expected number, but got "ten"/],
    [["--timeout", 1e10], /--timeout/],
    [["--judge-timeout", 0], /--judge-timeout/],
    [["--jobs", 0], /--jobs/],
    [["--trials"], /trials/],
    [["--seed", 1, "--seed", 2], /--seed is given more than once/],
    [["--price", "3"], /--price: expected IN,OUT/],
    [["--max-usd", 1], /price of openai\/scripted is not known.*--price/],
    [["--allow", "!test"], /--allow: .*no leading "!"/],
    [["--agent", "robot"], /--agent: expected one of/],
    [["--sandbox", "maybe"], /--sandbox/],
    [["--harness", "nowhere"], /nowhere: there is no such harness/],
  ];
  for (const [bad, message] of cases) {
    const cwd = folder();
    t.match(
      await ralph(["eval", suite, ...flags, ...bad], { cwd }),
      { code: 2, stderr: message, stdout: /^$/ },
      bad.join(" "),
    );
    t.same(readdirSync(cwd), []);
  }
  t.equal(requests.length, 0);
});

t.test("a model that cannot be used is refused with the fix", async (t) => {
  const refusal = async (...flags) => (await ralph(["eval", "house-rules", "--dry-run", ...flags])).stderr;
  t.match(await refusal(), /Name a model/);
  t.match(await refusal("--model", "antropic/x"), /Did you mean "anthropic"/);
  t.match(await refusal("--model", "anthropic/claude-sonnet-4-5"), /set ANTHROPIC_API_KEY/);
  t.match(await refusal("--model", "openai/not-in-the-table"), /--price IN,OUT/);
  t.match(await refusal("--model", "openai/x", "--base-url", "http://user:secret@127.0.0.1:1/v1"), /no password/);
});

t.test("a harness cannot express the judge, the budget or the model", async (t) => {
  for (const key of ["judge", "maxUsd", "model", "sandbox"]) {
    const harness = folder({ "harness.json": { [key]: 1 } });
    t.match(await ralph(["eval", "house-rules", "--model", "sim", "--harness", harness]), {
      code: 2,
      stderr: new RegExp(`harness.json: unknown key "${key}"`),
    });
  }
  const misplaced = folder({ "harness.json": { afterRed: ["remember"] } });
  t.match(await ralph(["eval", "house-rules", "--model", "sim", "--harness", misplaced]), {
    code: 2,
    stderr: /afterRed.*"recall"\|"stash"/,
  });
});

t.test("a bad task names its file and its fault", async (t) => {
  const cases = [
    [{ "task.json": '{\n"judge": "x"\n"a": 1}' }, /task\.json, line 3, column 1: not valid JSON/],
    [{ "task.json": '{"judge": "x", "judge": "y"}' }, /"judge" is given twice/],
    [{ "task.json": { judge: "x", timeouts: 5 } }, /unknown key "timeouts". Did you mean "timeoutS"/],
    [{ "task.json": {} }, /"judge".*missing/],
    [{ "task.json": "[".repeat(100_000) }, /nested more than/],
    [{ "task.json": Buffer.from('\ufeff{"judge": "x"}', "utf16le") }, /Save it as UTF-8/],
    [{ "prompt.md": null }, /prompt\.md: expected a file/],
    [{ "prompt.md": "\r\n" }, /it is empty/],
    [{ "notes/facts/a.md": "x" }, /folder named for its kind/],
    [{ "hidden/add.test.js": null, "hiden/add.test.js": "x" }, /Did you mean "hidden"/],
  ];
  for (const [files, message] of cases)
    t.match(await ralph(["eval", folder(addTask("a", files)), "--model", "sim"]), { code: 2, stderr: message });
});

t.test("files with a byte-order mark, CRLF or another letter case give the same contract as clean ones", async (t) => {
  const files = {
    "suite/a/task.json": '{\n"judge": "false"\n}\n',
    "suite/a/prompt.md": "One\nTwo\n",
    "suite/a/notes/fact/a.md": "One\n\nTwo\n",
    "harness/harness.json": '{\n"recallKinds": ["fact", "doc"]\n}\n',
    "harness/AGENTS.md": "One\nTwo\n",
    "harness/skills/s/SKILL.md": "One\nTwo\n",
  };
  const recase = (path) =>
    path
      .replace("AGENTS", "agents")
      .replace("SKILL", "Skill")
      .replace("notes/fact", "Notes/Fact")
      .replace("task.json", "Task.JSON");
  const saved = Object.fromEntries(
    Object.entries(files).map(([path, text]) => [recase(path), `\ufeff${text.replaceAll("\n", "\r\n")}`]),
  );
  const contractOf = async (cwd) => {
    const { json } = await ralph(["eval", "suite", "--harness", "harness", "--model", "sim", "--json"], { cwd });
    return dataIn(json.dir, "experiment.started")[0].contract;
  };
  t.same(await contractOf(folder(saved)), await contractOf(folder(files)));
});

t.test("--dry-run says what it would do, and does nothing", async (t) => {
  const { flags, requests } = await provider(t, () => code(FIXED));
  const cwd = folder();
  const result = await ralph(["eval", "house-rules", ...flags, "--price", "3,15", "--trials", 2, "--dry-run"], { cwd });
  t.match(result, { code: 0, stdout: /8 tasks x 2 trials: 16 runs[\s\S]*budget +\$5\.00;/ });
  t.same([requests.length, readdirSync(cwd)], [0, []]);
});

t.test("--out never takes over a folder that is in use", async (t) => {
  const suite = folder(addTask("a"));
  const mine = folder({ ".gitignore": "mine" });
  const evaluate = (out) => ralph(["eval", suite, "--agent-cmd", FIX, "--out", out]);
  t.match(await evaluate(mine), { code: 2, stderr: /not empty/ });
  t.same([read(mine, ".gitignore"), existsSync(join(mine, "spine.jsonl"))], ["mine", false]);
  const out = folder();
  t.equal((await evaluate(out)).code, 0);
  t.match(await evaluate(out), { code: 2, stderr: /already holds an experiment.*--resume/ });
  t.equal((await spine(["verify", out])).code, 0);
  t.match(await spine(["verify"]), { code: 2, stderr: /no experiment/ });
});

t.test("each command of spine that is given to ralph is pointed out as spine's", async (t) => {
  for (const [command] of SPINE_COMMANDS.map(({ synopsis }) => synopsis.split(" ")))
    t.equal(describeUsageError("Unknown command", "ralph", [command], []), `That is "spine ${command}".`);
});

t.test("a newcomer's slips get the way out", async (t) => {
  for (const [args, stderr] of [
    [["report"], /That is "spine report"/],
    [["run", "Fix", "the", "parser"], /needs quotes/],
    [["compare", "HEAD", "--tasks", "x"], /Say how B differs from A: name two harnesses/],
    [["eval", "ferries", "--model", "sim", "--harness", "typo/react"], /typo\/react/],
    [["evolve", folder()], /Name a suite with --tasks/],
  ])
    t.match(await ralph(args), { code: 2, stderr }, args[0]);
});
