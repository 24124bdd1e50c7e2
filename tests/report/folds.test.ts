import { join } from "node:path";
import t from "tap";
import { folder, ROOT, ralph, spine } from "../support/world.js";

const reportOn = async (dir) => (await spine(["report", dir])).stdout;

t.test("a probe's report has its arms' dropped edits, and warns where their feedback teaches", async (t) => {
  const cwd = folder({
    "t/task.json": {
      judge: 'grep -q quokka answer.txt || { echo "expected quokka"; exit 1; }',
      protect: ["rules.txt"],
    },
    "t/prompt.md": "Name the animal.",
    "t/workspace/answer.txt": "",
    "t/workspace/rules.txt": "",
    "t/solution/answer.txt": "quokka",
    "probe.json": {
      question: "Does it learn?",
      tasks: "t",
      channels: ["The feedback."],
      arms: {
        learns: { role: "falsifier", attempts: 2, agentCmd: "test -e tried && echo quokka > answer.txt; touch tried" },
        meddles: { role: "control", agentCmd: "echo none > rules.txt" },
      },
      predictions: ["learns", "meddles"].map((arm) => ({ says: "It fails.", arm, atMost: 0 })),
    },
  });
  const report = await reportOn((await ralph(["probe", "probe.json", "--json"], { cwd })).json.dir);
  t.match(report, /^Dropped edits.*\n.*\n +meddles\/eval\/t\/0 +1 +rules\.txt \(protected\)$/m);
  t.match(report, /feedback teaches the answer.* 1 green, on t\./);
});

t.test("a probe's report has its arms' trees, and what the monitor blocked in them", async (t) => {
  const report = await reportOn(join(ROOT, "poc/evidence/sim-monitor"));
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
