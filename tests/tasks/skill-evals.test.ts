import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { provider, roleOf, textOf } from "../support/provider.js";
import { folder, ralph, read, spine } from "../support/world.js";

const evals = [
  { id: 1, prompt: "Sum it.", files: ["evals/files/a.csv"], expectations: ["It gives a total.", "It is in French."] },
  { id: "two", prompt: "Sum more.", files: ["files"], assertions: [{ text: "It gives a total." }, { regex: "x" }] },
  { id: 3, prompt: "Sum all.", expected_output: "A total." },
  { id: 4, prompt: "Nothing is expected." },
  ...["gone.csv", "../secret", "link", "evals"].map((path, n) => ({
    id: 5 + n,
    prompt: "Read.",
    files: [path],
    expectations: ["x"],
  })),
];
const above = folder({
  secret: "mine",
  "sums/evals/evals.json": { skill_name: "sums", evals },
  "sums/evals/files/a.csv": "1,2\n",
});
symlinkSync(join(above, "secret"), join(above, "sums/link"));
const suite = join(folder(), "suite");
const imported = await ralph(["tasks", "import", "skill-evals", join(above, "sums"), "--to", suite, "--json"]);

t.test("a skill's evals become tasks with questions, and take no file from outside the skill", async (t) => {
  t.has(imported.json, { imported: 3, skipped: 5, notes: { "an assertion is not in words, and is left out": 1 } });
  t.same(readdirSync(suite).sort(), [".import.json", "sums-1", "sums-3", "sums-two"]);
  t.equal(read(suite, "sums-1/workspace/evals/files/a.csv"), "1,2\n");
  t.equal(read(suite, "sums-two/workspace/files/a.csv"), "1,2\n");
  t.match(read(suite, "sums-1/prompt.md"), /^Sum it\..*evals\/files\/a\.csv/s);
  t.match(JSON.parse(read(suite, "sums-1/task.json")).checks, { "sums-1.2": { question: /It is in French\.$/ } });
});

t.test("their runs are neither green nor red, whatever the checker says", async (t) => {
  const server = await provider(t, (body) => {
    const text = textOf(body);
    if (roleOf(body) === "agent") return text.includes("Add up") ? "It is 3." : "No idea.";
    return JSON.stringify({
      reason: "So.",
      answer: text.includes("It is 3.") && !text.includes("French") ? "yes" : "no",
    });
  });
  const harness = folder({
    "AGENTS.md": "Add up.",
    "skills/sums/SKILL.md": "Sum.",
    "skills/sums/evals/evals.json": {},
  });
  const flags = ["--agent", "tools", ...server.flags];
  const { json } = await ralph(["eval", suite, "--harness", harness, ...flags, "--json"]);
  t.has(json, {
    passed: 0,
    total: 0,
    noEvidence: 0,
    checks: { "sums-1.2": { rate: 0 }, "all-checks": { rate: 0.833333 } },
  });
  t.same(
    json.runs.map(({ outcome }) => outcome),
    Array(3).fill("unjudged"),
  );
  t.match(json.caveats, [/evals\.json.*could read what is expected/]);
  for (const args of [["audit"], ["replay", "--reexecute"]]) t.equal((await spine([...args, json.dir])).code, 0);

  const comparing = ["compare", "none", harness, "--tasks", suite, ...flags];
  t.match(await ralph(comparing), { code: 2, stderr: /no run of it is green.*--metric all-checks/ });
  t.has((await ralph([...comparing, "--metric", "all-checks", "--json"])).json, {
    rates: { a: 0, b: 0.833333 },
    missing: 0,
  });
});

t.test("an agent that does nothing passes no check of a task without a judge", async (t) => {
  const task = folder({ "a/prompt.md": "Tidy up.", "a/task.json": { checks: { quiet: { command: "true" } } } });
  const passed = async (agent) =>
    (await ralph(["eval", task, "--agent-cmd", agent, "--json"])).json.checks.quiet.passed;
  t.equal(await passed("true"), 0);
  t.equal(await passed("touch tidy"), 1);
});
