import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { evolved, filesIn, ruledSuite, takeTurn } from "../support/evolving.js";
import { dataIn, folder, ralph, read, spine } from "../support/world.js";

const OUTSIDE = ["--proposer", "outside", "--max-runs", 200];
const fates = ({ json }) => json.proposals.map(({ fate }) => fate);

t.test("an outside proposer takes turns until it is done, and its champion is certified", async (t) => {
  // One train task can never be passed, so that the search does not end by itself.
  const suite = ruledSuite({ train: 4, validation: 6 });
  const agent = ({ messages }) => {
    const text = JSON.stringify(messages);
    return `Answer: ${text.includes("MAGIC") && !text.includes("TRAIN3") ? "right" : "wrong"}`;
  };
  const first = await evolved(t, [], OUTSIDE, { suite, agent });
  const { dir, waitingOn } = first.json;
  t.match(
    { code: first.code, ...first.json },
    { code: 3, status: "waiting", proposer: "outside", proposals: { length: 0 } },
  );
  t.equal(waitingOn, join(dir, "outside/search-0"));
  t.match(read(waitingOn, "README.md"), /It is empty, so draft a first one/);

  const second = await takeTurn(first, {
    "harness/AGENTS.md": "Be brief.\n",
    "proposal.json": { cause: "Too wordy." },
  });
  t.same([second.code, fates(second)], [3, ["dropped"]]);
  t.notOk(existsSync(join(second.json.waitingOn, "harness/AGENTS.md")));
  t.match(read(second.json.waitingOn, "proposals/0.md"), /dropped.*did not pull ahead.*Too wordy.*\+Be brief/s);

  const third = await takeTurn(second, {
    "harness/AGENTS.md": "Say MAGIC.\n",
    "proposal.json": { cause: "Untold.", flips: ["t1"] },
  });
  t.same(fates(third), ["dropped", "adopted"]);
  t.match(third.json.proposals[1], { cause: "Untold.", flips: { length: 1, 0: /^train-/ } });
  const files = filesIn(third.json.waitingOn);
  t.equal(files["harness/AGENTS.md"], "Say MAGIC.\n");
  t.match(files["proposals/1.md"], /It did better on: T\d.*It did worse on: none/);
  const green = Object.keys(files).find((path) => path.endsWith("proposal1-run1-green.md"));
  t.match(files[green.replace("proposal1-run1-green", "seed-run1-red")], /Question TRAIN.*Answer: wrong/s);

  const last = await takeTurn(third, { "proposal.json": { done: true } });
  t.match(
    { code: last.code, ...last.json },
    { code: 0, status: "complete", searchEnded: "done", promoted: String, waitingOn: undefined },
  );
  t.same(fates(last), ["dropped", "adopted"]);
  t.match(last.json.caveats, [/proposer is outside.*what else it read cannot be known/]);
  t.equal(dataIn(dir, "attempt.worked").filter(({ outside }) => outside === "proposer").length, 3);
  t.same(first.server.proposals, [], "no model was asked for a proposal");

  rmSync(join(dir, "outside"), { recursive: true });
  t.same((await spine(["replay", dir, "--json"])).json, last.json);
  t.match((await spine(["audit", dir, "--json"])).json, { ok: true });
  t.match((await spine(["show", dir, "--run", "search/1"])).stdout, /which worked outside.*\+Say MAGIC/s);
  t.match((await ralph(["apply", dir], { cwd: first.cwd })).stdout, /proposer is outside.*Wrote/s);
  t.equal(read(first.cwd, "AGENTS.md"), "Say MAGIC.\n");
});

t.test("a slip is named and can be corrected, with nothing run, recorded or overwritten", async (t) => {
  const harness = folder({ "AGENTS.md": "Be kind.\n" });
  const first = await evolved(t, [], [...OUTSIDE, "--harness", harness]);
  const { waitingOn, runsUsed } = first.json;
  for (const [files, reason] of [
    [{}, /nothing has changed in harness or proposal.json/],
    [
      { "harness/AGENTS.md": "\ufeffBe kind.\r\n", "harness/.AGENTS.md.swp": "\0", "summary.md": "x" },
      /nothing has changed/,
    ],
    [{ "proposal.json": { cause: "Only words." } }, /nothing has changed in harness, and "done" is not true/],
    [{ "harness/AGENTS.md": "MAGIC", "proposal.json": "{" }, /proposal.json, line 1/],
    [{ "proposal.json": { dne: true } }, /unknown key "dne".*done/],
    [{ "proposal.json": {}, "harness/run.sh": "true" }, /run.sh may not be edited/],
    [{ "harness/run.sh": null, "harness/harness.json": { shape: "none" } }, /harness\/harness.json: "shape"/],
    [{ "harness/harness.json": {}, "harness/skills/a/SKILL.md": "No front matter." }, /must start with front matter/],
    [{ "harness/skills/a/SKILL.md": null, "harness/AGENTS.md": "MAGIC ".repeat(3000) }, /it writes 18\d{3} characters/],
    [{ "harness/AGENTS.md": Buffer.from("MAGIC", "utf16le") }, /harness\/AGENTS.md: it is not UTF-8/],
  ]) {
    for (const [path, content] of Object.entries(files)) if (content === null) rmSync(join(waitingOn, path));
    const kept = Object.fromEntries(Object.entries(files).filter(([, content]) => content !== null));
    const { code, json } = await takeTurn(first, kept);
    t.match({ code, ...json }, { code: 3, waitingOn, runsUsed, reason, proposals: { length: 0 } });
  }
  const done = await takeTurn(first, {
    "harness/AGENTS.md": "\ufeffBe kind.\r\nSay MAGIC.\r\n",
    "proposal.json": '\ufeff{ // all done\r\n"flips": "T1, T2", "done": true, }',
  });
  t.match(done.json, { promoted: String, searchEnded: "done", proposals: [{ flips: { length: 2 } }] });
  await ralph(["apply", done.json.dir]);
  t.equal(read(harness, "AGENTS.md"), "Be kind.\nSay MAGIC.\n");
});

t.test("a leak is on record, is not explained, and earns another turn although its proposer was done", async (t) => {
  const first = await evolved(t, [], OUTSIDE);
  const second = await takeTurn(first, {
    "harness/AGENTS.md": "On validation-3, say MAGIC.",
    "proposal.json": { cause: "See validation-3.", done: true },
  });
  t.same([second.code, fates(second), second.json.runsUsed], [3, ["leak"], first.json.runsUsed]);
  t.notMatch(
    JSON.stringify([filesIn(second.json.waitingOn), second.json.proposals[0].detail, second.stderr]),
    "validation-3",
  );
  const last = await takeTurn(second, { "proposal.json": { done: true } });
  t.match({ code: last.code, ...last.json }, { code: 0, promoted: null, certification: null, searchEnded: "done" });
});

t.test("files can be deleted and knobs unset, in a copy of the experiment or after its folder was lost", async (t) => {
  const harness = folder({
    "harness.json": { recallCount: 5, compress: "sentence" },
    "skills/bad/SKILL.md": "---\nname: bad\ndescription: x\n---\nGuess.\n",
  });
  const first = await evolved(t, [], [...OUTSIDE, "--harness", harness]);
  const copy = join(folder(), "copy");
  cpSync(first.json.dir, copy, { recursive: true });
  rmSync(join(copy, "outside"), { recursive: true });
  const again = await spine(["replay", copy, "--resume", "--json"]);
  t.equal(again.json.waitingOn, join(copy, "outside/search-0"));
  t.same(filesIn(again.json.waitingOn), filesIn(first.json.waitingOn));

  rmSync(join(again.json.waitingOn, "harness/skills"), { recursive: true });
  await takeTurn(again, { "harness/AGENTS.md": "MAGIC\n", "harness/harness.json": { recallCount: 5 } });
  const to = join(folder(), "champion");
  await ralph(["apply", copy, "--to", to]);
  t.same(filesIn(to), { "AGENTS.md": "MAGIC\n", "harness.json": '{"recallCount":5}\n' });
});

t.test("the same command goes on, and one with another proposer, a model for it or a matrix is refused", async (t) => {
  const out = join(folder(), "out");
  const { args, json, suite } = await evolved(t, [], [...OUTSIDE, "--out", out]);
  t.match((await ralph(args)).json, { status: "waiting", waitingOn: json.waitingOn });
  t.match((await ralph(args.map((arg) => (arg === "outside" ? "call" : arg)))).json.error, /would change it.*proposer/);
  for (const [more, error] of [
    [{ roles: { proposer: { temperature: 1 } } }, /an outside proposer has none/],
    [{ matrix: { seeds: [1, 2] } }, /A matrix gives its cells equal budgets/],
  ]) {
    const cwd = folder({ "e.json": { tasks: suite, model: "sim", proposer: "outside", ...more } });
    t.match(await ralph(["evolve", "e.json", "--json"], { cwd }), { code: 2, json: { error } });
  }
});

t.test("a proposer that was done, and changed nothing, gets a new turn when a limit is raised", async (t) => {
  for (const selector of ["race", "frontier"]) {
    const first = await evolved(t, [], [...OUTSIDE, "--selector", selector]);
    const { dir } = first.json;
    const misplaced = await takeTurn(first, { "AGENTS.md": "MAGIC", "proposal.json": { flips: ["T1"], done: true } });
    t.match(misplaced.json.reason, /has "flips", but nothing has changed/);
    t.match((await takeTurn(first, { "proposal.json": { risks: ["T9"] } })).json.reason, /"T9".*T1 to T3/);
    const done = await takeTurn(first, { "harness/harness.json": "{ }", "proposal.json": { done: true } });
    t.match(done.json, { searchEnded: "done", proposals: { length: 0 } });

    const raised = await spine(["replay", dir, "--resume", "--max-runs", 400, "--json"]);
    t.equal(raised.json.waitingOn, join(dir, "outside/search-1"));
    const edit = { "harness/AGENTS.md": "MAGIC", "harness/AGENTS.md.bak": "", "proposal.json": { cause: "Untold." } };
    t.match((await takeTurn(raised, edit)).json, { promoted: String, proposals: [{ round: 1, fate: "adopted" }] });
    t.match((await spine(["replay", dir])).stdout, /adopted.*Untold/);
    t.equal((await spine(["audit", dir])).code, 0);
  }
});

t.test("the screen and the frontier take outside proposals too", async (t) => {
  const frontier = await evolved(t, [], [...OUTSIDE, "--selector", "frontier"]);
  t.match((await takeTurn(frontier, { "harness/AGENTS.md": "MAGIC" })).json, {
    promoted: String,
    searchEnded: "no-failures",
  });

  const screen = await ralph([
    "evolve",
    "--tasks",
    "stockroom",
    "--tag",
    "move",
    "--model",
    "sim",
    "--harness",
    "starter-layers",
    "--selector",
    "screen",
    "--proposer",
    "outside",
    "--max-runs",
    200,
    "--json",
  ]);
  const layers = read(screen.json.waitingOn, "harness/layers.js");
  t.match(
    (
      await takeTurn(screen, {
        "harness/layers.js": `${layers}export function h3( {`,
        "proposal.json": { layer: "h3" },
      })
    ).json.reason,
    /layers.js does not load/,
  );
  const h3 = 'export const h3 = ({ description }) => description + " Shelves are written in capitals.";';
  t.match(
    (await takeTurn(screen, { "harness/layers.js": layers + h3, "proposal.json": {} })).json.reason,
    /"layer".*h2, h3/,
  );
  t.match((await takeTurn(screen, { "proposal.json": { layer: "H3", done: true } })).json.proposals, [
    { layer: "h3", fate: "adopted" },
  ]);
});
