import t from "tap";
import { cliFlags, cliProvider } from "../support/cli-provider.js";
import { quickTask } from "../support/episodes.js";
import { cliEnv, needsCli } from "../support/tools.js";
import { FIXED, folder, ralph, spine } from "../support/world.js";

const skill = (name) =>
  `---\nname: ${name}\ndescription: About ${name}\n---\nAll that is known of ${name} is written here.\n`;
const HARNESS = {
  "AGENTS.md": "## Tests\n\nRun `sh check.sh` first.\n\n## Style\n\nKeep every function <short> & plain.\n",
  "skills/sums/SKILL.md": skill("sums"),
  "skills/means/SKILL.md": skill("means"),
};
const FILE = "/workspace/add.js";
const PATCH = `*** Begin Patch\n*** Update File: add.js\n@@\n-exports.add = (a, b) => a - b;\n+${FIXED}*** End Patch`;

/** How each CLI reads a file, opens a skill and edits a file. */
const MOVES = {
  claude: [
    { tool: "Read", input: { file_path: FILE } },
    { tool: "Skill", input: { skill: "sums" } },
    { tool: "Edit", input: { file_path: FILE, old_string: "a - b", new_string: "a + b" } },
  ],
  codex: [
    { run: "cat add.js" },
    { run: "cat .agents/skills/sums/SKILL.md" },
    { run: `apply_patch <<'EOF'\n${PATCH}\nEOF` },
  ],
  opencode: [
    { tool: "read", input: { filePath: FILE } },
    { tool: "skill", input: { name: "sums" } },
    { tool: "edit", input: { filePath: FILE, oldString: "a - b", newString: "a + b" } },
  ],
  pi: [
    { tool: "read", input: { path: "add.js" } },
    { tool: "read", input: { path: "/workspace/.agents/skills/sums/SKILL.md" } },
    { tool: "edit", input: { path: "add.js", edits: [{ oldText: "a - b", newText: "a + b" }] } },
  ],
};

async function activityOf(t, agent, script, ...flags) {
  const { url } = await cliProvider(t, script);
  const suite = folder(quickTask("a", { "workspace/check.sh": "exit 3\n" }));
  const args = ["eval", suite, "--harness", folder(HARNESS), "--attempts", 1, ...cliFlags(agent, url), ...flags];
  const { json } = await ralph([...args, "--price", "10,10,1", "--max-usd", 50], { env: cliEnv() });
  return { outcome: json.runs[0].outcome, ...(await spine(["report", json.dir, "--json"])).json.activity.groups[0] };
}

const OTHER_WIRES = ["opencode", "pi"].flatMap((agent) =>
  ["responses", "messages"].map((wire) => [agent, "--wire", wire]),
);

for (const [agent, ...flags] of [...Object.keys(MOVES).map((agent) => [agent]), ...OTHER_WIRES])
  t.test(`a report says what ${[agent, ...flags].join(" ")} did`, needsCli(agent), async (t) => {
    const [read, open, edit] = MOVES[agent];
    const commands = ["sh check.sh", "node -v", "grep nothing add.js"].map((run) => ({ run }));
    const moves = [read, read, ...commands, open, edit, read];
    const activity = await activityOf(t, agent, (results) => moves[results] ?? "Done.", ...flags);
    t.equal(activity.outcome, "green", "the CLI took the edit");
    t.same(Object.fromEntries(activity.turns.map(({ kind, turns }) => [kind, turns])), {
      reading: 4,
      running: 2,
      searching: 1,
      editing: 1,
      answering: 1,
    });
    t.same(activity.failedCommands, [{ command: "sh check.sh", failures: 1, uses: 1, runs: 1, toldBy: ["Tests"] }]);
    t.same(activity.rereadFiles, [{ path: "add.js", repeats: 1, runs: 1, mostReads: 3 }]);
    t.same(activity.skills, [
      { name: "sums", offered: 1, opened: 1 },
      { name: "means", offered: 1, opened: 0 },
    ]);
    t.same(
      activity.parts.map(({ calls, usd }) => calls === 9 && usd > 0),
      [true, true, true, true],
    );
    const tokensOf = (skill) => activity.parts.find(({ name }) => name === `skill ${skill}`).tokens;
    t.equal(tokensOf("sums"), 9 * 4 + 3 * Math.ceil(skill("sums").length / 4));
  });

t.test("a command of Codex's that fails after its call has returned counts as failed", needsCli("codex"), async (t) => {
  const { failedCommands } = await activityOf(t, "codex", (results, body) => {
    if (results === 0) return { tool: "exec_command", input: { cmd: "sleep 2; exit 4", yield_time_ms: 250 } };
    const session = Number(/session ID (\d+)\\n/.exec(JSON.stringify(body.input))[1]);
    return results === 1
      ? { tool: "write_stdin", input: { session_id: session, chars: "", yield_time_ms: 9000 } }
      : "Done.";
  });
  t.match(failedCommands, [{ command: "sleep 2; exit 4", failures: 1, uses: 1 }]);
});
