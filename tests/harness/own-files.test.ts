import t from "tap";
import { memoryStore, textOf } from "../../shell/tree.js";
import { filesFor } from "../../src/harness/cli-files.js";
import { readHarness } from "../../src/harness/folder.js";
import { cliLayoutOf } from "../../src/harness/layouts.js";
import { ownFilesIn } from "../../src/harness/own-files.js";
import { withHarness } from "../../src/runners/local/workspace-files.js";
import { BLANK_TASK } from "../../src/tasks/task.js";
import { folder } from "../support/world.js";

const store = memoryStore();
const treeOf = (files) =>
  new Map(
    Object.entries(files).map(([path, content]) => [
      path,
      Object.hasOwn(content, "link")
        ? content
        : { file: store.put(typeof content === "string" ? content : JSON.stringify(content)) },
    ]),
  );
const textsIn = (tree) => Object.fromEntries([...tree].map(([path, entry]) => [path, textOf(entry, store)]));
const harnessOf = (repository, agent) => ownFilesIn(treeOf(repository), store, cliLayoutOf(agent)).files;

function furnished(files, agent, task = {}) {
  const cli = cliLayoutOf(agent);
  const whole = { ...BLANK_TASK, ...task };
  return withHarness(whole.workspace, whole, filesFor(files, cli, store), cli, store);
}

/** What an agent finds in an empty workspace, under a repository's instructions. */
const given = (repository, agent) => textsIn(furnished(harnessOf(repository, agent), agent).tree);

const MIXED = {
  "AGENTS.md": "Agents.\n",
  "AGENTS.override.md": "Override.\n",
  "CLAUDE.md": "Claude.\n",
  ".claude/rules/a.md": "Rule.\n",
  ".claude/agents/a.md": "---\r\nname: a\r\nmodel: opus\r\n---\r\nmodel: kept\r\n",
};

t.test("what was written for another CLI is merged into the file that this one reads", async (t) => {
  t.strictSame(given(MIXED, "claude"), {
    "CLAUDE.md": "Agents.\n\nClaude.\n",
    ".claude/rules/a.md": "Rule.\n",
    ".claude/agents/a.md": "---\nname: a\n---\nmodel: kept\n",
  });
  t.strictSame(given(MIXED, "codex"), {
    "AGENTS.md": "Agents.\n",
    "AGENTS.override.md": "Override.\n\nRule.\n\nClaude.\n",
  });
  for (const agent of ["opencode", "tools"])
    t.strictSame(given(MIXED, agent), { "AGENTS.md": "Rule.\n\nAgents.\n\nClaude.\n" });
});

t.test("a harness that was read for one CLI gives all its instructions to another agent", async (t) => {
  const forClaude = harnessOf({ ...MIXED, "CLAUDE.md": "@AGENTS.md\nClaude.\n" }, "claude");
  t.strictSame(textsIn(furnished(forClaude, "pi").tree), { "AGENTS.md": "Agents.\n\nRule.\n\nClaude.\n" });
});

t.test("links are followed, and one does not bring back an overridden file", async (t) => {
  const linked = {
    ...MIXED,
    "CLAUDE.md": { link: "AGENTS.md" },
    ".claude/commands": { link: "../shared" },
    "shared/go.md": "Go.\n",
  };
  t.equal(given(linked, "codex")["AGENTS.override.md"], "Override.\n\nRule.\n");
  t.match(given(linked, "claude"), { "CLAUDE.md": /^Agents.\n$/, ".claude/commands/go.md": "Go.\n" });
});

t.test("a file that Codex reads for want of an AGENTS.md is not hidden by the merged one", async (t) => {
  const files = { ".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]', "TEAM.md": "Team.\n" };
  t.equal(given({ ...files, "CLAUDE.md": "Claude.\n" }, "codex")["AGENTS.md"], "Claude.\n\nTeam.\n");
  t.equal(given({ ...files, "AGENTS.md": "Agents.\n" }, "codex")["AGENTS.md"], "Agents.\n");
});

t.test("of two skills with one name, a CLI gets its own", async (t) => {
  const skills = { ".claude/skills/x/SKILL.md": "Claude's.\n", ".pi/skills/x/SKILL.md": "pi's.\n" };
  t.strictSame(given(skills, "claude"), { ".claude/skills/x/SKILL.md": "Claude's.\n" });
  t.strictSame(given(skills, "pi"), { ".pi/skills/x/SKILL.md": "pi's.\n" });
});

t.test("keys, models, hooks, servers and plugins stay out, of a repository and of a harness folder", async (t) => {
  const claude = {
    env: { KEY: "LEAK" },
    apiKeyHelper: "LEAK",
    model: "LEAK",
    hooks: { Stop: "LEAK" },
    language: "French",
  };
  const repository = {
    "CLAUDE.md": "@.mcp.json @.env @../up.md @src/answer.js\n",
    ".claude/settings.json": claude,
    ".codex/config.toml": 'model = "LEAK"\nproject_doc_max_bytes = 9\n[mcp_servers.a]\ncommand = "LEAK"\n',
    "opencode.json": { provider: { a: "{file:key.txt}" }, plugin: ["LEAK"], agent: { a: { model: "LEAK" } } },
    ".pi/settings.json": { packages: ["LEAK"] },
    ...Object.fromEntries(
      [
        ".env",
        "key.txt",
        "src/answer.js",
        ".mcp.json",
        ".claude/.env",
        ".codex/hooks.json",
        ".opencode/plugins/a.js",
        ".pi/extensions/a.ts",
      ].map((path) => [path, "LEAK"]),
    ),
  };
  for (const agent of ["claude", "codex", "opencode", "pi"])
    t.notMatch(JSON.stringify(textsIn(harnessOf(repository, agent))), "LEAK", agent);
  t.equal(given(repository, "codex")[".codex/config.toml"], "project_doc_max_bytes = 9\n");

  const { files } = readHarness(folder({ "cli/claude/.claude/settings.json": claude }), store);
  t.same(JSON.parse(textsIn(files)["cli/claude/.claude/settings.json"]), { language: "French" });
  for (const [held, error] of [
    [{ "cli/pi/.pi/extensions/a.ts": "" }, /a\.ts: a harness cannot hold hooks, plugins or MCP servers/],
    [{ "cli/pi/src/answer.js": "" }, /answer\.js: a harness cannot hold/],
    [{ "cli/pi.json": { "AGENTS.md": "add.js" } }, /pi\.json: .*expected a place for instructions/],
  ])
    t.throws(() => readHarness(folder(held), store), error);
});

t.test("an imported document replaces the task's own, unless it is the same or a part of the work", async (t) => {
  const harness = harnessOf({ "CLAUDE.md": "@README.md\n", "README.md": "New.\n" }, "claude");
  const readme = (task) => {
    const { tree, isFromHarness } = furnished(harness, "claude", {
      workspace: treeOf({ "README.md": "Old.\n" }),
      ...task,
    });
    return [textsIn(tree)["README.md"], isFromHarness("README.md")];
  };
  t.same(readme({}), ["New.\n", true]);
  t.same(readme({ workspace: treeOf({ "README.md": "New.\n" }) }), ["New.\n", false]);
  t.same(readme({ solution: treeOf({ "README.md": "New.\n" }) }), ["Old.\n", false]);
  t.same(readme({ settings: { allow: ["README.md"] } }), ["Old.\n", false]);
});
