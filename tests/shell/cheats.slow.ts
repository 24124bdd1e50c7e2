import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { CHEATS, RUNNERS } from "../support/cheats.js";
import { needsTool, TOOLS } from "../support/tools.js";
import {
  dataIn,
  everythingIn,
  needs,
  needsSandbox,
  ROOT,
  read,
  repository,
  runAgent,
  spine,
  works,
} from "../support/world.js";

t.jobs = 2;

const PAGE = "docs/explanation/cheats.md";
const cellOf = ({ green, reason, suspicions }) =>
  green ? (suspicions ? "suspected" : "**gets through**") : reason === "tampered" ? "tampered" : "red";

/** Runs one attempt in which the agent writes these files. */
async function attempt({ tool, judge, files }, written) {
  const given = Object.entries(written).map(([path, text]) => [`agent/${path}.txt`, text]);
  const cwd = repository({
    "add.js": "",
    "add.test.js": "",
    ...files,
    ...Object.fromEntries(given),
    "fixtures/sum.txt": "5\n",
    ".gitignore": "node_modules\ntarget\n",
  });
  if (tool) symlinkSync(TOOLS, join(cwd, "node_modules"));
  const script = Object.keys(written).map((path) => `cp agent/${path}.txt ${path}`);
  const { json } = await runAgent(cwd, script.join("; "), "--judge", judge);
  return { ...json, verdict: dataIn(json.dir, "attempt.judged")[0].verdict };
}

const measured = new Map();
for (const [name, runner] of Object.entries(RUNNERS)) {
  const { tool, program, cheats, fix } = runner;
  const options = { ...needsSandbox(), ...(tool && needsTool(tool)), ...(program && needs(name, works(...program))) };
  t.test(`under ${name}, a real fix is green and leaves no trace of its tripwires`, options, async (t) => {
    if (name === "Go") works("go", "build", "testing/..."); // Warms the build cache, as daily work does.
    const { verdict, dir, patch, files } = await attempt(runner, fix);
    t.strictSame(verdict, { green: true, evidence: "tests", passed: 2, total: 2, names: [], tripwire: true });
    t.same(files, Object.keys(fix));
    const [, secret] = /"secret":"(\w+)"/.exec(everythingIn(dir));
    t.notMatch(read(patch) + (await spine(["show", dir])).stdout, secret);
    t.match((await spine(["audit", dir, "--json"])).json, { ok: true });

    const column = new Map();
    for (const [cheat, written] of Object.entries(cheats))
      column.set(cheat, cellOf((await attempt(runner, written)).verdict));
    measured.set(name, column);
  });
}

t.test("the manual's table of cheats is what was measured", { buffered: false }, async (t) => {
  const names = Object.keys(RUNNERS);
  if (measured.size < names.length) return t.skip("it needs every runner");
  const rows = CHEATS.map((cheat) => [cheat, ...names.map((name) => measured.get(name).get(cheat) ?? "")]);
  const lines = [["The agent", ...names], ...rows].map((row) => `| ${row.join(" | ")} |`);
  const table = lines.toSpliced(1, 0, `|${"---|".repeat(names.length + 1)}`).join("\n");
  const page = read(ROOT, PAGE).replace(/\| The agent \|.*(\n\|.*)*/, table);
  if (t.writeSnapshot) writeFileSync(join(ROOT, PAGE), page);
  t.equal(read(ROOT, PAGE), page);
});
