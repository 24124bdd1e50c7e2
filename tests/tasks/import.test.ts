import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import Papa from "papaparse";
import t from "tap";
import { FORMATS } from "../../src/tasks/formats/formats.js";
import { file, imported, jsonl, judged } from "../support/importing.js";
import { provider, textOf } from "../support/provider.js";
import { data, everythingIn, folder, needsData, onlyPrograms, ralph, read, spine, write } from "../support/world.js";

// tap's loader cannot resolve this package's own imports.
const { parquetWriteBuffer } = createRequire(import.meta.url)("hyparquet-writer");

const QUESTIONS = [
  { id: "sum", question: "Two lines,\nand 2 + 2?", answer: "4", match: "numeric", tags: "=cmd()" },
  { id: "-town", question: "Which; town?", answer: "Köln", match: "exact", tags: "places" },
];

t.test("a file gives the same suite however it was saved", async (t) => {
  const loud = QUESTIONS.map((row) =>
    Object.fromEntries(Object.entries(row).map(([key, cell]) => [key.toUpperCase(), cell])),
  );
  const columnData = Object.keys(QUESTIONS[0]).map((name) => ({ name, data: QUESTIONS.map((row) => row[name]) }));
  const suites = await Promise.all(
    Object.entries({
      "clean.jsonl": jsonl(QUESTIONS),
      "windows.jsonl": `\ufeff\n${jsonl(loud).replaceAll("\n", "\r\n \r\n")}`,
      "list.json.gz": gzipSync(JSON.stringify(QUESTIONS, null, 2)),
      "sheet.csv":
        `\ufeffMy questions;;\n\n${Papa.unparse(loud, { delimiter: ";", newline: "\n" })}\n;;;;\n`.replaceAll(
          "\n",
          "\r\n",
        ),
      "table.parquet": Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 1 })),
    }).map(async ([name, content]) => everythingIn((await imported("qa", file(name, content))).suite)),
  );
  t.match(suites[0], /Köln/);
  t.equal(new Set(suites).size, 1);
});

t.test("a CSV that spans many reads loses no row", async (t) => {
  const rows = Array.from({ length: 60 }, (_, n) => ({
    question: `"é${n}",\r\n${"x".repeat(n === 20 ? 200_000 : 4500)}`,
    answer: n,
  }));
  const { suite, json } = await imported("qa", file("many.csv", Papa.unparse(rows)));
  t.equal(json.imported, 60);
  t.ok(
    rows.every(({ question }, n) =>
      read(suite, `q-${String(n).padStart(4, "0")}`, "prompt.md").startsWith(question.replace("\r", "")),
    ),
  );
});

t.test("bad input names the file and the record, and leaves no suite", async (t) => {
  const good = { question: "Why?", answer: "So." };
  const many = jsonl(Array.from({ length: 200 }, (_, id) => ({ id, ...good })));
  const cases = [
    ["qa", "a.jsonl", [good, { question: "Why?" }], /a.jsonl, line 2: "answer".*missing/],
    ["humaneval", "a.jsonl", [good], /line 1: "task_id".*Is this the right format/],
    ["qa", "a.jsonl.gz", gzipSync(many).subarray(0, -20), /a.jsonl.gz, record \d+: the gzip is cut off/],
    ["qa", "a.json", JSON.stringify([good, good]).slice(0, -5), /a.json, record 2: it is cut off/],
    ["qa", "a.parquet", "PAR1 and no more", /a.parquet, record 1: it is cut off, or is not Parquet/],
    [
      "qa",
      "a.jsonl",
      [
        { id: "a/b", ...good },
        { id: "A-b", ...good },
      ],
      /line 2: the id "A-b".*earlier record/,
    ],
    ["qa", "a.jsonl", [good, { id: "../x", ...good }], /line 2: the id "..\/x" cannot name a task/],
    ["qa", "a.csv", "question,answer\nWhy?,So,there\n", /row 2: it has more cells/],
    ["qa", "a.csv", "question;answer;match\nHow many?;1,250;numeric\n", /row 2: the comma in 1,250 may/],
    ["qa", "a.csv", "question,answer,match\nWhy?,(,pattern\n", /row 2: .*regular expression/],
    ["qa", "a.csv", Buffer.from("question,answer\nCaf\xe9?,So\n", "latin1"), /not UTF-8/],
    ["qa", "a.jsonl", [good], /--ids: "7" is no file, and no id/, "--ids", "0,7"],
    ["qa", "a.csv", "question,answer,match\nHow many?,#DIV/0!,numeric\n", /row 2: expected one number/],
    ["qa", "a.csv", "question,answer,match\nHow many?,2^10,numeric\n", /row 2: expected one number/],
    ["spyder", "a.jsonl", [good], /Did you mean "spider"/],
  ];
  for (const [format, name, content, error, ...flags] of cases) {
    const { code, json, suite } = await imported(format, file(name, content), ...flags);
    t.match({ code, ...json, left: readdirSync(dirname(suite)).length }, { code: 2, error, left: 0 });
  }
  const mine = folder({ "notes.txt": "Mine." });
  t.match(await ralph(["tasks", "import", "qa", file("a.jsonl", [good]), "--to", mine]), {
    code: 2,
    stderr: /there already/,
  });
});

t.test("a folder's files keep their splits, and ids select a slice", async (t) => {
  const source = folder({ "train.jsonl": jsonl(QUESTIONS.slice(0, 1)), "test-00000.jsonl": jsonl(QUESTIONS.slice(1)) });
  t.same((await imported("qa", source)).json.splits, { scorecard: 1, train: 1 });
  t.same(readdirSync((await imported("qa", source, "--ids", file("ids.txt", "\ufeffsum\r\n\r\n"))).suite), [
    ".import.json",
    "sum",
  ]);
});

t.test("an id may be a folder's name, and an empty answer fails where a patch was wanted", async (t) => {
  const task = { "task.json": { judge: "test -f done" }, "prompt.md": "Do it." };
  const cwd = folder();
  for (const id of ["a", "b"]) write(join(cwd, id), task);
  const answers = file("a.csv", "id,patch\na,\n");
  const { json } = await ralph(["eval", ".", "--ids", "a", "--answers", answers, "--json"], { cwd });
  t.match(json, { total: 1, runs: [{ task: "a", outcome: "red" }] });
});

t.test("answers are judged with no model, process or sandbox, and give pass@k by tag and a safe export", async (t) => {
  const { suite } = await imported(
    "qa",
    file("q.jsonl", [...QUESTIONS, { id: "left", question: "Left?", answer: "out" }]),
  );
  const answers = file("a.csv", "ID,Answer\nsum,4\nsum,PASS\n-town,Köln\n-town,Köln\nother,1\n");
  const { json, code } = await ralph(["eval", suite, "--answers", answers, "--json"], {
    env: { PATH: onlyPrograms() },
  });
  t.match(
    { code, ...json },
    { code: 0, passed: 3, total: 6, spend: { calls: 0 }, answers: { unanswered: 1, unmatched: 1 } },
  );
  t.same([json.passAtK[1].rate, json.passAtK[2].rate, json.passAllK[2].rate], [0.5, 0.666667, 0.333333]);
  t.match(json.tags["=cmd()"], { tasks: 1, passAtK: { 2: { rate: 1, interval: [0.206549, 1] } } });
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true, verdicts: 6 });

  const { stdout } = await spine(["export", json.dir]);
  const rows = Papa.parse(stdout.trim(), { header: true }).data;
  t.same([rows.map(({ green }) => green).join(""), rows[0].task, rows[4].tags], ["110010", "'-town", "'=cmd()"]);
  const to = join(folder(), "runs.jsonl");
  await spine(["export", json.dir, "--to", to]);
  t.match(JSON.parse(read(to).split("\n")[4]), { task: "sum", trial: 0, green: 1, score: 1, tags: ["=cmd()"] });
  t.match(await judged(suite, answers, "--model", "sim"), { code: 2 });
  t.equal(
    (
      await judged(
        suite,
        [
          { id: "sum", answer: null },
          { id: "sum", answer: 4 },
        ],
        "--ids",
        "sum",
      )
    ).marks,
    ".G",
  );
  t.match((await judged(suite, [{ id: "none", answer: 1 }])).json.error, /none of its 1 answers/);
});

t.test("a long text reaches the model whole, its reply is scored, and a comparison can weigh the score", async (t) => {
  const text = `${"A line of the log.\n".repeat(4000)}The last line.`;
  const records = Array.from({ length: 12 }, (_, id) => ({
    id,
    context_window_id: id,
    context_window_text: text,
    context_window_text_with_labels: "GOLD",
    question: `How many of kind ${id}?`,
    answer: "[40]",
    answer_type: "ANSWER_TYPE.NUMERIC",
  }));
  const { suite } = await imported("oolong", file("o.jsonl", records));
  t.equal(everythingIn(suite).split("The last line.").length, 2, "the text is stored once");
  const { flags } = await provider(t, (body) =>
    /MAGIC.*The last line/s.test(textOf(body)) ? "I count: 41" : "I count: 4",
  );
  const compare = (...more) =>
    ralph(["compare", "none", folder({ "AGENTS.md": "MAGIC" }), "--tasks", suite, ...flags, "--json", ...more]);
  t.match((await compare()).json, { decision: "inconclusive", gain: 0, metric: "green" });
  const { json } = await compare("--metric", "score");
  t.match(json, { decision: "better", rates: { b: 0.75 }, metric: "score" });
  t.equal((await spine(["audit", json.dir])).code, 0);
  const exported = await spine(["export", json.dir, "--format", "jsonl", "--side", "B"]);
  t.match(JSON.parse(exported.stdout.split("\n")[0]), { side: "b", trial: 0, green: 0, score: 0.75 });
  t.match((await judged(suite, [{ id: 0, full_answer: "42", answer: "40" }], "--ids", "0")).json, {
    passed: 0,
    score: { rate: 0.5625 },
  });
});

t.test("finance answers are scored gated and ungated, and labelled unofficial", async (t) => {
  const rubric = [
    { criteria: "Sales were $12.5 million", modifiers: { severity: 1, category: "must_pass" } },
    { criteria: "The margin was 31.2%", modifiers: { severity: 3 } },
    { criteria: "Says that it grew" },
  ];
  const rows = [rubric, rubric.slice(2)].map((criteria, n) => ({
    Question: `How was year ${n}?`,
    Rubric: JSON.stringify(criteria),
  }));
  const { suite, json } = await imported("fab", file("public.csv", Papa.unparse(rows)));
  t.match(json, { imported: 1, skipped: 1 });
  t.match((await judged(suite, [{ question: "How was year 0?", answer: "31.2%" }])).json, {
    score: { rate: 0 },
    subscores: { ungated: { rate: 0.75 } },
    caveats: [/^Unofficial/],
  });
});

t.test(
  "LongCoT's templates without a verifier are counted, and its references are green",
  needsData("longcot"),
  async (t) => {
    const { suite, json } = await imported("longcot", data("longcot"));
    t.match(json, { records: 507, imported: 305, skipped: 202 });
    const ids =
      "logic/Dungeon_easy_1,logic/PackagingMinWaste_easy_1,cs/HM_easy_1,cs/MCM_easy_1,cs/DistMem_easy_1,chess/101,chess/301";
    t.match((await ralph(["tasks", "check", suite, "--ids", ids, "--json"])).json, { total: 7, sound: 7 });
    const replies = [
      ["chess", "391365"],
      ["math", "391365"],
      ["chess", "PASS"],
    ];
    const answers = replies.map(([domain, text]) => ({
      question_id: "301",
      domain,
      response_text: `solution = ${text}`,
    }));
    t.equal((await judged(suite, answers, "--ids", "chess/301")).marks, "G.");
  },
);

t.test("a task.json that mixes up a rule, a judge or a place is refused", async (t) => {
  for (const [settings, error] of [
    [{ rule: "exact", judge: "true" }, /starts no command/],
    [{ rule: "numeric" }, /gold.json: "answer": expected number/],
    [{ judge: "true", root: "/" }, /holds your home or the suite/],
    [{ judge: "true", python: "/etc/passwd" }, /no Python/],
    [{ judge: "true", data: { here: "gone" } }, /expected a folder/],
  ]) {
    const suite = write(folder(), {
      "a/task.json": settings,
      "a/prompt.md": "Why?",
      "a/hidden/gold.json": { answer: "So." },
    });
    t.match(await ralph(["tasks", "check", suite]), { code: 2, stderr: error });
  }
});

t.test("one large group widens an interval as the single draw that it is", async (t) => {
  const rows = Array.from({ length: 12 }, (_, id) => ({
    id,
    question: `Is it ${id}?`,
    answer: "yes",
    group: id < 10 ? "one" : "",
  }));
  const { json } = await judged((await imported("qa", file("q.jsonl", rows))).suite, rows);
  t.same(json.passAtK[1], { rate: 1, interval: [0.268743, 1] }, "Wilson's for 144/102 draws");
});

t.test("the help of tasks import names every format", async (t) => {
  const words = (await ralph(["tasks", "import", "--help"])).stdout.split(/[\s,]+/);
  t.same(
    [...FORMATS.keys()].filter((name) => !words.includes(name)),
    [],
  );
});
