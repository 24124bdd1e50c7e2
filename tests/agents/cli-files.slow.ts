import { cpSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { cliFlags, cliProvider, mentions } from "../support/cli-provider.js";
import { QUICK_JUDGE } from "../support/episodes.js";
import { forged, proposal, ruledSuite, scripted } from "../support/evolving.js";
import { runOutside } from "../support/outside.js";
import { cliEnv, needsCli } from "../support/tools.js";
import { FIXED, folder, git, ralph, read, repository, spine, write } from "../support/world.js";

const skill = (name) => `---\nname: mk-${name}\ndescription: mk-${name}-purpose\n---\nmk-${name}-body\n`;
const subagent = (more) => `---\nname: reviewer\ndescription: mk-subagent\n${more}---\nmk-subagent-prompt\n`;
const SUBAGENT_CALL = { description: "Review", prompt: "Review it", subagent_type: "reviewer" };

/**
 * For each CLI: a repository that was written for it, what its model does, and the marks that the CLI shows at the
 * start, only later, and never.
 */
const REPOSITORIES = {
  claude: {
    files: {
      "CLAUDE.md": "@AGENTS.md\nmk-root See @docs/style.md. Not `@docs/quoted.md`.\n",
      "AGENTS.md": "mk-agents\n",
      "docs/style.md": "\ufeffmk-import\r\n@../.claude/more.txt\r\n",
      "docs/quoted.md": "mk-quoted\n",
      ".claude/more.txt": "mk-second-import\n",
      ".claude/CLAUDE.md": "mk-hidden-root\n",
      ".claude/rules/all.md": "mk-rule\n",
      ".claude/rules/lib.md": "---\r\npaths:\r\n  - lib/**\r\n---\r\nmk-scoped\r\n",
      ".claude/rules/other.md": "---\npaths:\n  - other/**\n---\nmk-elsewhere\n",
      ".claude/agents/reviewer.md": subagent(""),
      ".claude/commands/ship.md": "---\ndescription: mk-command\n---\nmk-command-body\n",
      ".claude/skills/mk-sums/SKILL.md": skill("sums"),
      ".claude/output-styles/terse.md": "---\nname: terse\n---\nmk-style\n",
      ".claude/settings.json": { outputStyle: "terse" },
      "lib/CLAUDE.md": "mk-nested\n",
    },
    moves: [
      { tool: "Read", input: { file_path: "lib/util.js" } },
      { tool: "Skill", input: { skill: "ship" } },
      { tool: "Agent", input: { ...SUBAGENT_CALL, run_in_background: false } },
    ],
    first: ["root", "agents", "import", "second-import", "hidden-root", "rule", "subagent", "command", "sums", "style"],
    later: ["scoped", "nested", "command-body", "subagent-prompt"],
    never: ["quoted", "elsewhere"],
  },
  codex: {
    files: {
      "AGENTS.md": "mk-overridden\n",
      "AGENTS.override.md": "mk-override\n",
      ".codex/config.toml": 'developer_instructions = "mk-developer"\n',
      ".codex/agents/reviewer.toml":
        'name = "reviewer"\ndescription = "mk-subagent"\ndeveloper_instructions = "mk-subagent-prompt"\n',
      ".codex/skills/mk-own/SKILL.md": skill("own"),
      ".agents/skills/mk-sums/SKILL.md": skill("sums"),
    },
    moves: [
      { tool: "spawn_agent", namespace: "multi_agent_v1", input: { message: "Review it", agent_type: "reviewer" } },
    ],
    first: ["override", "developer", "subagent", "own", "sums"],
    later: ["subagent-prompt"],
    never: ["overridden"],
  },
  opencode: {
    files: {
      "AGENTS.md": "mk-root\n",
      "lib/AGENTS.md": "mk-nested\n",
      "opencode.jsonc": `// Shared rules.\n${JSON.stringify({
        instructions: ["docs/rules/*.md"],
        agent: { tester: { mode: "subagent", description: "{file:./docs/tester.txt}" } },
      })}`,
      "docs/rules/style.md": "mk-listed\n",
      "docs/tester.txt": "mk-inlined\n",
      ".opencode/agents/reviewer.md": subagent("mode: subagent\n"),
      ".opencode/skills/mk-own/SKILL.md": skill("own"),
    },
    moves: [
      { tool: "read", input: { filePath: "lib/util.js" } },
      { tool: "task", input: SUBAGENT_CALL },
    ],
    first: ["root", "listed", "inlined", "subagent", "own"],
    later: ["nested", "subagent-prompt"],
    never: [],
  },
  pi: {
    files: {
      "AGENTS.md": "mk-overridden\n",
      "AGENTS.override.md": "mk-override\n",
      ".pi/SYSTEM.md": "mk-system\n",
      ".pi/APPEND_SYSTEM.md": "mk-appended\n",
      ".pi/settings.json": { skills: ["../tools/skills"] },
      ".pi/skills/mk-own/SKILL.md": skill("own"),
      "tools/skills/mk-listed/SKILL.md": skill("listed"),
    },
    moves: [],
    first: ["override", "system", "appended", "own", "listed"],
    later: [],
    never: ["overridden"],
  },
};

/** A model that makes these moves in turn. It finishes only once a subagent that it started has asked for a reply. */
async function playing(t, moves) {
  let asked = () => {};
  const subagentAsked = moves.length > 0 ? new Promise((resolve) => (asked = resolve)) : undefined;
  return cliProvider(t, async (results, body) => {
    if (mentions(body, "mk-subagent-prompt")) return asked() ?? "Reviewed.";
    if (moves[results]) return moves[results];
    if (mentions(body, "agent_id")) await subagentAsked;
    return "Done.";
  });
}

/** For each request, in order, the marks and the workspace's files that it names. A subagent's requests come last. */
const contentOf = (requests, workspace) =>
  requests
    .map(({ body }) =>
      JSON.stringify(body)
        .match(new RegExp(`(?<=mk-)[\\w-]+|(?<=${workspace}/)[\\w./-]+`, "g"))
        ?.join(" "),
    )
    .sort((a, b) => Number(/subagent-prompt/.test(a)) - Number(/subagent-prompt/.test(b)));

function commit(cwd, message, files) {
  git(write(cwd, files), "add", "-A");
  git(cwd, "commit", "-qm", message);
}

/** A repository that has `files` now, and a suite with one task from the time when it had other instructions. */
async function withHistory(files) {
  const old = [
    "CLAUDE.md",
    "AGENTS.md",
    "docs/style.md",
    "docs/rules/style.md",
    "docs/rules/old.md",
    ".claude/rules/old.md",
  ];
  const cwd = repository({ "lib/util.js": "\n", ...Object.fromEntries(old.map((path) => [path, "mk-old\n"])) });
  commit(cwd, "Make add add", { "add.js": FIXED, "add.test.js": `${read(cwd, "add.test.js")}\n` });
  const suite = folder();
  await ralph(["tasks", "from-git", ".", "--to", suite, "--judge", QUICK_JUDGE], { cwd });
  git(cwd, "rm", "-q", ...old);
  git(cwd, "checkout", "HEAD~", "--", "add.js");
  commit(cwd, "Write new instructions", files);
  return { cwd, suite };
}

for (const [agent, { files, moves, first, later, never }] of Object.entries(REPOSITORIES))
  t.test(
    `a repository's files reach ${agent} as they do outside, in a run and over a mined task`,
    needsCli(agent),
    async (t) => {
      const { cwd, suite } = await withHistory(files);
      const outside = await playing(t, moves);
      const run = await playing(t, moves);
      const mined = await playing(t, moves);
      const copy = folder();
      cpSync(cwd, copy, { recursive: true });
      const inside = (server, ...args) =>
        ralph([...args, ...cliFlags(agent, server.url), "--attempts", 1], { cwd, env: cliEnv() });
      const [ran, evaluated] = await Promise.all([
        inside(run, "run", "Fix add", "--judge", QUICK_JUDGE),
        inside(mined, "eval", suite),
        runOutside(agent, copy, outside.url, "Fix add"),
      ]);

      // Codex makes one more request, with nothing new in it, if its subagent ends before its own turn does.
      const distinct = (server, workspace) => [...new Set(contentOf(server.requests, workspace))];
      const expected = distinct(outside, copy);
      const [atStart, inAll] = [expected[0], expected.join(" ")].map((text) => text.split(" "));
      const among = (marks, shown) => marks.filter((mark) => shown.includes(mark));
      t.same([among([...first, ...later], atStart), among([...later, ...never], inAll)], [first, later], "outside");
      t.same(distinct(run, cwd), expected, "in a run");
      t.same(distinct(mined, "/work\\w*"), expected, "over a mined task");
      t.same([ran.json.unreached, evaluated.json.unreached, ran.json.dropped], [[], [], []]);
    },
  );

t.test(
  "compare HEAD . sets a changed import and subagent against the committed ones",
  needsCli("claude"),
  async (t) => {
    const { cwd, suite } = await withHistory(REPOSITORIES.claude.files);
    write(cwd, {
      "docs/style.md": "mk-edited\n",
      ".claude/agents/reviewer.md": subagent("").replace("mk-", "mk-new-"),
    });
    const { url, requests } = await cliProvider(t, () => "Done.");
    const args = ["compare", "HEAD", ".", "--tasks", suite, "--trials", 1, ...cliFlags("claude", url)];
    await ralph(args, { cwd, env: cliEnv() });
    const seen = contentOf(requests, "nowhere").map((text) =>
      text.match(/(?<!-)\b(import|edited|(new-)?subagent|old)\b/g),
    );
    t.same(seen.map(String).sort(), ["edited,new-subagent", "import,subagent"]);
  },
);

const EVOLUTIONS = {
  claude: {
    edits: [
      { path: "AGENTS.md", old: "mk-agents", new: "mk-evolved" },
      { path: "cli/claude/.claude/rules/all.md", old: "", new: "mk-evolved-rule" },
    ],
    written: { ".claude/rules/all.md": "mk-rule\nmk-evolved-rule\n", "AGENTS.md": "mk-evolved\n" },
  },
  pi: {
    edits: [
      { path: "AGENTS.md", old: "", new: "mk-evolved" },
      { path: "skills/mk-own/SKILL.md", old: "mk-own-purpose", new: "mk-evolved-skill" },
    ],
    written: {
      ".pi/skills/mk-own/SKILL.md": skill("own").replace("mk-own-purpose", "mk-evolved-skill"),
      "AGENTS.override.md": "mk-override\nmk-evolved\n",
    },
  },
};

for (const [agent, { edits, written }] of Object.entries(EVOLUTIONS))
  t.test(
    `an evolution's edits reach ${agent}, and apply writes them to the files that it reads`,
    needsCli(agent),
    async (t) => {
      const cwd = repository(REPOSITORIES[agent].files);
      const isEvolved = (body) =>
        edits.every((edit) => mentions(body, `${edit.new}\\`) || mentions(body, `${edit.new}<`));
      const { url } = await cliProvider(t, (_, body) => `Answer: ${isEvolved(body) ? "right" : "wrong"}`);
      const proposer = await scripted(t, [proposal(edits)]);
      const file = join(
        folder({ "e.json": { roles: { proposer: { model: "vllm/proposer", baseUrl: proposer.url } } } }),
        "e.json",
      );
      const suite = ruledSuite({ train: 2, validation: 2 });
      const args = ["evolve", file, "--tasks", suite, "--max-runs", 12, "--rounds", 1, ...cliFlags(agent, url)];
      const { json } = await ralph(args, { cwd, env: cliEnv() });
      t.not(json.champion, json.seed);

      t.match(await ralph(["apply", "--unproven", "--json"], { cwd }), {
        json: { applied: true, drifted: { length: 0 } },
      });
      const changed = git(cwd, "status", "--porcelain").match(/(?<=^...).+/gm) ?? [];
      t.same(Object.fromEntries(changed.map((path) => [path, read(cwd, path)])), written);
      await ralph(["apply", "--unproven", "--to", `../champion-${agent}`], { cwd });
      for (const harness of [".", `../champion-${agent}`]) {
        const again = ["evolve", "--tasks", suite, "--harness", harness, "--dry-run", "--agent", agent];
        const { stdout } = await ralph([...again, ...proposer.flags], { cwd, env: cliEnv() });
        t.match(
          stdout,
          new RegExp(`seed .*${json.champion.slice(0, 12)}.*the champion of`),
          `${harness} is the champion`,
        );
      }
    },
  );

t.test("a contract from before CLIs kept their own files still has them merged", needsCli("claude"), async (t) => {
  const { url } = await cliProvider(t, () => "Done.");
  const cwd = repository(REPOSITORIES.claude.files);
  const args = ["run", "Fix add", "--judge", QUICK_JUDGE, "--attempts", 1, ...cliFlags("claude", url)];
  const { dir } = (await ralph(args, { cwd, env: cliEnv() })).json;
  const again = async (spineDir) =>
    (await spine(["replay", spineDir, "--reexecute", "--json"], { cwd, env: cliEnv() })).json;
  t.match(await again(dir), { equivalent: true });
  // The folders to hide are relative to the experiment's, and from the copy's they could lead to the CLI itself.
  const older = forged(
    dir,
    ([
      {
        data: { contract },
      },
    ]) => {
      delete contract.keepsCliFiles;
      contract.sandbox.hidden = [];
    },
  );
  t.match(await again(older), { equivalent: false, difference: { what: /^request 1, .* at messages/ } });
});
