import t from "tap";
import { sandboxLinesIn } from "../../src/project/sandbox-lines.js";
import { PromptCopies } from "../../src/tasks/prompt-copies.js";
import { adding, answering, evolved, proposal, ruledSuite } from "../support/evolving.js";
import { chat, textOf } from "../support/provider.js";
import { folder, needsSandbox, ralph, read, spine, write } from "../support/world.js";

const IDLE = Array.from({ length: 20 }, (_, n) => adding(`Idle advice ${n}.`));
const fates = ({ proposals }) => proposals.map(({ fate }) => fate);

t.test(
  "a search with no green stops early, blames the tasks and not the budget, and can be told to go on",
  async (t) => {
    const { json } = await evolved(t, [...IDLE.slice(0, 3), adding("MAGIC")], [], {
      suite: ruledSuite({ train: 20, validation: 6 }),
    });
    t.match(json, { searchEnded: "no-greens", certification: null, champion: json.seed });
    t.ok(json.runsUsed >= 40 && json.runsUsed <= 60, `${json.runsUsed} runs`);
    const { stdout } = await spine(["replay", json.dir]);
    t.match(stdout, /none of \d+ runs was green, and the tasks may be beyond this agent/);
    t.notMatch(stdout, /higher --max/);
    t.match((await spine(["replay", json.dir, "--resume", "--rounds", 300, "--json"])).json, { promoted: String });
  },
);

t.test("so does the frontier, and a search that its budget ends gives the same advice", async (t) => {
  const suite = ruledSuite({ train: 20, validation: 6 });
  const forPool = IDLE.map((reply) => JSON.stringify({ ...JSON.parse(reply), read: [], hypothesis: "None." }));
  t.match((await evolved(t, forPool, ["--selector", "frontier"], { suite })).json, {
    searchEnded: "no-greens",
    runsUsed: 60,
  });
  const { json } = await evolved(t, IDLE, ["--max-runs", 100], { suite });
  t.match((await spine(["replay", json.dir])).stdout, /beyond this agent(?!.*higher --max)/s);
});

/** Each task has three tests, and the agent passes one for each step that its harness names. */
const steppedSuite = () =>
  ruledSuite({ train: 3, validation: 5 }, () => ({
    rule: undefined,
    judge:
      'echo 1..3; s=0; for n in 1 2 3; do grep -q "step$n" answer.txt && echo "ok $n - t$n" || { echo "not ok $n - t$n"; s=1; }; done; exit $s',
    write: ["answer.txt"],
    feedback: "counts",
  }));
const stepping = (body) =>
  `\`\`\`\n${textOf(body)
    .match(/step\d/g)
    ?.join(" ")}\n\`\`\``;

t.test("partial credit leads the search to a green that no one edit reaches", needsSandbox(), async (t) => {
  const suite = steppedSuite();
  for (const id of ["train-0", "train-1", "train-2", ...[0, 1, 2, 3, 4].map((n) => `validation-${n}`)])
    write(suite, { [`${id}/solution/answer.txt`]: "step1 step2 step3" });
  const { json } = await evolved(t, [adding("Do step1 and step2."), adding("Then step3.")], ["--max-runs", 110], {
    suite,
    agent: stepping,
  });
  t.same(fates(json), ["adopted", "adopted"]);
  t.match(json, { promoted: String, proposals: [{ race: { score: 2 } }] });

  const halfway = await evolved(t, [adding("Do step1.")], ["--max-runs", 110, "--rounds", 1], {
    suite,
    agent: stepping,
  });
  t.match(halfway.json, {
    proposals: [{ fate: "adopted" }],
    champion: halfway.json.seed,
    searchEnded: "no-greens",
    certification: null,
  });
});

t.test("cost is judged by the green, unless the user has limited the cost of a run", async (t) => {
  const dear = (passes) => (body) => {
    const isChild = textOf(body).includes("MAGIC");
    return chat(isChild || passes.test(textOf(body)) ? "Answer: right" : "Answer: wrong", {
      input: isChild ? 820 : 100,
    });
  };
  const run = async (passes, ...flags) =>
    (
      await evolved(t, [adding("MAGIC")], ["--max-runs", 130, ...flags], {
        agent: dear(passes),
        suite: ruledSuite({ train: 4, validation: 12 }),
      })
    ).json;
  t.match(await run(/never/), { promoted: String, certification: { cost: { ratio: 7 } } });
  t.match((await run(/never/, "--max-cost-ratio", 2)).proposals[0], { fate: "dropped", detail: /runs cost 7.0 times/ });
  t.match((await run(/TRAIN[01]/)).proposals[0], { fate: "dropped", detail: /a green costs it/ });
  t.match(await run(/VALIDATION[4-9]/), { promoted: null, certification: { obstacles: ["too-costly"] } });
  t.match(await run(/VALIDATION[4-9]/, "--max-cost-ratio", 4, "--cost-per", "green"), { promoted: String });
});

t.test("a proposal that copies a train prompt is not run, and its proposer is told why", async (t) => {
  const { json, server } = await evolved(t, [adding("When asked: question train1 - WHAT is it, say MAGIC.")]);
  t.match(json.proposals[0], { fate: "leak", detail: "it copies a task's prompt", race: null });
  t.match(server.proposals[1], "rejected, as it copies a task's prompt");
});

t.test("a sentence of a reference is no leak if that task's workspace has it too", async (t) => {
  const sentence = "MAGIC is deprecated and will be removed in the next major version.";
  const suite = write(ruledSuite({ train: 3, validation: 6 }), { "validation-0/solution/a.txt": sentence });
  const fateOf = async () => (await evolved(t, [adding(sentence)], [], { suite })).json.proposals[0].fate;
  t.equal(await fateOf(), "leak");
  write(suite, { "train-0/workspace/b.txt": sentence });
  t.equal(await fateOf(), "leak", "another task's workspace may be a later commit");
  write(suite, { "validation-0/workspace/b.txt": sentence });
  t.equal(await fateOf(), "adopted");
});

t.test(
  "a whole prompt, its question or a long stretch of it is a copy, and shared words or one rule are not",
  async (t) => {
    const shared = "Every column is text, so cast one to compare it as a number.";
    const rule = "Dates in this project are always written with the year first.";
    const long = Array.from({ length: 200 }, (_, n) => `word${n}`);
    const copies = new PromptCopies(
      [
        `How many locomotives are still in service today?\n\n${rule} The table is called Inventory, and lists all engines. ${shared}`,
        `Who won the race in the year of the flood?\n\nThe table is called Races. ${shared}`,
        `A long one.\n${long.join(" ")}`,
        "Retire the bolts.",
      ].map((prompt) => ({ prompt })),
    );
    for (const [text, isCopy] of [
      ["For 'how many locomotives are STILL in service today', count.", true],
      [long.slice(50, 90).join("\n"), true],
      [long.slice(50, 70).join(" "), false],
      [shared, false],
      [rule, false],
      ["To retire the bolts, first take them.", false],
    ])
      t.equal(copies.isCopiedIn(text, ""), isCopy, text.slice(0, 50));
    t.notOk(copies.isCopiedIn(`${long.join(" ")} More.`, long.join(" ")), "the starting harness had it");
    t.notOk(new PromptCopies([{ prompt: shared }, { prompt: shared }]).isCopiedIn(shared, ""), "every task has it");
  },
);

t.test("the search edits agent.js where the harness has one, and apply writes it back", needsSandbox(), async (t) => {
  const harness = folder({ "agent.js": 'export const solve = async (task, { model }) => model(task.request + "");\n' });
  const edit = proposal([{ path: "agent.js", old: '""', new: '" MAGIC"' }]);
  const { json, server } = await evolved(t, [edit], ["--harness", harness, "--max-runs", 30], { agent: answering });
  t.match(server.proposals[0], /agent.js:\n```\nexport const solve.*It exports async function solve/s);
  await ralph(["apply", json.dir]);
  t.match(read(harness, "agent.js"), '" MAGIC"');
});

t.test("a line about the machine is flagged, and a fallback or an old line is not", async (t) => {
  const flagged = (before, after) =>
    sandboxLinesIn(new Map([["AGENTS.md", before]]), new Map([["AGENTS.md", after]]), ["uv"]).map(
      ({ change }) => change,
    );
  for (const line of [
    "uv is not available.",
    "Don't use uv.",
    "Run pytest instead of `uv run pytest`.",
    "There is no network.",
    "The code is in /workspace/src.",
    "Docker isn't installed here.",
  ])
    t.same(flagged("", line), ["added"], line);
  for (const line of [
    "If uv is not available, run pytest.",
    "Run `uv run pytest`; if\nuv is not installed, run pytest.",
    "Do not use uvicorn.",
    "Run `uv run pytest`.",
    "See docs/workspace.",
  ])
    t.same(flagged("", line), [], line);
  t.same(flagged("There is no network.", "There is no network.\nBe brief."), []);
  t.same(flagged("Run `uv run pytest`.", "Run `pytest`."), ["removed"]);
  t.same(flagged("Run `uv run pytest`.", "Run `uv run pytest`, or `pytest` where it is missing."), []);
});
