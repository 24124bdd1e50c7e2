import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import ts from "typescript";
import { JUDGE_VERSION } from "../../src/tasks/judge-rules.js";
import { changedBuild, sourcesIn } from "../support/changed-build.js";
import { adding, evolved, forged, proposal } from "../support/evolving.js";
import { dataIn, folder, ROOT, ralph, read, spine, write } from "../support/world.js";

const STORED = join(ROOT, "tests/fixtures/format-1");

/** Prompts and reasons are in these. What is left out is worded when a result is printed, or is a rule of the judge. */
const WORDED = ["src/methods", "src/lab", "src/runners", "src/agents", "src/harness"];
const ALSO_WORDED = ["src/record/words.ts", "src/tasks/leaks.ts", "src/input/json.ts"];
const PRINTS_RESULTS = /\/(summary|report|attribution)\.ts$/;
const SENTENCE = /\b[a-z]+ [a-z]+\b/i;

/** Puts two more words into every piece of text that has a few. Gives how many it changed. */
function reword(root, path) {
  const source = ts.createSourceFile(path, read(root, path), ts.ScriptTarget.Latest, true);
  const ends = [];
  const visit = (node) => {
    const isText = ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node);
    const found = isText && SENTENCE.exec(node.getText());
    if (found) ends.push(node.getStart() + found.index + found[0].indexOf(" "));
    ts.forEachChild(node, visit);
  };
  visit(source);
  const text = ends
    .sort((a, b) => b - a)
    .reduce((all, at) => `${all.slice(0, at)} please kindly${all.slice(at)}`, source.text);
  write(root, { [path]: text });
  return ends.length;
}

let reworded = 0;
const root = changedBuild((copy) => {
  for (const path of [...WORDED.flatMap((dir) => sourcesIn(copy, dir)), ...ALSO_WORDED])
    if (!PRINTS_RESULTS.test(path)) reworded += reword(copy, path);
  // A later judge, which finds no test in any output and lets no edit through.
  const rules = "src/tasks/judge-rules.ts";
  const later = `{ guardOf: (task, store) => ({ ...guardOf(task, store), screen: () => ({ judged: new Map(), kept: new Map(), dropped: [] }) }),
    graderOf, takeReading, reportOf: () => ({}), silenceOf, verdictOf, judge: judgeAndConfirm },`;
  write(copy, { [rules]: read(copy, rules).replace("\n];\n", `\n${later}\n];\n`) });
});

/** Every stored spine in one folder, and what the released commands printed for them there. */
function unpackAll() {
  const cwd = folder();
  execFileSync("tar", ["-xzf", join(STORED, "reasons.tar.gz"), "-C", cwd]);
  for (const name of Object.keys(JSON.parse(read(STORED, "results.json")))) {
    mkdirSync(join(cwd, name));
    execFileSync("tar", ["-xzf", join(STORED, `${name}.tar.gz`), "-C", join(cwd, name)]);
  }
  return cwd;
}

async function outputOf(line, cwd, from) {
  const [command, ...args] = line.split(" ");
  const { code, stdout } = await { ralph, spine }[command]([...args, "--json"], { cwd, root: from });
  return { code, json: JSON.parse(stdout.replaceAll(cwd, "HERE").replaceAll(from ?? ROOT, "ROOT")) };
}

t.test("the copy is reworded, and has a later judge", async (t) => {
  t.ok(reworded > 500, `${reworded} texts`);
  const args = ["eval", "house-rules", "--model", "sim", "--json"];
  const { dir } = (await ralph(args, { root })).json;
  t.equal(dataIn(dir, "experiment.started")[0].contract.judgeVersion, JUDGE_VERSION + 1);
  t.match((await spine(["show", dir, "--run", dataIn(dir, "run.started")[0].place])).stdout, "please kindly");
  t.match(await spine(["audit", dir]), {
    code: 2,
    stderr: new RegExp(`version ${JUDGE_VERSION + 1} of the rules.*Upgrade`),
  });
});

t.test(
  "every stored spine of format 1 replays, audits and applies as released, also with all text reworded",
  async (t) => {
    const today = unpackAll();
    const later = unpackAll();
    for (const [line, released] of Object.entries(JSON.parse(read(today, "outputs.json")))) {
      const now = await outputOf(line, today);
      // The release gave one variant's green to the other.
      if (line.startsWith("spine replay custom-variants")) {
        t.match(now.json.harnesses, [
          { name: "05d3207a", passed: 1, total: 1 },
          { name: "f26484bb", passed: 0, total: 1 },
        ]);
        released.json.harnesses = now.json.harnesses;
      }
      t.hasStrict(now, released, line);
      t.strictSame(await outputOf(line, later, root), now, `reworded: ${line}`);
    }
  },
);

t.test("an evolution of today's format replays and applies when its prompts and reasons are reworded", async (t) => {
  const replies = [
    adding("Mind train-0."),
    proposal([{ path: "x.js", old: "", new: "x" }]),
    adding("Be kind."),
    adding("MAGIC"),
  ];
  const { json, cwd } = await evolved(t, replies, ["--harness", "none"]);
  t.same(
    json.proposals.map(({ fate }) => fate),
    ["leak", "undeclared-surface", "dropped", "adopted"],
  );
  t.same(
    dataIn(json.dir, "decision.made").flatMap(({ decision }) => decision.detail?.code ?? []),
    ["leak", "not-editable", "not-ahead"],
  );
  const replayed = await spine(["replay", json.dir, "--json"], { root });
  t.match(replayed, { code: 0, json: { promoted: json.champion } });
  t.match(replayed.json.proposals[2].detail, "please kindly", "the sentence is made by the report");
  t.match(await ralph(["apply", json.dir, "--to", "champion", "--json"], { cwd, root }), { json: { applied: true } });
});

t.test("a format-1 sentence stands for any reason, but not for the lack of one", async (t) => {
  const dir = forged(join(unpackAll(), "check-problems"), (events) => {
    events.find(({ data }) => data.decision?.problems?.length > 0).data.decision.problems = [];
  });
  t.match(await spine(["audit", dir, "--json"]), { code: 1, json: { ok: false } });
});

t.test("the advice that rests on a format-1 sentence is still given", async (t) => {
  t.match((await spine(["replay", "mine-red-reference"], { cwd: unpackAll() })).stdout, "Where references are red");
});
