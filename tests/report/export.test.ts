import t from "tap";
import { folder, needsSandbox, ralph, spine } from "../support/world.js";

t.test("a run of a task that has only checks is exported as neither green nor red", needsSandbox(), async (t) => {
  const task = (id, settings) => ({
    [`${id}/task.json`]: settings,
    [`${id}/prompt.md`]: `Do ${id}.`,
    [`${id}/workspace/a`]: "",
  });
  const suite = folder({
    ...task("checked", { checks: { done: { command: "test -e done" } } }),
    ...task("judged", { judge: "test -e other" }),
  });
  const { json } = await ralph(["eval", suite, "--agent-cmd", "touch done", "--json"]);
  const { stdout } = await spine(["export", json.dir, "--format", "jsonl"]);
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  t.strictSame(
    rows.map(({ outcome, green, score }) => [outcome, green, score]),
    [
      ["unjudged", null, null],
      ["red", 0, 0],
    ],
  );
});
