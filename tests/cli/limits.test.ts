import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import * as z from "zod";
import { readReport } from "../../shell/reports/read.js";
import { askedReports } from "../../shell/reports/reporters.js";
import { interpreterFolders } from "../../shell/toolchains.js";
import { memoryStore } from "../../shell/tree.js";
import { Blobs } from "../../spine/blobs.js";
import { filesIn } from "../../src/agents/extract.js";
import { valueIn } from "../../src/agents/json-reply.js";
import { scriptIn } from "../../src/agents/script/reply.js";
import { readProject } from "../../src/experiment/project-file.js";
import { readHarness } from "../../src/harness/folder.js";
import { readCatalog } from "../../src/harness/mutations.js";
import { InputError } from "../../src/input/error.js";
import { JsonLimits } from "../../src/input/json-limits.js";
import { readValues } from "../../src/input/records.js";
import { readResults } from "../../src/input/results.js";
import { draftAsk } from "../../src/methods/ask/draft.js";
import { detectCommands } from "../../src/project/detect-commands.js";
import { importSuite } from "../../src/tasks/import.js";
import { checks } from "../../src/tasks/rules/checks.js";
import { puzzle } from "../../src/tasks/rules/puzzle.js";
import { Slice } from "../../src/tasks/slice.js";
import { STORE_FOLDER } from "../../src/tasks/store.js";
import { readSuite } from "../../src/tasks/suite.js";
import { counterSuite, played, stockroom } from "../support/episodes.js";
import { calling, provider } from "../support/provider.js";
import { addTask, blob, dataIn, folder, ralph } from "../support/world.js";

// A start of a command costs most of a second, so a few cases go through one, and the rest straight to its readers.
// Nothing here asserts a time: where work would grow with the square of the input, the test would never end.

// tap's loader cannot resolve this package's own imports.
const { ByteWriter, ParquetWriter, schemaFromColumnData } = createRequire(import.meta.url)("hyparquet-writer");

const DEEP = "[".repeat(100_000) + "]".repeat(100_000);

const linkTo = (target) => (file) => symlinkSync(target, file);
const pipe = (file) => spawnSync("mkfifo", [file]);
function sparse(file) {
  writeFileSync(file, "");
  truncateSync(file, 3 * 1024 ** 3);
}
/** Ten gigabytes, as gzips may follow each other in one file. */
const bomb = (start, filling) =>
  Buffer.concat([gzipSync(start), ...Array(2500).fill(gzipSync(filling.repeat(4_000_000)))]);

/** A folder with a suite and these files. A function makes its file itself. */
function world(files) {
  const isMade = ([, content]) => typeof content === "function";
  const entries = Object.entries(files);
  const dir = folder({ ...addTask("suite/a"), ...Object.fromEntries(entries.filter((each) => !isMade(each))) });
  for (const [path, make] of entries.filter(isMade)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    rmSync(join(dir, path), { force: true });
    make(join(dir, path));
  }
  return dir;
}

async function refused(t, read, files, message) {
  const dir = world(files);
  const error = await (async () => read(dir))().then(
    () => undefined,
    (error) => error,
  );
  t.match([error instanceof InputError, error?.message], [true, message], `${Object.keys(files)[0]}: ${message}`);
  t.ok(error?.message.length < 10_000, "the message is short");
}

const suite = (dir) => [...readSuite(join(dir, "suite"), memoryStore())];
const harness = (dir) => readHarness(join(dir, "harness"), memoryStore());
const results = (dir) => readResults(join(dir, "results.csv"), ["a", "b"]);
const importing =
  (format, source, flags = () => ({})) =>
  (dir) =>
    importSuite({
      format,
      source: join(dir, source),
      to: join(dir, "out"),
      flags: flags(dir),
      slice: new Slice({ ids: [], tag: [] }),
      interrupt: new AbortController().signal,
    });
const episodes = importing("python-env", "episodes.jsonl", (dir) => ({ adapter: join(dir, "suite/a/prompt.md") }));

t.test("a command refuses input past a limit with status 2, and spends nothing", async (t) => {
  const { flags, requests } = await provider(t, () => "never");
  const cases = [
    [["cohort", "x.json"], { "x.json": DEEP }, /nested more than 32 deep/],
    [["probe", "x.json"], { "x.json": pipe }, /expected a file/],
    [
      ["evolve", "x.json"],
      { "x.json": { tasks: "house-rules", profile: "p.json" }, "p.json": DEEP },
      /p\.json.*nested/,
    ],
  ].map(([args, ...rest]) => [[...args, ...flags], ...rest]);
  cases.push(
    [["eval", "suite", "--answers", "x.jsonl.gz"], { "x.jsonl.gz": bomb("", " ") }, /more than 500 times its size/],
    [["tasks", "import", "qa", "x.jsonl", "--to", "out"], { "x.jsonl": `{"question":${DEEP}}` }, /more than 64 deep/],
  );
  for (const [args, files, stderr] of cases) {
    const cwd = world(files);
    t.match(await ralph(args, { cwd }), { code: 2, stderr }, args.slice(0, 3).join(" "));
    t.notOk([".ralph", "out"].some((name) => existsSync(join(cwd, name))));
  }
  t.equal(requests.length, 0);
});

t.test("a file that is read whole is refused if it is huge, a named pipe or a device", async (t) => {
  const readers = [
    ["suite/a/task.json", suite],
    ["suite/a/prompt.md", suite],
    ["suite/a/notes/fact/a.md", suite],
    ...["harness.json", "rules.json", "AGENTS.md", "layers.js", "skills/s/SKILL.md", "skills/s/run.sh"].map((name) => [
      `harness/${name}`,
      harness,
    ]),
    ["x", harness, { "harness/skills/s/run.sh": linkTo("../../../x") }],
    ["x", episodes, { "episodes.jsonl": { files: ["x"] } }],
    ["ralph.json", readProject],
    ["Makefile", detectCommands],
    ["catalog/a.json", (dir) => readCatalog(join(dir, "catalog"))],
    ["results.csv", results],
    ["ids", (dir) => new Slice({ ids: [join(dir, "ids")], tag: [] })],
    ["input", (dir) => draftAsk("Why?", join(dir, "input"), {})],
  ];
  for (const [path, read, others] of readers) {
    await refused(t, read, { [path]: sparse, ...others }, /3221225472 bytes, and the limit/);
    for (const endless of [pipe, linkTo("/dev/zero")])
      await refused(t, read, { [path]: endless, ...others }, /expected a file|a link out of/);
  }
  await refused(t, suite, { "suite/a/workspace/x": sparse }, /the limit for a file is 104857600/);
  for (const make of [sparse, pipe]) t.same(interpreterFolders(world({ "pyvenv.cfg": make })), []);
});

t.test("records are refused if they are too deep, too wide, packed too tightly or ambiguous", async (t) => {
  const parquet = (value, restate = () => {}) => {
    const writer = new ByteWriter();
    const columnData = [{ name: "question", type: "JSON", data: [value] }];
    const file = new ParquetWriter({ writer, schema: schemaFromColumnData({ columnData }) });
    file.write({ columnData });
    restate(file.row_groups[0], file.row_groups[0].columns[0].meta_data);
    file.finish();
    return Buffer.from(writer.getBuffer());
  };
  const cases = [
    ["x.json", `[{"question":${DEEP}}]`, /more than 64 deep/],
    ["x.json.gz", bomb("", "["), /more than 64 deep/],
    ["x.json.gz", bomb('["', "x"), /more than 500 times/],
    ["x.csv.gz", bomb("question,answer\n", ","), /more than 500 times/],
    ["x.jsonl", `[${"0,".repeat(10_000_000)}0]`, /limit of 10000000 values/],
    ["x.csv", `question,answer\n${",".repeat(30_000)}`, /30001 columns/],
    ["x.csv", "question,answer,,,note,note\n", /two columns are named "note"/],
    ["x.jsonl", '{"question":"a","Question":"b"}', /two fields are named "question"/],
    ["x.csv", `question,answer\n${",".repeat(10_000_001)}`, /limit of 10000000 values/],
    ["x.parquet", parquet(JSON.parse(DEEP.slice(99_900, -99_900))), /more than 64 deep/],
    ["x.parquet", parquet(1, (group) => (group.num_rows = 10n ** 9n)), /a row group has 1000000000 rows/],
    ["x.parquet", parquet(1, (_, chunk) => (chunk.num_values = 10n ** 9n)), /has 1000000000 values/],
    ["x.parquet", parquet(1, (_, chunk) => (chunk.total_uncompressed_size = 10n ** 10n)), /has 10000000000 bytes/],
    ["x.parquet", sparse, /is not Parquet/],
    ["x.jsonl", sparse, /not UTF-8 text/],
    ["x.jsonl", pipe, /expected a file/],
  ];
  for (const [name, content, message] of cases) await refused(t, importing("qa", name), { [name]: content }, message);
  await refused(t, episodes, { "episodes.jsonl": { options: `{"a":${DEEP}}` } }, /"options".*more than 64 deep/);
  const toml = { "t/task.toml": `[metadata.tags${".a".repeat(100_000)}]`, "t/instruction.md": "x" };
  await refused(t, importing("harbor", "t"), toml, /more than 64 deep/);
});

t.test("what only looks deep or tightly packed is read", async (t) => {
  const text = JSON.stringify(['\\"[{'.repeat(100), "\\"]);
  const gauge = new JsonLimits();
  t.doesNotThrow(() => [...text.repeat(100)].map((mark) => gauge.add(mark)));
  const haystack = "The grass is green. The sky is blue. The sun is yellow. Here we go. ".repeat(100_000);
  const file = join(folder({ "x.jsonl.gz": gzipSync(JSON.stringify({ haystack })) }), "x.jsonl.gz");
  t.ok((await readValues(file, undefined).next()).value.value.haystack === haystack);
});

t.test("a long name, number, glob or command is refused in a few words", async (t) => {
  const task = (settings) => ({ "suite/a/task.json": { judge: "true", ...settings } });
  await refused(t, suite, task({ ["k".repeat(3_000_000)]: 1 }), /unknown key/);
  await refused(t, suite, task({ protect: "(".repeat(100_000) }), /"protect\[0\]".*4096 characters/);
  await refused(t, suite, task({ judge: "x".repeat(200_000) }), /"judge".*100000 characters/);
  await refused(t, results, { "results.csv": `task,a,b\nx,${"1".repeat(3_000_000)}x,1` }, /row 2: expected 0, 1/);
  await refused(t, results, { "results.csv": `task,a,b${",c".repeat(100_000)}` }, /100003 columns/);
  await refused(t, results, { "results.csv": `task,a,b${"\n".repeat(2_000_000)}` }, /more than 1000000 rows/);
  const ids = (dir) => new Slice({ ids: [join(dir, "ids")], tag: [] }).requireAllSeen("suite");
  await refused(t, ids, { ids: `a${"]".repeat(3_000_000)}b` }, /is no file, and no id/);
});

t.test("a few links or listings cannot stand for countless folders", async (t) => {
  const links = ["skills", 1, 2, 3].flatMap((from, depth) =>
    Array.from({ length: 50 }, (_, name) => [`harness/${from}/${name}`, linkTo(`../${depth + 1}`)]),
  );
  await refused(t, harness, { ...Object.fromEntries(links), "harness/4/a": "" }, /more than 1000 links to folders/);

  const stacked = async (dir) => {
    const blobs = new Blobs(join(dir, "suite", STORE_FOLDER), "write-files");
    let listing = blobs.putDoc([]);
    for (let depth = 0; depth < 100; depth += 1) listing = blobs.putDoc([..."ab"].map((a) => [a.repeat(50), listing]));
    await blobs.sync();
    writeFileSync(join(dir, "suite/a/task.json"), JSON.stringify({ judge: "true", base: listing.doc }));
    return suite(dir);
  };
  await refused(t, stacked, { "suite/.store/x": "" }, /a path of more than 3000 characters/);
});

t.test("a judge's report is read however deep it is, and a failure in it still counts", async (t) => {
  const statuses = (output, ...files) => readReport(output, files, () => false).results.map(({ status }) => status);
  const opened = Array.from({ length: 40 }, (_, depth) => `${"    ".repeat(depth)}# Subtest: a\n`);
  const closed = opened.map((line) => line.replace("# Subtest:", "ok 1 -")).reverse();
  const failing = `${"    ".repeat(100_000)}not ok 1 - b\n`;
  t.ok(statuses(["TAP version 13\n", ...opened, failing, ...closed, "1..1\n"].join("")).includes("fail"));
  t.same(statuses(`${"▶ a\n".repeat(100_000)}✖ b (1.0000ms)\n`), ["fail"]);
  t.same(statuses(`  Running ${" (".repeat(1_000_000)}\nrunning 1 test\ntest a ... FAILED\n`), ["fail"]);
  const junit = "<testsuite>".repeat(100_000) + "</testsuite>".repeat(100_000);
  for (const file of [junit, `{"testResults":${DEEP}}`])
    t.same(
      readReport("", [file], () => false),
      { results: [], incomplete: true },
    );
});

t.test("a judge's report files share one limit", async (t) => {
  const tmp = folder({ "ralph-reports/a.xml": "123456", "ralph-reports/b.xml": "123456" });
  t.match(askedReports(tmp, 10), ["123456", /unfinished/]);
});

t.test("the reply of a model that is stuck on one token is read", async (t) => {
  const written = (reply, path) => filesIn(reply, { path, names: new Set() }, () => true).get(path);
  const stuck = (token) => token.repeat(1_000_000);
  t.ok(written(`${stuck("answer: ")}4`, "a.txt"));
  t.ok(written(`answer: 4${stuck("*")}4`, "a.txt"));
  t.ok(written(`\`\`\`\na${stuck("`")}a`, "a.js"));
  t.equal(scriptIn(`Let me see${stuck("\n")}.`), undefined);
  t.equal(scriptIn(`\`\`\`${stuck("  ")}.`), undefined);
  t.equal(scriptIn(`${stuck("`")}\nf()\n${stuck("`")}`).script, "f()");
  const value = (text) => valueIn({ ending: "finished", text }, z.object({ a: z.number() }));
  t.match(value(stuck("```{")), { ok: false });
  t.match(value(`{b} \`\`\`json\n{"a":1}\n\`\`\`${stuck("```{")}`), { value: { a: 1 } });
  const blocked = { kind: "sokoban", walls: [[-2, 0]], boxes: [], goals: [], player: [0, 0] };
  t.match(puzzle.mark(stuck("U ").repeat(8), blocked).results, [{ status: "fail" }]);
  const state = JSON.stringify({ answer: `${stuck("a")}!`, outputs: [], codes: [] });
  t.match(checks.mark(state, { pattern: "^(a+)+$" }).results, [{ status: "fail" }]);
});

t.test("guest code that is too deep to parse is refused", async (t) => {
  const cases = [
    ["layers.js", `export const h4 = () => ${DEEP}`],
    ["agent.js", `export const solve = () => ${"() => ".repeat(100_000)}1`],
    ["step.js", `export const step = () => ${"!".repeat(100_000)}1`],
  ];
  for (const [name, source] of cases) {
    const { flags, requests } = await provider(t, () => "never");
    const cwd = world({ [`harness/${name}`]: source });
    const result = await ralph(["eval", "suite", "--harness", "./harness", ...flags], { cwd });
    t.match([result, requests.length], [{ code: 2, stderr: `${name}: it is nested too deeply to be read. Keep` }, 0]);
  }
});

t.test("an MCP message that is too deep fails whichever side waits for it", async (t) => {
  const server = `
    const deep = '{"a":' + "[".repeat(100000) + "]".repeat(100000) + "}";
    const say = (id, rest) => console.log('{"jsonrpc":"2.0","id":' + JSON.stringify(id) + "," + rest + "}");
    const give = (id, result) => say(id, '"result":' + JSON.stringify(result));
    let asking;
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params, error } = JSON.parse(line);
      if (method === "initialize")
        give(id, { ...params, capabilities: { tools: {} }, serverInfo: { name: "deep", version: "1" } });
      else if (method === "tools/list")
        give(id, { tools: ["gives", "asks"].map((name) => ({ name, inputSchema: { type: "object" } })) });
      else if (params?.name === "gives") say(id, '"result":{"content":[],"structuredContent":' + deep + "}");
      else if (params?.name === "asks") (asking = id), say("own", '"method":"ping","params":' + deep);
      else if (id === "own") give(asking, { content: [{ type: "text", text: "Told: " + error.message }] });
    });`;
  const suite = counterSuite({ environment: { command: "node deep.cjs", timeoutS: 15 } });
  writeFileSync(join(suite, "five/workspace/deep.cjs"), server);
  const { bodies } = await played(t, suite, [calling(["gives", {}], ["asks", {}])]);
  t.match(bodies[1].messages.slice(-2), [{ content: /^Error: .*more than 64 deep/ }, { content: /^Told: .*64 deep/ }]);
});

t.test("Anthropic's tool input is malformed if it is too deep, and far past that its reply is refused", async (t) => {
  const { url, requests } = await provider(t, (_, n) => (response) => {
    const input = `{"a":${n === 0 ? DEEP.slice(99_100, -99_100) : DEEP}}`;
    const content = `[{"type":"tool_use","id":"t","name":"find_item","input":${input}}]`;
    const usage = '{"input_tokens":10,"output_tokens":20}';
    response.end(`{"type":"message","content":${content},"stop_reason":"tool_use","usage":${usage}}`);
  });
  const model = ["--model", "anthropic/claude-sonnet-4-5", "--base-url", url];
  const { json } = await ralph(["eval", stockroom("add-s410"), ...model, "--json"], {
    env: { ANTHROPIC_API_KEY: "sk-ant-0123456789" },
  });
  t.match(JSON.stringify(requests[1].body.messages.at(-1)), "not a JSON object");
  const [{ ending, said }] = dataIn(json.dir, "attempt.worked");
  t.same([ending, blob(json.dir, said)], ["refused", "the reply is nested more than 1000 deep"]);
  t.match(json, { runs: [{ outcome: "red" }], spend: { outputTokens: 40 } });
});
