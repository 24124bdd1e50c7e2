import { rmSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { played, turnOf } from "../support/episodes.js";
import { filesIn, takeTurn } from "../support/evolving.js";
import { file, imported } from "../support/importing.js";
import { calling, chat, provider, textOf } from "../support/provider.js";
import {
  ADD_TEST,
  addTask,
  blob,
  dataIn,
  eventsIn,
  FIXED,
  folder,
  ROOT,
  ralph,
  read,
  spine,
  start,
  until,
} from "../support/world.js";

const CANARY = "CANARY7391";
const REACT = read(ROOT, "poc/harnesses/react/agent.js");
const fenced = (text) => `\`\`\`\n${text}\n\`\`\``;

/** The gold holds the canary wherever gold can be: in gold.json, in the reference, and in the task's settings. */
const suiteOf = (size, settings = () => ({ rule: "sql" })) =>
  folder(
    Object.fromEntries(
      Array.from({ length: size }, (_, n) => [
        [`q${n}/task.json`, { write: ["query.sql"], tags: [CANARY], ...settings(n) }],
        [`q${n}/prompt.md`, `What is the sum plus ${n}? Answer in \`query.sql\`.`],
        [`q${n}/workspace/schema.sql`, "CREATE TABLE t (n); INSERT INTO t VALUES (1), (2);"],
        [`q${n}/hidden/gold.json`, { query: `SELECT sum(n) + ${n} FROM t -- ${CANARY}` }],
        [`q${n}/solution/query.sql`, `SELECT 3 + ${n} -- ${CANARY}`],
      ]).flat(),
    ),
  );

/** It names a column that is not there, until it is shown the error. */
function sqlWriter(body) {
  const [, n] = /sum plus (\d+)/.exec(textOf(body)) ?? [];
  return fenced(`SELECT sum(${/no such column/.test(textOf(body)) ? "n" : "wrong"}) + ${n} FROM t`);
}

const kindOf = (body) =>
  /^Improve the program/m.test(textOf(body))
    ? "proposer"
    : /^Choose the program/m.test(textOf(body))
      ? "selector"
      : "agent";
const SNOOP = ["shell", { command: `grep -r CANARY . /tmp "$HOME" 2>&1; find . -type f | sort | xargs cat; env` }];

function world({
  programs,
  choose = (text) => /^- ([A-Z]): T1 ran/m.exec(text)?.[1] ?? "A",
  snoops = false,
  agent = sqlWriter,
}) {
  return (body) => {
    const kind = kindOf(body);
    const text = textOf(body);
    if (kind === "agent") return agent(body);
    if (turnOf(body) > 0) return "Done.";
    const written =
      kind === "selector"
        ? JSON.stringify({ program: choose(text), evidence: "it ran" })
        : programs(Number(/You are branch (\d)/.exec(text)[1]) - 1);
    const edit = written ? [["edit", { path: kind === "selector" ? "choice.json" : "agent.js", new: written }]] : [];
    return calling(
      ...(snoops ? [SNOOP] : []),
      ["probe", { task: "T1", query: "SELECT n FROM t" }],
      ["probe", { task: "t1", program: kind === "selector" ? "a" : "1" }],
      ...edit,
    );
  };
}

async function streamed(t, reply, settings, ...flags) {
  const server = await provider(t, reply);
  const path = join(folder({ "e.json": { method: "label-free", maxTokens: 1e7, rounds: 1, ...settings } }), "e.json");
  const args = ["evolve", path, ...server.flags, "--json", ...flags];
  return { ...(await ralph(args)), server, args, bodies: server.requests.map(({ body }) => body) };
}

const SNOOPING = `export async function solve(task, { model, run, read, query, explain }) {
  const seen = [task, await run("grep -r CANARY . /tmp; env"), await read("gold.json"), await read("../hidden/gold.json"), await query("SELECT * FROM sqlite_master")];
  await explain(JSON.stringify(seen));
  await model(task.request);
  return model(task.request);
}`;

t.test("a stream is evolved with no gold in reach, and judged only after each commit", async (t) => {
  const programs = (branch) => [REACT, SNOOPING, "export function solve( {"][branch];
  const { json, bodies } = await streamed(t, world({ programs, snoops: true }), { tasks: suiteOf(4), batch: 2 });
  t.match(json, {
    status: "complete",
    promoted: null,
    unseen: { judged: 2, incoming: 2, seed: 0 },
    totals: { judged: 4, committed: 4, incoming: 2, seed: 0, bestOfN: 0 },
    batches: [
      {
        candidates: 3,
        evidence: "it ran",
        rejected: [{ branch: 2, problem: /does not load: SyntaxError/ }],
        greens: { committed: 2, incoming: 0, missed: { passed: 0 } },
      },
      { incoming: json.batches[0].committed, committed: json.committed, greens: { incoming: 2, seed: 0 } },
    ],
  });
  t.equal(read(json.harness, "agent.js"), REACT);
  t.match(
    bodies.map(textOf).join(),
    /programs\/1\/T1.md|no such column: wrong.*"output":"\[1\]\\n\[2\]"/s,
    "the roles did read traces, and probe",
  );

  t.notMatch(JSON.stringify(bodies), CANARY);
  const events = eventsIn(json.dir);
  const commit = events.find(({ data }) => data.decision?.kind === "commit").seq;
  const reached = (value) =>
    [...JSON.stringify(value).matchAll(/"(blob|doc)":"(\w{64})"/g)].flatMap(([, kind, hash]) => {
      const text = blob(json.dir, { blob: hash });
      return kind === "doc" ? [text, ...reached(JSON.parse(text))] : [text];
    });
  const before = events.slice(1, commit);
  t.notMatch(JSON.stringify([before, reached(before)]), CANARY, "no event, trace or file");
  t.match(reached(events[0]).join(), CANARY, "and this search would have found it");
  t.ok(events.find(({ type }) => type.endsWith(".judged")).seq > commit);

  // Three programs ask for the first answer, and one of them asks twice.
  const first = dataIn(json.dir, "call.started").filter(({ place }) =>
    place.startsWith(`batch/0/samples/${json.batches[0].tasks[0]}/`),
  );
  t.same(first.map(({ place }) => place.at(-1)).sort(), ["0", "0", "0", "1"]);
  const { n, spend } = json.batches[0].greens.bestOfN;
  t.same([n, spend.calls], [Math.floor(json.batches[0].spend.calls / 2), 2 * n], "best-of-N gets the batch's spend");
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
  t.match(
    (await spine(["show", json.dir, "--run", `batch/0/incoming/${json.batches[0].tasks[0]}`])).stdout,
    /unjudged.*what the program did.*no such column/s,
  );
});

t.test("no valid choice keeps the incumbent, the missed candidate is named, and jobs change nothing", async (t) => {
  const reply = world({
    programs: (branch) => `${REACT}// ${branch === 2 ? "What is the sum plus 1? Answer in `query.sql`." : ""}`,
    choose: () => "Z",
  });
  const settings = { tasks: suiteOf(2), maxSamples: 2 };
  const one = await streamed(t, reply, settings, "--jobs", 1);
  const four = await streamed(t, reply, settings, "--jobs", 4);
  t.match(one.json, {
    committed: one.json.seed,
    batches: [
      {
        problem: /named no candidate/,
        rejected: [{ problem: /has been tried/ }, { problem: /copies its prompt/ }],
        greens: { committed: 0, missed: { passed: 2 } },
      },
    ],
  });
  const { stdout } = await spine(["report", one.json.dir]);
  t.match(stdout, /^ +0 +0 +3 +it names a task/m, "branches count from 1, as in the prompts and the progress lines");
  t.match(stdout, "batch 0, round 0, branch 1");
  t.notMatch(stdout, "branch 0");
  t.same([four.json.batches, four.json.spend], [one.json.batches, one.json.spend]);
});

t.test("each branch edits its own parent, and a kill in the middle buys no finished sample again", async (t) => {
  let isHeld = true;
  const inner = world({ programs: () => undefined });
  const server = await provider(t, (body) => {
    if (kindOf(body) === "selector" && isHeld) return () => {};
    if (kindOf(body) !== "proposer" || turnOf(body) > 0) return inner(body);
    return calling(["shell", { command: `echo "// ${/You are branch (\d)/.exec(textOf(body))[1]}" >> agent.js` }]);
  });
  const out = join(folder(), "out");
  const args = [
    "evolve",
    "--method",
    "label-free",
    "--tasks",
    suiteOf(1, () => ({})),
    "--branches",
    2,
    "--rounds",
    2,
    ...server.flags,
    "--max-tokens",
    1e7,
    "--out",
    out,
  ];
  const { child, done } = start("ralph", args);
  await until(() => server.requests.some(({ body }) => kindOf(body) === "selector"));
  child.kill("SIGKILL");
  await done;
  isHeld = false;
  const { json } = await ralph([...args, "--json"]);
  t.match(
    json,
    { status: "complete", batches: [{ candidates: 5, greens: null }], totals: { judged: 0 } },
    "a suite needs no gold",
  );
  t.equal(server.requests.filter(({ body }) => kindOf(body) === "agent").length, 1);
  const sources = dataIn(out, "decision.made")
    .filter(({ decision }) => decision.round === 1)
    .map(({ decision }) => blob(out, JSON.parse(blob(out, decision.harness)).files[0][1].file));
  t.same(sources.map((source) => source.slice(-10)).sort(), ["// 1\n// 1\n", "// 2\n// 2\n"]);
  t.match(
    server.requests.map(({ body }) => textOf(body)).join(),
    /branch 1\. Make the smallest repair.*branch 2\. Try a different/s,
  );
});

t.test(
  "react mends an answer by the public tests or the example, on contests, data science and repositories",
  async (t) => {
    const tests = (...cases) => JSON.stringify(cases.map(([input, output]) => ({ input, output, testtype: "stdin" })));
    const contest = {
      question_id: "c",
      question_content: "Double it.",
      starter_code: "",
      public_test_cases: tests(["2\n", "4\n"]),
      private_test_cases: tests(["7391\n", "14782\n"]),
      metadata: "{}",
    };
    const science = {
      prompt:
        "Sort it.\n<code>\nxs = [2, 1]\n</code>\nresult = ... # put solution in this variable\nBEGIN SOLUTION\n<code>\n",
      reference_code: "result = sorted(xs)",
      code_context:
        "def test_execution(code):\n    scope = {'xs': [7391, 3]}\n    exec(code, scope)\n    assert scope['result'] == [3, 7391]\n",
      metadata: { problem_id: 0, library: "Numpy", perturbation_type: "Origin", perturbation_origin_id: 0 },
    };
    for (const [suite, wrong, right, told] of [
      [
        (await imported("livecodebench", file("test.jsonl", [contest]))).suite,
        "print(int(input()) + 3)",
        "print(int(input()) * 2)",
        /expected:\n4.*but got:\n5/s,
      ],
      [
        (await imported("ds1000", file("ds1000.jsonl", [science]))).suite,
        "result = sorted(ys)",
        "result = sorted(xs)",
        /NameError/,
      ],
      [
        folder(addTask("add", { "workspace/public.test.js": ADD_TEST })),
        "exports.add = (a, b) => a * b;",
        FIXED,
        /not ok.*adds zero/,
      ],
    ]) {
      const replies = [fenced(wrong), fenced(right)];
      t.same((await played(t, suite, replies, "--harness", "bare")).outcomes, ["red"]);
      const { outcomes, bodies } = await played(t, suite, replies, "--harness", "react");
      t.match([outcomes, bodies.length, textOf(bodies[1])], [["green"], 2, told]);
      t.notMatch(textOf(bodies[1]), "7391");
    }
  },
);

t.test("a judge that may hold its gold is no probe, and a program that breaks fails its run", async (t) => {
  const suite = folder({
    "a/task.json": { judge: `grep -q ${CANARY} answer.txt`, feedback: "none" },
    "a/prompt.md": "Write answer.txt.",
  });
  const program = (body) => folder({ "agent.js": `export async function solve(task, tools) { ${body} }` });
  const probing = await played(
    t,
    suite,
    [],
    "--harness",
    program("return tools.model(JSON.stringify([task, await tools.test()]))"),
  );
  t.match(textOf(probing.bodies[0]), '"ok":null');
  t.notMatch(textOf(probing.bodies[0]), CANARY);
  t.match(
    (await played(t, suite, [], "--harness", program(`await tools.submit("Answer: ${CANARY}"); for (;;);`))).json.runs,
    [{ outcome: "invalid-harness", reason: /ran past/ }],
  );
  t.equal(
    (
      await played(
        t,
        suite,
        [],
        "--harness",
        program("for (;;) try { await tools.model('x'); } catch {}"),
        "--turns",
        3,
      )
    ).bodies.length,
    3,
  );
});

t.test("label-free stands in a matrix, on the same sealed tasks as the search", async (t) => {
  const inner = world({ programs: () => REACT });
  const reply = (body) => (body.response_format ? "{}" : inner(body));
  const settings = {
    method: undefined,
    tasks: suiteOf(5, (n) => ({ rule: "sql", split: ["train", "train", "validation"][n] ?? "scorecard" })),
    harness: "none",
    branches: 1,
    batch: 2,
    maxRuns: 60,
    matrix: { methods: ["frontier", "label-free"] },
  };
  const { json } = await streamed(t, reply, settings);
  t.match(json, {
    status: "complete",
    rows: [
      { tasks: 2, champion: { mean: 0 } },
      { method: "label-free", tasks: 2, seed: { mean: 0 }, champion: { mean: 1 } },
    ],
    contrasts: [{ gain: 1 }],
  });
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
});

t.test("the same command goes on where the tasks have a set-up, and a changed one is refused", async (t) => {
  const setup = "mkdir -p node_modules/dep && touch node_modules/dep/index.js";
  const settings = { tasks: suiteOf(1, () => ({ setup })), branches: 1 };
  const { json, args } = await streamed(t, world({ programs: () => undefined }), settings, "--out", folder());
  t.match(await ralph(args), { code: 0, json: { head: json.head } });
  t.match(await ralph([...args, "--branches", 2]), { code: 2, stderr: /change it: branches was 1 and is now 2\./ });
});

t.test("poc/label-free.json runs offline", async (t) => {
  const smaller = { ...JSON.parse(read(ROOT, "poc/label-free.json")), rounds: 1, branches: 1, maxSamples: 1 };
  const { json } = await ralph(["evolve", "e.json", "--json"], { cwd: folder({ "e.json": smaller }) });
  t.match(json, { status: "complete", simulated: true, totals: { judged: 18 }, batches: { length: 3 } });
});

t.test(
  "a runner's arguments are no part of a probe, one that finds no test is passed over, and a run's cap holds",
  async (t) => {
    const program =
      "export async function solve(task, { model, submit, test }) { await submit('```js\\n}{\\n```'); for (;;) await model(JSON.stringify(await test())); }";
    const tasks = folder(addTask("add", { "task.json": { judge: `node --test --title=${CANARY}` } }));
    const inner = world({ programs: () => undefined, snoops: true, agent: () => chat("x", { input: 9000 }) });
    const { json, bodies } = await streamed(t, inner, {
      tasks,
      harness: folder({ "agent.js": program }),
      branches: 1,
      runMaxTokens: 30_000,
    });
    t.match(textOf(bodies[0]), /"ok":false.*SyntaxError/);
    t.notMatch(JSON.stringify(bodies), CANARY);
    t.match(dataIn(json.dir, "attempt.worked")[0], { ending: "over-budget", spend: { calls: 3 } });
  },
);

t.test("both roles can be outside, each branch in a folder of its own with no gold", async (t) => {
  const server = await provider(t, sqlWriter);
  const flags = ["--method", "label-free", "--proposer", "outside", "--branches", 2, "--rounds", 1, "--json"];
  const first = await ralph(["evolve", "--tasks", suiteOf(2), ...server.flags, ...flags]);
  t.match(first, {
    code: 3,
    json: {
      status: "waiting",
      waitingOn: /batch-0-round-0-0-proposer$/,
      caveats: [/proposer is outside/, /selector is outside/],
    },
  });
  t.match(filesIn(first.json.waitingOn), { "README.md": /^Improve the program/, "programs/1/T1.md": /wrong/ });
  t.match(
    (await takeTurn(first, { "agent.js": "export async function solve( {" })).json.reason,
    /agent.js does not load/,
  );

  const second = await takeTurn(first, { "agent.js": REACT });
  t.match(second.json.waitingOn, /round-0-1-proposer$/);
  rmSync(join(second.json.waitingOn, "agent.js"));
  const third = await takeTurn(second, {});
  t.match(third.json.waitingOn, /selector$/);
  t.match(
    (await takeTurn(third, { "choice.json": { program: "Z", evidence: "None." } })).json.reason,
    /named no candidate/,
  );
  const [, program] = /^- ([A-Z]): T1 ran/m.exec(read(third.json.waitingOn, "README.md"));
  const { code, json } = await takeTurn(third, { "choice.json": { program, evidence: "It runs." } });
  t.match({ code, ...json }, { code: 0, batches: [{ evidence: "It runs.", greens: { committed: 2, seed: 0 } }] });
  t.notMatch(JSON.stringify(filesIn(join(json.dir, "outside"))), CANARY);
  t.ok(server.requests.every(({ body }) => kindOf(body) === "agent"));
  t.match((await spine(["audit", json.dir, "--json"])).json, { ok: true });
});
