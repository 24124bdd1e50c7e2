import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gunzipSync } from "node:zlib";
import t from "tap";
import { calculate } from "../../src/tasks/environments/arithmetic.js";
import { calls, played } from "../support/episodes.js";
import { file, imported, judged } from "../support/importing.js";
import { calling, chat, provider, textOf } from "../support/provider.js";
import { rootWith } from "../support/root.js";
import { blob, data, dataIn, folder, needsData, needsSandbox, ralph, write } from "../support/world.js";

const unzipped = (path) => JSON.parse(gunzipSync(readFileSync(data(path))));
const outputsIn = (dir) => dataIn(dir, "tool.used").map(({ output }) => blob(dir, output));
const trying = (suite, id, ...tries) =>
  judged(
    suite,
    tries.map((made) => ({ id, messages: calls(...made) })),
    "--ids",
    id,
    "--jobs",
    1,
  );

const AIRLINE = "tau-bench/historical_trajectories/gpt-4o-airline.json.gz";
t.test("the 200 recorded airline conversations each get their recorded reward", needsData(AIRLINE), async (t) => {
  const { suite } = await imported("tau", data(AIRLINE));
  const { json, marks } = await judged(suite, data(AIRLINE));
  const runs = unzipped(AIRLINE);
  const recorded = json.runs.map(
    ({ task, trial }) => runs.filter(({ task_id }) => `airline-${task_id}` === task)[trial],
  );
  t.equal(marks, recorded.map(({ reward }) => (reward ? "G" : ".")).join(""));
  t.same(
    [marks.length, ...Object.values(json.passAllK).map(({ rate }) => rate.toFixed(3))],
    [200, "0.420", "0.273", "0.220", "0.200"],
  );

  // The recordings say "province" where the database says "state", and Python writes 255.0.
  const plain = (text) => (/^[[{\d-]/.test(text) ? JSON.parse(text.replace('"province"', '"state"')) : text);
  const used = dataIn(json.dir, "tool.used");
  const ours = json.runs.flatMap(({ task, trial }) => used.filter(({ place }) => place === `eval/${task}/${trial}`));
  const theirs = recorded.flatMap(({ traj }) => traj.filter(({ role }) => role === "tool"));
  const differing = theirs.filter(
    ({ content }, index) => !isDeepStrictEqual(plain(content), plain(blob(json.dir, ours[index].output))),
  );
  t.same([ours.length, differing.map(({ name, content }) => `${name} ${content.slice(0, 100)}`)], [1164, []]);
});

const RETAIL = "tau2/trajectories/toolorchestra_retail_gpt-5_1trial.json.gz";
// `npm run bench:formats` judges all 114.
t.test(
  "recorded retail conversations are matched to their tasks, and the same ones fail",
  needsData(RETAIL),
  async (t) => {
    const { tasks, simulations } = unzipped(RETAIL);
    const failed = simulations
      .filter(({ reward_info }) => reward_info.reward === 0)
      .map(({ reward_info }) => reward_info.action_checks[0].action.action_id);
    const actionsOf = (task) => task.evaluation_criteria.actions;
    const failing = tasks.filter((task) => failed.includes(actionsOf(task)[0]?.action_id));
    // Every failure, and five passes for each tool.
    const passing = [...new Set(tasks.flatMap(actionsOf).map(({ name }) => name))].flatMap((tool) =>
      tasks.filter((task) => !failing.includes(task) && actionsOf(task).some(({ name }) => name === tool)).slice(0, 5),
    );
    const ids = [...new Set([...failing, ...passing].map(({ id }) => id))];
    const { suite } = await imported("tau", data(RETAIL), "--ids", ids.join());
    const { json } = await judged(suite, data(RETAIL));
    t.match(json, { passed: ids.length - 18, total: ids.length, answers: { renumbered: Number, unanswered: 0 } });
    t.same(
      json.runs
        .filter(({ outcome }) => outcome !== "green")
        .map(({ task }) => task)
        .sort(),
      failing.map(({ id }) => `retail-${id}`).sort(),
    );
    const listed = await imported("tau", data("tau2/retail/tasks.json.gz"), "--ids", "0,1,2,3,4,5");
    t.match(listed.json, { records: 114, imported: 3, reasons: { "a model must judge its assertions": 3 } });
  },
);

t.test("a DBBench question is judged on its answer, and a change on the table", async (t) => {
  const table = {
    table_name: "a b",
    table_info: { columns: [{ name: "Name" }, { name: "Size" }], rows: [["Ann", "1,200"]] },
  };
  const digest = hash(
    "md5",
    ["Ann,1,200", "O'Neil,3"]
      .map((row) => hash("md5", row).slice(0, 5))
      .sort()
      .join(),
  );
  const change = (statement) => ({
    description: "Add one.",
    table,
    type: ["INSERT"],
    label: [statement],
    answer_md5: `[('${digest}',)]`,
  });
  const source = [
    { description: "Size?", table, type: ["other"], label: ["1200.0"] },
    change("INSERT INTO `a b` VALUES ('O\\'Neil', \"3\")"),
    change("DELETE FROM `a b`"),
  ];
  const { suite, json } = await imported("dbbench", file("set.jsonl", source));
  t.match(json, { imported: 2, skipped: 1 });
  const sql = (statement) => ["sql", { statement }];
  const answer = (...values) => ["answer", { values }];

  const asked = await trying(
    suite,
    "db-0000",
    [sql("SELECT Size FROM `a b` WHERE Name = 'ANN'"), answer("1,200")],
    [answer(1200.02)],
    [answer(1200, 5)],
    [],
  );
  t.match([asked.marks, outputsIn(asked.json.dir).join()], [/^G\.\.\./, '"rows":[["1,200"]]']);
  const kept = await trying(suite, "db-0001", [
    sql("CREATE TABLE r AS SELECT random() AS n"),
    sql("SELECT n FROM r"),
    sql("SELECT n FROM r"),
  ]);
  t.equal(...outputsIn(kept.json.dir).slice(1), "what was written stays as it was written");
  const insert = sql("INSERT INTO `a b` VALUES ('O''Neil', 3)");
  const refused = ["ATTACH 'x' AS x", "PRAGMA hard_heap_limit = 1", "SELECT 1; DELETE FROM `a b`"].map(sql);
  const changed = await trying(
    suite,
    "db-0001",
    [...refused, insert],
    [insert, insert],
    [answer("done")],
    [sql("DROP TABLE `a b`")],
  );
  t.match(changed.marks, /G\.\.\.$/);
  t.equal(outputsIn(changed.json.dir).filter((text) => text.startsWith("Error: SQLite: expected")).length, 3);
});

t.test(
  "the shell keeps its state for an episode, hides the checks, and leaves its root as it was",
  needsSandbox(),
  async (t) => {
    const root = rootWith(["sh", "bash", "timeout", "head", "rm", "cat", "ls"], { "usr/keep": "", "root/keep": "" });
    const compare = [null, { language: "python", file: "check/integer-match.py" }];
    const source = file(
      "own.json",
      JSON.stringify([
        {
          description: "What is n?",
          create: { init: "echo 42 > /usr/n" },
          start: "cd /usr",
          evaluation: { check: compare, example: "cat /usr/n" },
        },
        { description: "Make /usr/made.", evaluation: { check: "test -f /usr/made", example: ": > /usr/made" } },
        {
          description: "Never set up.",
          create: { init: "useradd a" },
          evaluation: { check: compare, example: "echo 0" },
        },
        { description: "Staged elsewhere.", create: { init: { file: "init/gone.sh" } }, evaluation: { match: "x" } },
      ]),
    );
    t.match((await imported("os-interaction", source)).json.error, /needs --root/);
    const { suite, json } = await imported("os-interaction", source, "--root", root);
    t.match(
      [json, (await ralph(["tasks", "check", suite, "--repeats", 2, "--json"])).json],
      [{ skipped: 1 }, { sound: 2, total: 3 }],
    );

    const bash = (command) => ["bash", { command }];
    const answer = (text) => ["answer", { answer: text }];
    const asked = await trying(
      suite,
      "own-0",
      [bash("x=1; f() { cat n; }; exit 3"), bash("f; echo $x; ls -A /workspace"), answer(" 42")],
      [answer("PASS")],
      [bash("kill -9 -1"), answer("42")],
    );
    t.match([asked.marks, outputsIn(asked.json.dir)], [/^G\.\./, ["[exit code 3]", /^42\n1\n$/]]);
    t.equal((await trying(suite, "own-1", [bash(": > /usr/made"), answer("")], [answer("")])).marks, "G.");
    t.notOk(existsSync(join(root, "usr/made")));
    t.match((await trying(suite, "own-2", [answer("0")])).json.runs[0], {
      outcome: "judge-fault",
      reason: /init script failed.*useradd/,
    });
  },
);

t.test("a Python environment with reset and step is served through the bridge", async (t) => {
  const adapter = file(
    "walk.py",
    `class Walk:
    def __init__(self, goal): self.goal, self.at = goal, 0
    def reset(self):
        print("noise")
        return f"Walk to {self.goal}.", {}
    def step(self, action):
        self.at += int(action)
        return {"at": self.at}, 0.5 * (self.at <= self.goal), self.at >= self.goal, False, {}
def make(options): return Walk(options["goal"])
`,
  );
  const { suite } = await imported(
    "python-env",
    file("walks.jsonl", [{ id: "w", options: { goal: 2 }, actions: ["1", "1"] }]),
    "--adapter",
    adapter,
  );
  const act = (action) => calling(["act", { action }]);
  const won = await played(t, suite, [act("north"), act("1"), act("1"), act("1")]);
  t.match(
    [won.outcomes, won.bodies.length, textOf(won.bodies[2])],
    [["green"], 3, /Walk to 2\..*ValueError.*"at": 1/s],
  );
  t.match((await played(t, suite, [act("1"), chat("PASS")])).json.runs, [{ outcome: "red", score: 0.5 }]);
});

t.test(
  "research is over checked snapshots, keeps its sums, and holds its last turns and tokens for the answer",
  async (t) => {
    const report = `${"Filler on other things.\n".repeat(400)}Revenue was $120 million in 2024 and $100 million in 2023.\n`;
    const sources = folder({
      "acme/10-K.txt": report,
      SHA256SUMS: `\ufeff${hash("sha256", report).toUpperCase()} *./acme/10-K.txt\r\n\r\n`,
    });
    const questions = file("q.jsonl", [
      { Question: "By how much did revenue grow?", Rubric: [{ criteria: "It grew 20.0%" }] },
    ]);
    const { suite } = await imported("fab", questions, "--sources", sources);
    const answer = (source) =>
      calling([
        "answer",
        { answer: "It grew.", figures: [{ label: "growth", value: "20%", source, period: "FY2024" }] },
      ]);
    const working = [
      calling(["search", { query: "revenue" }]),
      calling(["calculate", { expression: "120 / 100", name: "ratio" }]),
      calling(["calculate", { expression: "(ratio - 1) * 10^2" }]),
    ];
    const { outcomes, bodies, json } = await played(
      t,
      suite,
      [...working, answer("memory"), answer("acme/10-K.txt")],
      "--turns",
      5,
    );
    const isTold = ({ messages }) => messages.at(-1).content.includes("Call answer now");
    t.same([outcomes, bodies.map(isTold)], [["green"], [false, false, false, true, true]]);
    t.same(new Set(bodies.map(({ tools }) => tools.length)), new Set([4]), "the list of tools never changes");
    const late = await played(t, suite, [working[0], answer("calculated")], "--turns", 2);
    t.equal(outputsIn(late.json.dir)[0], "Error: only answer may be called now.");
    t.match(outputsIn(json.dir), [
      /^acme\/10-K.txt, page 3: .*Revenue was \$120/,
      "ratio = 1.2",
      /^20$/,
      /no source "memory"/,
    ]);
    t.same((await played(t, suite, [chat("It grew 20%.")])).outcomes, ["red"]);

    const spender = await provider(t, (body) =>
      isTold(body) ? answer("calculated") : chat(null, { calls: [["search", { query: "revenue" }]], input: 3000 }),
    );
    const capped = await ralph([
      "eval",
      suite,
      ...spender.flags,
      "--max-tokens",
      1e6,
      "--run-max-tokens",
      60_000,
      "--json",
    ]);
    t.ok(capped.json.passed === 1 && spender.requests.length > 2 && spender.requests.length < 10);

    t.match(
      (await imported("fab", questions, "--sources", write(sources, { "more.txt": "x" }))).json.error,
      /more.txt is not in SHA256SUMS/,
    );
    const altered = folder({ "a.txt": "changed", SHA256SUMS: `${hash("sha256", "first")}  a.txt` });
    t.match((await imported("fab", questions, "--sources", altered)).json.error, /a.txt does not have its checksum/);
  },
);

t.test("the calculator does arithmetic and nothing else", async (t) => {
  t.same(
    ["2 + 3 * 4", "-2^2", "2^3^2", "(1 + 1) / -4", "round(max(1.234, 1), 2)", "010 + 1", "2*+-3"].map((text) =>
      calculate(text),
    ),
    [14, -4, 512, -0.5, 1.23, 11, -6],
  );
  for (const text of ["process.exit(1)", "1,200 + 1", "10 // 3", "1 / 0", "constructor", "(".repeat(999), "'1' + 1"])
    t.throws(() => calculate(text), text.slice(0, 20));
});
