import { basename, join, resolve } from "node:path";
import t from "tap";
import { ruledSuite, scripted } from "../support/evolving.js";
import { dataIn, folder, ralph, write } from "../support/world.js";

const magic = join(folder({ "AGENTS.md": "Say MAGIC." }), "AGENTS.md");
const contractIn = (dir) => dataIn(dir, "experiment.started")[0].contract;
const first = ruledSuite({ task: 8 }, (index) => ({ tags: [index < 6 ? "easy" : "hard"] }));
const second = write(ruledSuite({ task: 2, train: 1 }), { "task-0/prompt.md": "Another question?" });
const both = ["--tasks", first, "--tasks", second];

t.test("pooled suites keep colliding ids apart, count a copy once, and are all hidden from the agent", async (t) => {
  const { flags } = await scripted(t, []);
  const { json } = await ralph(["compare", ...both, "none", magic, ...flags, "--json"]);
  t.match(json, { decision: "better", pairs: 11, units: 10 });
  const { tasks, sandbox } = contractIn(json.dir);
  t.same(
    tasks.slice(-3).map(({ id }) => id),
    [`${basename(second)}.task-0`, `${basename(second)}.task-1`, "train-0"],
  );
  t.same(
    sandbox.hidden.map((path) => resolve(json.dir, path)),
    [first, second],
  );
  t.match(await ralph(["compare", "none", magic, "--tasks", first, "--tasks", first, ...flags]), {
    code: 2,
    stderr: /named twice/,
  });
});

t.test("compare, evolve and ablate pool suites, and take --ids and --tag", async (t) => {
  const { flags } = await scripted(t, []);
  const planned = (...args) => ralph([...args, ...both, ...flags, "--dry-run", "--json"]);
  for (const command of [["compare", "none", magic], ["evolve"], ["ablate", magic]]) {
    t.equal((await planned(...command)).json.tasks, 11);
    t.equal((await planned(...command, "--tag", "easy")).json.tasks, 6);
    t.match(await planned(...command, "--ids", "task-9"), { code: 2, stderr: /"task-9" is no file, and no id/ });
  }
  t.equal((await planned("compare", "none", magic, "--ids", "task-0,train-0")).json.tasks, 3);
  t.equal((await planned("compare", "none", magic, "--ids", `${basename(second)}.task-0`)).json.tasks, 1);
});

t.test("the plan names the --max-tasks that the budget reaches, and that takes the start of the order", async (t) => {
  const { flags } = await scripted(t, []);
  const args = ["compare", "none", magic, "--tasks", first, ...flags];
  const small = [...args, "--price", "1000,1000", "--max-usd", 6, "--dry-run"];
  t.match((await ralph(small)).stdout, "pass --max-tasks 5 ");
  t.notMatch((await ralph([...small, "--max-tasks", 5])).stdout, "may not reach");
  const all = await ralph([...args, "--json"]);
  const { json } = await ralph([...args, "--max-tasks", 5, "--json"]);
  t.match(json, { decision: "better", units: 5 });
  t.same(contractIn(json.dir).units, contractIn(all.json.dir).units.slice(0, 5));
});
