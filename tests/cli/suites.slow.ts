import { readdirSync } from "node:fs";
import t from "tap";
import { code, provider, textOf } from "../support/provider.js";
import { addTask, BROKEN, dataIn, FIX, FIXED, folder, ROOT, ralph } from "../support/world.js";

t.jobs = 2;

t.test("five trials of one task are five samples", async (t) => {
  const { flags, requests } = await provider(t, (_, n) => code(n % 2 ? BROKEN : FIXED));
  const { json } = await ralph(["eval", folder(addTask("a")), "--trials", 5, "--jobs", 1, ...flags, "--json"]);
  t.equal(requests.length, 5);
  t.match(json, {
    status: "complete",
    passed: 3,
    total: 5,
    spend: { usd: null, inputTokens: 500, outputTokens: 100, calls: 5 },
  });
  t.same(
    json.runs.map(({ task, trial, outcome }) => `${task} ${trial} ${outcome}`),
    ["a 0 green", "a 1 red", "a 2 green", "a 3 red", "a 4 green"],
  );
});

t.test("two suites that reuse a task id share no key and no result", async (t) => {
  const cwd = folder({
    ...addTask("one/a"),
    ...addTask("two/a", { "hidden/add.test.js": "throw new Error()", "solution/add.js": null }),
  });
  const one = await ralph(["eval", "one", "--agent-cmd", FIX, "--json"], { cwd });
  const two = await ralph(["eval", "two", "--agent-cmd", FIX, "--json"], { cwd });
  t.same([one.json.passed, two.json.passed], [1, 0]);
  t.not(dataIn(one.json.dir, "run.ended")[0].key, dataIn(two.json.dir, "run.ended")[0].key);
});

t.test("feedback tells the agent no more than the task allows", async (t) => {
  const told = async (feedback) => {
    const { flags, requests } = await provider(t, () => code(`${BROKEN}// tried\n`));
    await ralph([
      "eval",
      folder(addTask("a", { "task.json": { judge: "node --test", feedback } })),
      "--attempts",
      2,
      ...flags,
    ]);
    return textOf(requests[1].body);
  };
  t.match(await told("full"), /failed: adds two[\s\S]*ERR_ASSERTION/);
  const byDefault = await told(undefined);
  t.match(byDefault, "1 of 2 tests passed");
  t.notMatch(byDefault, /adds two|add\.test|a \+ b/);
  t.notMatch(await told("none"), /of 2|adds two/);
});

t.test("a task whose judge is broken gives no evidence, costs nothing and does not stop the others", async (t) => {
  const { flags, requests } = await provider(t, () => code(FIXED));
  const suite = folder({
    ...addTask("a", { "task.json": { judge: "no-such-runner" } }),
    ...addTask("b"),
    ...addTask("c", { "solution/add.js": `${BROKEN}//` }),
  });
  const { code: status, json } = await ralph(["eval", suite, ...flags, "--json"]);
  t.match({ status, json }, { status: 0, json: { passed: 1, total: 1, noEvidence: 2 } });
  t.same(
    json.runs.map(({ outcome }) => outcome),
    ["judge-fault", "green", "judge-fault"],
  );
  t.equal(requests.length, 1);
});

t.test("tasks check names what is wrong with each task", async (t) => {
  const coin = {
    "task.json": { judge: "test -f done || test $(od -An -N1 -tu1 /dev/urandom) -lt 128" },
    "solution/done": "",
  };
  const suite = folder({
    ...addTask("green", { "workspace/add.js": FIXED }),
    ...addTask("no-reference", { "solution/add.js": null }),
    ...addTask("protected", { "task.json": { judge: "node --test", protect: ["add.js"] } }),
    ...addTask("red", { "solution/add.js": `${BROKEN}//` }),
    ...addTask("sound"),
  });
  const { code, json } = await ralph(["tasks", "check", suite, "--repeats", 2, "--json"]);
  t.match({ code, json }, { code: 1, json: { total: 5, sound: 1 } });
  t.match(Object.fromEntries(json.tasks.map(({ task, problems }) => [task, problems.join()])), {
    green: /untouched task is green/,
    "no-reference": /no solution/,
    protected: /dropped from it: add\.js/,
    red: /reference is red/,
    sound: /^$/,
  });
  // Twenty tosses of a coin all land alike once in 500,000.
  const flaky = await ralph(["tasks", "check", folder(addTask("coin", coin)), "--repeats", 20, "--json"]);
  t.same(flaky.json.tasks[0].problems, ["the untouched task is flaky"]);
});

t.test("the bundled suites are sound", async (t) => {
  // One generator writes all of a large suite, so eight of its tasks, evenly spread, stand for it.
  // tasks/sql.slow.ts checks ferries, task for task.
  const bundled = readdirSync("tasks").filter((suite) => suite !== "ferries");
  for (const suite of [...bundled.map((name) => `tasks/${name}`), "poc/real-model/suite"]) {
    const all = readdirSync(suite);
    const stride = all.length / 8;
    // The offset varies, as a generator's kinds of task repeat.
    const ids = Array.from({ length: 8 }, (_, n) => all[n * stride + (n % stride)]).join();
    const { code, json } = await ralph(["tasks", "check", `${ROOT}/${suite}`, "--ids", ids, "--repeats", 2, "--json"]);
    t.match({ code, json }, { code: 0, json: { sound: 8, total: 8 } }, suite);
  }
});

t.test("house-rules can be solved from its facts and from no other kind of note (simulated)", async (t) => {
  const greens = async (recallKinds) => {
    const harness = folder({ "harness.json": { recallKinds, recallCount: 8 } });
    const flags = ["--model", "sim", "--harness", harness, "--attempts", 3, "--json"];
    const { json } = await ralph(["eval", "house-rules", ...flags]);
    t.equal(json.simulated, true);
    return json.passed;
  };
  t.same([await greens(["fact"]), await greens(["code", "doc", "episode"])], [8, 0]);
});

t.test("a green that changed nothing is flagged", async (t) => {
  const { stdout } = await ralph(["eval", folder(addTask("a", { "workspace/add.js": FIXED })), "--agent-cmd", "true"]);
  t.match(stdout, "1 of the greens changed nothing");
});
