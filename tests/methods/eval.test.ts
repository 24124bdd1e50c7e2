import t from "tap";
import { eventsIn, folder, ralph, read, spine, write } from "../support/world.js";

t.test("an eval's run that is between two attempts is not reported as a failure", async (t) => {
  const suite = folder({
    "a/task.json": { judge: "test -s answer.txt" },
    "a/prompt.md": "Answer.",
    "a/workspace/answer.txt": "",
  });
  const secondTry = "test -e tried && echo yes > answer.txt; touch tried";
  const { dir } = (await ralph(["eval", suite, "--agent-cmd", secondTry, "--attempts", 2, "--json"])).json;
  const firstRed = eventsIn(dir).find(({ type }) => type === "attempt.judged");
  t.equal(firstRed.data.verdict.green, false);
  write(dir, { "spine.jsonl": `${read(dir, "spine.jsonl").split("\n").slice(0, firstRed.seq).join("\n")}\n` });

  const { stdout } = await spine(["report", dir]);
  t.match(stdout, "0 of 0 runs green");
  t.notMatch(stdout, /Not green|more run gave no evidence/);
});
