import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import initSqlJs from "sql.js";
import t from "tap";
import { file, imported, judged } from "../support/importing.js";
import { data, folder, needsData, ralph, read, spine } from "../support/world.js";

const { Database } = await initSqlJs();
const bytesOf = (script) => Buffer.from(new Database().run(script).export());
const PETS = "CREATE TABLE pets (name TEXT, age INTEGER); INSERT INTO pets VALUES ('Rex', 3), ('Tom', 1), ('Rex', 3);";

// `npm run bench:formats` judges all 2,400.
t.test("recorded Spider verdicts are reproduced", needsData("spider"), async (t) => {
  const [titles, ...all] = read(data("spider/predictions/verdicts.csv"))
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  // Every question that some model got wrong, and a sixth of the rest. The three models take turns to answer.
  const rows = all.filter((row, n) => row.slice(2).includes("0") || n % 6 === 0);
  const models = titles.slice(2).map((title) => read(data(`spider/predictions/${title}.txt`)).split("\n"));
  const answers = Array.from({ length: 1034 }, (_, position) => models[position % 3][position]);
  const ids = rows.map(([position]) => position).join();
  const { suite, json } = await imported("spider", data("spider/dev.json.gz"), "--ids", ids);
  t.match(json, { records: 1034, imported: rows.length });
  const { marks } = await judged(suite, file("predictions.txt", answers.join("\n")));
  t.equal(marks, rows.map(([position, , ...verdicts]) => (verdicts[position % 3] === "1" ? "G" : ".")).join(""));
});

t.test("BIRD's rule ignores order and repeats, and no query can write, hang or fill the memory", async (t) => {
  const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
  const queries = {
    'SELECT name, age * 1.0 FROM pets WHERE name <> "" GROUP BY 1 ORDER BY 1 DESC; -- done': "G",
    "SELECT age, name FROM pets": ".",
    "SELECT name, CAST(age AS TEXT) FROM pets": ".",
    "WITH x AS (SELECT 1) DELETE FROM pets RETURNING name, age": ".",
    "SELECT name, age FROM pets; DROP TABLE pets": ".",
    "PRAGMA hard_heap_limit = 1": ".",
    [`${endless} SELECT count(*) FROM n`]: ".",
    [`${endless} SELECT i, i FROM n`]: ".",
    PASS: ".",
    "SELECT * FROM pets": "G",
  };
  const question = (db_id) => ({
    question_id: 7,
    db_id,
    question: "Which pets?",
    evidence: "",
    SQL: "SELECT name, age FROM pets",
  });
  const source = folder({
    "dev.json": [question("gone"), ...Object.keys(queries).map(() => question("pets"))],
    "database/pets/pets.sqlite": bytesOf(PETS),
  });
  const { suite, json } = await imported("bird", join(source, "dev.json"));
  t.match(json, { imported: 10, skipped: 1 });
  const predictions = ["SELECT 1", ...Object.keys(queries)].map((query) => `${query}\t----- bird -----\tpets`);
  const answers = file("predict.json", { ...predictions });
  const result = await judged(suite, answers, "--judge-timeout", 2);
  t.equal(result.marks, Object.values(queries).join(""));
  t.equal((await spine(["audit", result.json.dir])).code, 0);
  t.ok(readFileSync(join(suite, ".data/pets/pets.sqlite")).equals(bytesOf(PETS)));
  t.match(
    (await judged(suite, file("short.json", { ...predictions.slice(1) }))).json.error,
    /10 answers.*11 records.*pair by position/,
  );

  const agent =
    "test -s database/pets.sqlite && grep -q 'CREATE TABLE pets' schema.sql && echo 'SELECT * FROM pets' > query.sql";
  t.match((await ralph(["eval", suite, "--ids", "1", "--agent-cmd", agent, "--json"])).json, { passed: 1, total: 1 });
  appendFileSync(join(suite, ".data/pets/pets.sqlite"), "x");
  t.match((await judged(suite, answers, "--ids", "1")).json.runs, [
    { outcome: "judge-fault", reason: /not the one that was imported/ },
  ]);
});

t.test("Spider's rule judges on every database of a folder, and minds the order where the gold does", async (t) => {
  const gold = [
    "SELECT DISTINCT name, age FROM pets",
    "SELECT name FROM pets ORDER BY age",
    "SELECT count(*) FROM pets",
  ];
  const source = folder({
    "dev.json": gold.map((query, n) => ({ db_id: "pets", question: `Question ${n}?`, query })),
    "database/pets/pets.sqlite": bytesOf(PETS),
    "database/pets/more.sqlite": bytesOf(`${PETS} INSERT INTO pets VALUES ('Ace', 9);`),
  });
  const { suite } = await imported("spider", source);
  const answers =
    "\ufeffSELECT age, name FROM pets WHERE age > = value\r\n\r\nSELECT name FROM pets\r\nSELECT 3\r\n\r\n";
  t.equal((await judged(suite, file("p.txt", answers))).marks, "G..");
});

t.test("the bundled text-to-SQL suite is sound, and runs offline", async (t) => {
  t.match(await ralph(["tasks", "check", "ferries", "--repeats", 2, "--json"]), {
    code: 0,
    json: { total: 18, sound: 18 },
  });
  t.match((await ralph(["eval", "ferries", "--model", "sim", "--json"])).json, {
    simulated: true,
    tags: { easy: { passed: 6 }, hard: { passed: 0 } },
  });
});

t.test("a gold query that fails is the judge's fault, and one that orders its rows is kept to", async (t) => {
  const task = (id, query) => ({
    [`${id}/task.json`]: { rule: "sql", write: ["query.sql"] },
    [`${id}/prompt.md`]: "Which?",
    [`${id}/workspace/schema.sql`]: PETS,
    [`${id}/hidden/gold.json`]: { query },
  });
  const suite = folder({ ...task("a", "SELECT age FROM nowhere"), ...task("b", "SELECT age FROM pets ORDER\nBY age") });
  const { json } = await judged(
    suite,
    ["a", "b"].map((id) => ({ id, answer: "SELECT age FROM pets" })),
  );
  t.same(
    json.runs.map(({ outcome }) => outcome),
    ["judge-fault", "red"],
  );
});
