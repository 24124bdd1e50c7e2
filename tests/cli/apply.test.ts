import { existsSync, lstatSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import t from "tap";
import { editedParts } from "../../src/harness/edited-sources.js";
import { adding, evolved, forged, proposal, ruledSuite } from "../support/evolving.js";
import { everythingIn, folder, git, ralph, read, repository, spine, write } from "../support/world.js";

const FEW = ["--max-runs", 52];
/** Too few to promote anything. */
const unproven = (t, reply, cwd, ...flags) =>
  evolved(t, [reply], ["--max-runs", 12, ...flags], { cwd, suite: ruledSuite({ train: 2, validation: 2 }) });
const SKILL = "---\nname: words\ndescription: which words to use\n---\nUse short ones.\n";

const origin = repository({ ".gitignore": "AGENTS.md\n" });
/** The promoted evolution of an empty seed. */
const { dir } = (await evolved(t, [adding("Say MAGIC.")], FEW, { cwd: origin })).json;

t.test("a promoted harness goes back to the files that it came from, as they were saved", async (t) => {
  const cwd = repository({
    "AGENTS.md": "\ufeff# Rules\r\nSay nothing.\r\n",
    "CLAUDE.md": "@AGENTS.md\nBe rude.\nBe quick.\n",
    "shared/old/SKILL.md": SKILL,
    ".claude/settings.json": "{}",
  });
  symlinkSync("../shared", join(cwd, ".claude/skills"));
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "link the skills");
  const edits = [
    { path: "AGENTS.md", old: "nothing.", new: "MAGIC.\nAlways." },
    { path: "AGENTS.md", old: "Be rude.\n", new: "" },
    { path: "skills/old/SKILL.md", old: "short", new: "plain" },
    { path: "skills/new/SKILL.md", old: "", new: SKILL },
  ];
  const { json, suite, server } = await evolved(t, [proposal(edits)], FEW, { cwd });
  const status = git(cwd, "status", "--short");
  t.match(await ralph(["apply", "--dry-run"], { cwd }), {
    code: 0,
    stdout: /\+Say MAGIC.*-Be rude.*Promoted.*It would write/s,
  });
  t.equal(git(cwd, "status", "--short"), status);

  t.match(await ralph(["apply", "--json"], { cwd }), { code: 0, json: { applied: true, promoted: json.promoted } });
  t.same(
    ["AGENTS.md", "CLAUDE.md", "shared/old/SKILL.md", "shared/new/SKILL.md"].map((path) => read(cwd, path)),
    ["\ufeff# Rules\r\nSay MAGIC.\r\nAlways.\r\n", "@AGENTS.md\nBe quick.\n", SKILL.replace("short", "plain"), SKILL],
  );
  t.ok(lstatSync(join(cwd, ".claude/skills")).isSymbolicLink());
  t.match(await ralph(["apply"], { cwd }), { code: 0, stdout: /in place already/ });
  t.match((await evolved(t, [], ["--rounds", 1], { cwd })).json, { seed: json.promoted, generation: 2 });
  const compared = await ralph(["compare", "HEAD", ".", "--tasks", suite, "--trials", 2, ...server.flags, "--json"], {
    cwd,
  });
  t.match(
    compared.json,
    { decision: "better", units: 6, claim: { level: 3 } },
    "the applied champion is known for one",
  );
  await ralph(["eval", suite, ...server.flags], { cwd });
  write(cwd, { "CLAUDE.md": `${read(cwd, "CLAUDE.md")}Use tabs.\n` });
  t.match(
    (await ralph(["compare", "HEAD", ".", "--tasks", suite, "--trials", 2, ...server.flags, "--json"], { cwd })).json,
    { decision: "better", units: 6, claim: { level: 1 } },
    "and an edit of it is neither run on its train tasks nor taken for a human's gain",
  );
  t.match((await spine(["leaderboard"], { cwd })).stdout, /eval-.*tasks that the champion was trained on/);
});

t.test(
  "an edit made meanwhile, an ignored file and a forged promotion are refused, and nothing is written",
  async (t) => {
    const cwd = origin;
    write(cwd, { "AGENTS.md": "Mine." });
    t.match(await ralph(["apply"], { cwd }), { code: 1, stdout: /AGENTS.md was no part of the seed/ });
    write(cwd, { ".gitignore": "" });
    t.match(await ralph(["apply", "--json"], { cwd }), { code: 1, json: { applied: false, conflicts: { length: 1 } } });
    t.equal(read(cwd, "AGENTS.md"), "Mine.");
    t.equal((await ralph(["apply", "--to", "champion"], { cwd })).code, 0);
    t.equal(read(cwd, "champion/AGENTS.md"), "Say MAGIC.\n");
    t.match(await ralph(["apply", "--to", "."], { cwd }), { code: 1, stdout: /not an empty folder/ });

    const empty = folder();
    const lying = forged(
      dir,
      (events) => (events.findLast(({ data }) => data.decision).data.decision.interval = [0.9, 1]),
    );
    t.match(await ralph(["apply", lying, "--unproven"], { cwd: empty }), { code: 1, stdout: /fails its audit/ });
    t.notOk(existsSync(join(empty, "AGENTS.md")));
  },
);

t.test("an unproven champion needs a flag, and a harness folder keeps its names and comments", async (t) => {
  const harness = folder({ "claude.md": "Hello.\n", "harness.json": '{\n  // Keep this.\n  "recallCount": 2\n}\n' });
  const edits = [
    { path: "AGENTS.md", old: "", new: "MAGIC" },
    { path: "harness.json", old: "", new: '{"recallCount": 5, "attempts": 1}' },
  ];
  const { cwd } = await unproven(t, proposal(edits), folder(), "--harness", harness);
  const before = everythingIn(harness);
  t.match(await ralph(["apply"], { cwd }), { code: 1, stdout: /Unproven.*--unproven/s });
  t.equal(everythingIn(harness), before);
  write(harness, { "claude.md": "Hello, mine.\n" });
  t.match(await ralph(["apply", "--unproven"], { cwd }), { code: 1, stdout: /claude.md has changed since/ });
  write(harness, { "claude.md": "Hello.\n" });
  t.equal((await ralph(["apply", "--unproven"], { cwd })).code, 0);
  t.same(
    [read(harness, "claude.md"), read(harness, "harness.json")],
    ["Hello.\nMAGIC\n", '{\n  "attempts": 1,\n  // Keep this.\n  "recallCount": 5\n}\n'],
  );
});

t.test("the parts of an edited file hold exactly its lines, in order", async (t) => {
  const lines = fc.array(fc.constantFrom("a", "b", "c d", "e\u2028f", ""), { maxLength: 5 });
  const text = fc.tuple(lines, fc.constantFrom("", "\n")).map(([own, end]) => own.join("\n") + end);
  const spoken = (texts) => texts.join("\n").split("\n").filter(Boolean).join("\n");
  const parts = fc.uniqueArray(
    text.filter((each) => each.trim() !== ""),
    { minLength: 1, maxLength: 3 },
  );
  const holds = (sources, after) =>
    spoken(editedParts(sources, after, true)) === spoken([after]) &&
    JSON.stringify(editedParts(sources, sources.join("\n"), true)) === JSON.stringify(sources);
  t.doesNotThrow(() => fc.assert(fc.property(parts, text, holds), { seed: 1, numRuns: 500 }));
  t.same(editedParts(["a\n", "@AGENTS.md\nb\n"], "a\n\nb\nc\n", true, 0), ["a\nc\n", "@AGENTS.md\nb\n"]);
  t.same(editedParts(["a\n", "a\n", "@AGENTS.md\n"], "b\n", true), ["b\n", "b\n", "@AGENTS.md\n"]);
});

t.test(
  "text that was no part of the seed is never overwritten, and nothing is written outside the repository",
  async (t) => {
    for (const files of [
      { "AGENTS.md": Buffer.from("Caf\xe9 rules\n", "latin1") },
      { ".gitignore": "AGENTS.md\n", "AGENTS.md": "@docs/private.md\n" },
    ])
      t.match(await ralph(["apply", dir], { cwd: repository(files) }), { code: 1, stdout: /no part of the seed/ });

    const ours = ".claude/skills/x/SKILL.md";
    const theirs = ".agents/skills/x/SKILL.md";
    const cwd = repository({ [ours]: SKILL, [theirs]: SKILL.replace("short", "long") });
    await unproven(t, adding("MAGIC", "skills/x/SKILL.md"), cwd);
    await ralph(["apply", "--unproven"], { cwd });
    t.same([read(cwd, ours), read(cwd, theirs)], [`${SKILL}MAGIC\n`, SKILL.replace("short", "long")]);

    const linked = repository({ ".claude/settings.json": "{}" });
    const outside = folder();
    symlinkSync(outside, join(linked, ".claude/skills"));
    await unproven(t, adding(`${SKILL}MAGIC`, "skills/x/SKILL.md"), linked);
    t.match(await ralph(["apply", "--unproven"], { cwd: linked }), { code: 1, stdout: /has no place/ });
    t.notOk(existsSync(join(outside, "x")));
  },
);
