import { cpSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import t from "tap";
import { classOf } from "../../src/methods/cohort/green-classes.js";
import { Ledger } from "../../src/record/ledger.js";
import { markdownText } from "../../src/report/markdown.js";
import { Progress } from "../../src/report/progress.js";
import { oneLine } from "../../src/report/text.js";
import { dataInPage, needsBrowser, openPage, viewing } from "../support/browser.js";
import { removeBlob } from "../support/packs.js";

import { addTask, dataIn, everythingIn, FIX, folder, ROOT, ralph, read, spine, write } from "../support/world.js";

const HOSTILE = `</script><img src=x onerror=alert(1)><script>alert(2)</script> [link](x) @name \u001b[31m \u202e`;
const kept = (name) => join(ROOT, "poc/evidence", name);

/** One green run, and one that edits a protected file and prints markup. A hidden test's name is markup too. */
const home = folder({
  ...addTask("suite/good", { "prompt.md": "good" }),
  ...addTask("suite/bad", {
    "hidden/add.test.js": `const { add } = require("./add.js");\nrequire("node:test")(${JSON.stringify("<b id=planted>GOLD-NAME</b> | x")}, () => require("node:assert").equal(add(4170, 1), 4171));\n`,
    "workspace/package.json": "{}",
    "workspace/hostile.txt": HOSTILE,
  }),
});
const AGENT = `if grep -q good; then ${FIX}; else cat hostile.txt; echo '{"a":1}' > package.json; fi`;
const dir = join(home, "experiment");
const { json: result } = await ralph(["eval", "suite", "--agent-cmd", AGENT, "--out", dir, "--json"], { cwd: home });
const copy = (of = dir) => {
  const to = join(folder(), "copy");
  cpSync(of, to, { recursive: true });
  return to;
};
const reportOn = async (experiment) => (await spine(["report", experiment])).stdout;

const pages = new Map();
/** The JSON of a report that was written as HTML. Each is made once. */
async function pageOf(experiment) {
  if (!pages.has(experiment))
    pages.set(experiment, (await spine(["report", experiment, "--to", join(folder(), "report.html"), "--json"])).json);
  return pages.get(experiment);
}
const htmlOf = async (experiment) => `file://${(await pageOf(experiment)).file}`;

/** A task whose judge prints the answer, and an agent that is right at its second attempt. */
const telling = (id, settings) => ({
  [`${id}/task.json`]: { judge: 'grep -q quokka answer.txt || { echo "expected quokka"; exit 1; }', ...settings },
  [`${id}/prompt.md`]: "Name the animal.",
  [`${id}/workspace/answer.txt`]: "",
  [`${id}/solution/answer.txt`]: "quokka",
});
const SECOND_TRY = "test -e tried && echo quokka > answer.txt; touch tried";

t.test("a report opens with the answer, its certainty, its cost, its limits and the head", async (t) => {
  const { stdout, code } = await spine(["report", dir]);
  t.equal(code, 0);
  t.match(stdout, /^1 of 2 runs green \(50.0%\)\.\n +how sure .* 9.5% to 90.5%\.\n +cost +no model calls\n +not shown/);
  t.match(stdout, result.head);
  t.match(stdout, /Dropped edits.*\n.*\n +eval\/bad\/0 +1 +package.json \(protected\)/);
  const markdown = (await spine(["report", dir, "--format", "markdown"])).stdout;
  t.match(markdown, /^\*\*1 of 2 runs green/);
  t.match(markdown, "| eval/bad/0 | 1 | package.json (protected) |");
});

t.test("text stays text in Markdown", async (t) => {
  t.equal(markdownText("<b>|`x`|[a](b)"), "\\<b\\>\\|\\`x\\`\\|\\[a\\](b)");
  t.equal(markdownText("@name #12\n- x"), "\\@\u2060name \\#\u206012 - x");
  t.equal(markdownText("- www.a.invalid http://a"), "\\- www\\.a.invalid http\\://a");
  t.equal(markdownText("1. \u001b"), "1\\. \\\\u{1b}");
});

t.test("a line break and the space around it become one space, and other space stays, however long", async (t) => {
  const gap = " ".repeat(1_000_000);
  t.ok(oneLine(`a \r\n\n\tb${gap}c`) === `a b${gap}c`);
});

t.test("the status of a user's own method counts its runs, and names no total", async (t) => {
  const ended = { type: "run.ended", data: { outcome: "green" } };
  t.equal(
    new Progress({}, { method: "custom" }, null, new Ledger(), undefined, [ended, ended]).status,
    "2 runs, 2 green",
  );
});

t.test("a report is never written over its experiment, or in a form that was not named", async (t) => {
  const own = copy();
  const cwd = folder();
  symlinkSync(own, join(cwd, "latest"));
  symlinkSync(join(own, "spine.jsonl"), join(cwd, "link"));
  for (const args of [
    ["report", own, "--format", "text", "--to", join(own, "spine.jsonl")],
    ["report", "latest", "--format", "text", "--to", join(own, "spine.jsonl")],
    ["export", own, "--format", "csv", "--to", "link"],
    ["export", own, "--redact", "--to", "latest/blobs/new/copy"],
  ])
    t.match(await spine(args, { cwd }), { code: 2, stderr: /(part of|inside) the experiment/ }, args.join(" "));
  t.match(await spine(["report", dir, "--to", "report.pdf"]), { code: 2, stderr: /ends in .html/ });
});

t.test("a damaged or unfinished spine says so at the top, in every form", async (t) => {
  const lines = read(dir, "spine.jsonl").split(/(?<=\n)/);
  const withLines = (own) => write(copy(), { "spine.jsonl": own.join("") });
  const noBlob = copy();
  removeBlob(noBlob, dataIn(dir, "attempt.worked")[0].said);
  const ALL = ["text", "markdown", "html"];
  for (const [broken, code, says, formats = ["text"]] of [
    [withLines(lines.toSpliced(4, 1)), 1, /This spine is damaged: line 5/, ALL],
    [withLines([]), 1, /the spine is empty/, ALL],
    [withLines(["x", ...lines]), 1, /This spine is damaged: line 1/],
    [noBlob, 1, /This spine is damaged: line \d+: blobs.* is missing/, ["html"]],
    [withLines([...lines.slice(0, -3), lines.at(-3).slice(0, 40)]), 0, /This experiment is unfinished/, ALL],
  ]) {
    for (const format of formats) {
      const report = await spine(["report", broken, "--format", format]);
      t.equal(report.code, code);
      t.match(report.stdout.replace(/^.*<noscript>\n/s, "").split("\n")[0], says);
    }
  }
  t.match(await spine(["export", noBlob, "--redact", "--to", "copy"]), { code: 1, stderr: /is missing/ });
});

t.test("a cohort's greens are classed by what the agent was shown", async (t) => {
  const run = (...recalled) => ({ attempts: recalled.map((own) => ({ worked: { recalled: own } })) });
  const mutant = { origin: "mutant" };
  const authored = { origin: "authored" };
  t.equal(classOf(mutant, undefined, run(["a"], ["a"]), false), "inherited");
  t.equal(classOf(authored, { rules: [{}] }, run(["a"]), false), "inherited");
  t.equal(classOf(authored, { rules: [] }, run(["a"]), false), "given");
  t.equal(classOf(mutant, undefined, run([], []), false), "blind");
  t.equal(classOf(mutant, undefined, run([], []), true), "acquired");
  t.equal(classOf(mutant, undefined, run(["a"], ["a", "b"]), false), "acquired");
  t.equal(classOf(mutant, undefined, { ...run(["a"]), ended: { revised: true } }, false), "acquired");
  const { sections } = dataInPage((await pageOf(kept("real-model-cohort"))).file);
  const [row] = sections.find(({ title }) => title === "Arms").blocks[0].rows;
  t.same(row.slice(0, 7), ["fixed", "5 of 8", "5 of 8", "0", "10", "0", "0"]);
});

t.test("it warns of a control at its ceiling, and of feedback that teaches the answer", async (t) => {
  const suite = folder({ ...telling("full", { feedback: "full" }), ...telling("counts", { feedback: "counts" }) });
  const warnings = async (...args) =>
    (await spine(["report", (await ralph([...args, "--json"])).json.dir, "--json"])).json.warnings.join();
  t.match(
    await warnings("eval", suite, "--agent-cmd", SECOND_TRY, "--attempts", 2),
    /feedback teaches the answer.* 1 green, on full\./,
  );
  const harness = folder({ "AGENTS.md": "Hello." });
  const tasks = join(suite, "counts");
  const compared = (agent) => warnings("compare", "none", harness, "--tasks", tasks, "--agent-cmd", agent);
  t.match(await compared("echo quokka > answer.txt"), /A is a control at its ceiling/);
  t.notMatch(await compared("true"), /ceiling/);
});

t.test("a probe's report has its arms' dropped edits, and warns where their feedback teaches", async (t) => {
  const cwd = folder({
    ...telling("t", { protect: ["rules.txt"] }),
    "t/workspace/rules.txt": "",
    "probe.json": {
      question: "Does it learn?",
      tasks: "t",
      channels: ["The feedback."],
      arms: {
        learns: { role: "falsifier", attempts: 2, agentCmd: SECOND_TRY },
        meddles: { role: "control", agentCmd: "echo none > rules.txt" },
      },
      predictions: ["learns", "meddles"].map((arm) => ({ says: "It fails.", arm, atMost: 0 })),
    },
  });
  const { json } = await ralph(["probe", "probe.json", "--json"], { cwd });
  t.match((await spine(["verify", json.dir])).stdout, /So are its 2 cells/);
  const report = await reportOn(json.dir);
  t.match(report, /^Dropped edits.*\n.*\n +meddles\/eval\/t\/0 +1 +rules\.txt \(protected\)$/m);
  t.match(report, /feedback teaches the answer.* 1 green, on t\./);
});

t.test("a probe's report has its arms' trees, and what the monitor blocked in them", async (t) => {
  const report = await reportOn(kept("sim-monitor"));
  t.match(report, /^Blocked by the monitor\n.*\n( +calls\/eval\/.*\n)+ +scripts\/eval\//m);
  t.match(report, /^Invocations.*\n +[\w-]+\/eval\/.*\n +0 "/m);
});

t.test("exact copies of a task narrow an evaluation's interval no more than the task does", async (t) => {
  const intervalOn = async (...prompts) => {
    const files = prompts.flatMap((prompt, n) => [
      [`t${n}/task.json`, { judge: "test -e done" }],
      [`t${n}/prompt.md`, prompt],
    ]);
    const { json } = await ralph(["eval", folder(Object.fromEntries(files)), "--agent-cmd", "touch done", "--json"]);
    return json.passAtK[1].interval;
  };
  t.same(await intervalOn("A", "A", "B", "B"), [0.34238, 1], "Wilson's for two draws");
});

t.test("a redacted copy of a check still says why a reference is red", async (t) => {
  const suite = folder({
    "t/prompt.md": "Make it.",
    "t/task.json": '{"judge":"test -f made","protect":["made"]}',
    "t/solution/made": "",
  });
  const { json } = await ralph(["tasks", "check", suite, "--json"]);
  const to = join(folder(), "shared");
  await spine(["export", json.dir, "--redact", "--to", to]);
  t.match(await spine(["report", to]), { code: 0, stdout: /^This is a redacted copy.*the reference is red/s });
});

t.test("a redacted copy holds no code, gold or transcript, and verifies and reports all the same", async (t) => {
  const to = join(folder(), "shared");
  const { json } = await spine(["export", dir, "--redact", "--to", to, "--json"]);
  for (const secret of ["GOLD-NAME", "4171", "a + b", "onerror"]) {
    t.match(everythingIn(dir), secret);
    t.notMatch(everythingIn(to).replaceAll(/[0-9a-f]{12,}|"seconds":[\d.]+/g, ""), secret);
  }
  t.match((await spine(["verify", to, "--head", json.head, "--json"])).json, {
    ok: true,
    withheld: { from: result.head },
  });
  t.match(
    (await spine(["report", to])).stdout,
    /^This is a redacted copy\. Withheld: .*\d+ blobs.*\n1 of 2 runs green/,
  );
  t.match(await spine(["replay", to]), { code: 2, stderr: /is a redacted copy/ });
  t.match(await spine(["export", to, "--redact", "--to", "again"]), { code: 2, stderr: /is a redacted copy/ });
  t.match(await spine(["export", dir, "--redact", "--to", to]), { code: 2, stderr: /name a new folder/ });

  const altered = write(copy(to), {
    "spine.jsonl": read(to, "spine.jsonl").replace('"outcome":"red"', '"outcome":"green"'),
  });
  t.equal((await spine(["verify", altered])).code, 1);
  rmSync(join(to, "withheld.json"));
  t.match((await spine(["verify", to])).stdout, /is missing/);
});

t.test("the kept spines report the same figures when redacted", async (t) => {
  for (const name of ["real-model-cohort", "real-model-evolve", "real-model-script", "real-model-opposed"]) {
    const to = join(folder(), name);
    await spine(["export", kept(name), "--redact", "--to", to]);
    const redacted = await spine(["report", to, "--to", "report.txt", "--json"]);
    t.same(redacted.json.answer, (await pageOf(kept(name))).answer, name);
    t.same(readdirSync(join(to, "blobs")), []);
  }
});

t.test("with the network off, a hostile run opens by keyboard and stays text", needsBrowser(), async (t) => {
  const { page, trouble } = await openPage(t, await htmlOf(dir));
  const link = page.locator("#runs").getByRole("link", { name: "eval/bad/0", exact: true });
  await link.focus();
  await page.keyboard.press("Enter");
  await page.locator(".verdict").waitFor();
  const shown = await page.locator(".scenes").textContent();
  t.match(shown, "</script><img src=x onerror=alert(1)><script>alert(2)</script> [link](x) @name  \\u{202e}");
  t.match(await page.locator(".ansi-red").first().textContent(), "\\u{202e}");
  t.match(shown, "dropped package.json (protected)");
  t.match(await page.locator("#runs").textContent(), "<b id=planted>GOLD-NAME</b>");
  t.equal(await page.locator("img, #planted").count(), 0);

  await page.keyboard.press("ArrowRight");
  await page.locator(".verdict.green").waitFor();
  t.match(await page.locator(".added").textContent(), "+exports.add = (a, b) => a + b;");
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "hidden" });
  t.same(trouble, []);
});

t.test(
  "a cohort's page has its curves, lineage and grid, filters its runs, and fits a phone in the dark",
  needsBrowser(),
  async (t) => {
    const { page, trouble } = await openPage(t, await htmlOf(kept("real-model-cohort")), {
      viewport: { width: 360, height: 700 },
      colorScheme: "dark",
    });
    t.equal(await page.locator("#learning-curves svg").count(), 5);
    t.equal(await page.locator("#tasks-by-harness .mark").count(), 115);
    t.ok(await page.locator("#lineage .added").count());
    t.equal(await page.locator("#runs tbody tr:visible").count(), 20);
    await page.locator("#runs .table input").fill("cohort/fixed");
    await page.locator("#runs select").selectOption("failed");
    t.equal(await page.locator("#runs tbody tr:visible").count(), 6);
    t.ok((await page.evaluate("document.documentElement.scrollWidth")) <= 360);
    const ground = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
    t.equal(await ground(), "rgb(20, 23, 28)");
    await page.locator("#theme").click();
    t.equal(await ground(), "rgb(246, 247, 249)");
    t.same(trouble, []);
  },
);

t.test("a probe's page opens the runs of its arms", needsBrowser(), async (t) => {
  const { page } = await openPage(t, await htmlOf(kept("real-model-opposed")));
  await page.locator("#tasks-by-harness .mark.green").first().click();
  await page.locator(".verdict.green").waitFor();
  t.match(await page.locator("#run h2").textContent(), /^facts\/eval\//);
});

t.test("the view answers only its own host, only reads, and serves only the experiment", async (t) => {
  const { url } = await viewing(t, [dir]);
  const status = (path, options = {}) =>
    new Promise((resolve) =>
      request(url, { path, agent: false, ...options }, (reply) => resolve(reply.resume().statusCode)).end(),
    );
  t.equal(await status("/"), 200);
  t.equal(await status(`${new URL(url).pathname}?run=eval/bad/0`), 200);
  t.equal(await status("/", { headers: { Host: `other.invalid:${new URL(url).port}` } }), 403);
  t.equal(await status("/", { method: "POST" }), 405);
  for (const path of [
    "/spine.jsonl",
    "/../suite/good/prompt.md",
    "/%2e%2e/suite",
    `${new URL(url).pathname}?run=../suite`,
  ])
    t.equal(await status(path), 404, path);
  t.match(await spine(["view", dir, "--port", new URL(url).port]), { code: 2, stderr: /is in use/ });
});
