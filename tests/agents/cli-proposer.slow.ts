import t from "tap";
import { cliFlags, cliProvider, mentions } from "../support/cli-provider.js";
import { quickTask } from "../support/episodes.js";
import { filesIn } from "../support/evolving.js";
import { runOutside } from "../support/outside.js";
import { cliEnv, needsCli } from "../support/tools.js";
import { FIX, folder, ROOT, ralph, read, repository } from "../support/world.js";

const suite = () =>
  folder({
    ...quickTask("a", { "prompt.md": "Mend add.", "task.json": { judge: "grep -qF 'a + b' add.js", split: "train" } }),
    ...quickTask("b", {
      "prompt.md": "Mend HELD OUT.",
      "task.json": { judge: "grep -qF 'a + b' add.js", split: "validation" },
    }),
  });
const FLAGS = ["--max-runs", 10, "--price", "1,1", "--max-usd", 50];
const harness = () => folder({ "AGENTS.md": "Run `uvtool run pytest` first.\n" });

/** The agent runs what it is told to, and mends the code only if its instructions say FALLBACK. */
const work = (results, body) =>
  [{ run: mentions(body, "FALLBACK") ? FIX : "uvtool run pytest" }][results] ?? "I stop here.";

for (const agent of ["claude", "codex", "opencode", "pi"])
  t.test(`the evidence folder has the calls of ${agent}, and their results`, needsCli(agent), async (t) => {
    const { url } = await cliProvider(t, work);
    const args = ["evolve", "--tasks", suite(), "--harness", harness(), "--proposer", "outside", ...FLAGS];
    const { json } = await ralph([...args, ...cliFlags(agent, url)], { env: cliEnv() });
    const files = filesIn(json.waitingOn);
    t.match(
      files["summary.md"],
      /In 1 of 1 run: uvtool run pytest\n {2}gave: .*uvtool: (command )?not found\n.*in AGENTS.md/,
    );
    t.match(files["tasks/T1/seed-run1-red.md"], /Mend add.*\[calls \w+\].*uvtool run pytest.*not found.*I stop here/s);
    t.ok(files["tasks/T1/seed-run1-red.md"].length < 16_000, "the system prompt is kept apart");
    t.notMatch(JSON.stringify(files), "HELD OUT");
  });

for (const agent of ["claude", "codex"]) {
  t.test(`${agent} as the proposer reads the folder and edits the harness`, needsCli(agent), async (t) => {
    const { url, requests } = await cliProvider(t, (results, body) =>
      mentions(body, "Improve this agent's harness")
        ? ([{ run: "cat summary.md; echo FALLBACK >> harness/AGENTS.md" }][results] ?? "It needed a fallback.")
        : work(results, body),
    );
    const own = harness();
    const args = ["evolve", "--tasks", suite(), "--harness", own, "--proposer", agent, ...FLAGS];
    const { json } = await ralph([...args, ...cliFlags(agent, url)], { env: cliEnv() });
    t.ok(requests.some(({ body }) => mentions(body, "## Calls that failed")));
    t.match(json, {
      proposals: [{ fate: "adopted", cause: "It needed a fallback." }],
      certification: { rates: { a: 0, b: 1 } },
    });
    await ralph(["apply", json.dir, "--unproven"]);
    t.equal(read(own, "AGENTS.md"), "Run `uvtool run pytest` first.\nFALLBACK\n");
  });

  t.test(`${agent} offers the skill that drives an evolution`, needsCli(agent), async (t) => {
    const { url, requests } = await cliProvider(t, () => "Done.");
    const installed = `${agent === "claude" ? ".claude" : ".agents"}/skills/ralph-evolve/SKILL.md`;
    await runOutside(agent, repository(), url, "Hello.", {
      [installed]: read(ROOT, "poc/skills/ralph-evolve/SKILL.md"),
    });
    t.match(JSON.stringify(requests[0]?.body), /- ralph-evolve: /);
  });
}
