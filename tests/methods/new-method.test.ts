import { appendFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { changedBuild } from "../support/changed-build.js";
import { ruledSuite } from "../support/evolving.js";
import { provider, textOf } from "../support/provider.js";
import { ralph, read, spine, write } from "../support/world.js";

t.test("the manual's example adds a method with one folder and one line", async (t) => {
  const [method, line] = [...read("docs/explanation/adding-a-method.md").matchAll(/```ts\n(.*?)```/gs)].map(
    ([, code]) => code,
  );
  t.equal(line.trim().split("\n").length, 1);
  const root = changedBuild((copy) => {
    write(copy, { "src/methods/mixed/method.ts": method });
    appendFileSync(join(copy, "src/methods/list.ts"), line);
  });
  t.match(
    (await ralph(["mixed", "--help"], { root })).stdout,
    /--repeats +runs of each task \(default: 3\).*--max-usd/s,
  );

  // The first task is right every other time, and the second never.
  let asked = 0;
  const { flags, requests } = await provider(
    t,
    (body) => `Answer: ${/TASK0/.test(textOf(body)) && asked++ % 2 ? "right" : "wrong"}`,
  );
  const args = ["mixed", ruledSuite({ task: 2 }), "--repeats", 4, ...flags, "--json"];
  t.match(await ralph([...args, "--dry-run"], { root }), { json: { method: "mixed", maxRuns: 8 } });
  const capped = await ralph([...args, "--max-tokens", 1000, "--max-output-tokens", 100, "--jobs", 1], { root });
  t.match(capped, { code: 3, json: { status: "budget" } });

  const { dir } = capped.json;
  const resumed = await spine(["replay", dir, "--resume", "--max-tokens", 100_000, "--json"], { root });
  t.hasStrict(resumed, { code: 0, json: { method: "mixed", mixed: [{ task: "task-0", greens: 2 }] } });
  t.equal(requests.length, 8);
  t.match(await spine(["audit", dir, "--json"], { root }), { json: { ok: true, runs: 8, decisions: 2 } });
  t.match((await spine(["replay", dir], { root })).stdout, /^1 of 2 tasks had both.*task-0 +2 of 4/s);
  for (const format of ["text", "markdown", "html"])
    t.match(
      (await spine(["report", dir, "--format", format], { root })).stdout,
      /1 of 2 tasks had both.*Mixed tasks/s,
      format,
    );

  t.match(await spine(["verify", dir]), { code: 0 }, "a build without the method still verifies it");
  t.match(await spine(["replay", dir]), { code: 2, stderr: /the method "mixed", which is not known here/ });
});
