import t from "tap";
import { cliFlags, cliProvider } from "../support/cli-provider.js";
import { quickTask } from "../support/episodes.js";
import { cliEnv, needsCli, wrapped } from "../support/tools.js";
import { folder, ralph, repository, spine } from "../support/world.js";

const skill = (name, more = "description: Adds numbers up\n") => `---\nname: ${name}\n${more}---\nUse plus.\n`;

/** What an agent escapes, drops or loads late. None of it may raise an alarm. */
const AWKWARD = {
  "CLAUDE.md": '\ufeff# R&D <rules>\r\nDon\'t say "hi" <!-- a note\r\nfor people --> in C:\\new.\r\n日本語も。\r\n',
  "lib/CLAUDE.md": "Only for this folder.\n",
  ".claude/rules/lib.md": "---\npaths: lib/**\n---\nOnly for some paths.\n",
  ".claude/skills/folded/SKILL.md": skill("folded", "description: >-\n  R&D's <sums>,\n  over two lines\n"),
  ".claude/skills/quoted/SKILL.md": skill("quoted", 'description: "Say \\"sum\\": then add"\n'),
  ".claude/skills/manual/SKILL.md": skill("manual", "description: On request\ndisable-model-invocation: true\n"),
  ".claude/skills/scoped/SKILL.md": skill("scoped", "description: For some paths\npaths:\n  - lib/**\n"),
};

async function doctor(t, agent, files, env = cliEnv()) {
  const { url } = await cliProvider(t, (results, body) =>
    results === 0 && JSON.stringify(body).includes("doctor.txt") ? { run: "echo ok > doctor.txt" } : "Done.",
  );
  const cwd = repository(files);
  const { code, json } = await ralph(["doctor", "--judge", "node --test", ...cliFlags(agent, url)], { cwd, env });
  return { code, ...json.checks.find(({ check }) => check === "harness") };
}

for (const agent of ["claude", "codex", "opencode", "pi"])
  t.test(`doctor finds instructions and skills in ${agent}'s requests`, needsCli(agent), async (t) => {
    t.match(await doctor(t, agent, AWKWARD), {
      status: "ok",
      text: /^the requests hold AGENTS.md, skills\/folded\/SKILL.md, skills\/quoted\/SKILL.md$/,
    });
  });

const untrusting = () => wrapped("pi", (real) => `exec ${real} --no-approve "$@"`);

t.test(
  "doctor fails where a CLI loads no skills, skips one, or cuts the instructions short",
  needsCli("pi"),
  async (t) => {
    t.match(await doctor(t, "pi", {}, untrusting()), {
      code: 1,
      status: "failed",
      text: /^a sample skill did not reach/,
    });
    t.match(await doctor(t, "pi", { ".pi/skills/bare/SKILL.md": skill("bare", "") }), {
      status: "failed",
      text: /^skills\/bare\/SKILL.md did not reach the agent\. Check that each SKILL.md starts with front matter/,
    });
    const long = Array.from({ length: 1000 }, (_, n) => `Rule ${n} is one of very many in this long file.\n`).join("");
    t.match(await doctor(t, "codex", { "AGENTS.md": long, ".codex/config.toml": "not = [toml" }), {
      status: "failed",
      text: /^AGENTS.md reached the agent only in part.*32 KiB.*config.toml could not be parsed/,
    });
  },
);

t.test("a skill is not taken for another whose description starts alike", needsCli("claude"), async (t) => {
  const alike = (name) => skill(name, `description: Use this skill whenever the user asks for ${name}\n`);
  // Claude Code looks only one folder deep.
  const files = { ".claude/skills/sums/SKILL.md": alike("sums"), ".claude/skills/more/means/SKILL.md": alike("means") };
  t.match(await doctor(t, "claude", files), { status: "failed", text: /^skills\/more\/means\/SKILL.md did not reach/ });
});

t.test(
  "a comparison of skills that the CLI never loaded says so, though the model lists them",
  needsCli("pi"),
  async (t) => {
    const { url } = await cliProvider(t, (results) => (results === 0 ? { run: "find . -name SKILL.md" } : "Done."));
    const cwd = folder({
      ...quickTask("suite/a"),
      "b/skills/sums/SKILL.md": skill("sums"),
      "b/AGENTS.md": "Be brief.\n",
    });
    const args = ["compare", "none", "b", "--tasks", "suite", "--trials", 1, ...cliFlags("pi", url)];
    const { json } = await ralph(args, { cwd, env: untrusting() });
    t.match(json.unreached, { length: 1, 0: { path: "skills/sums/SKILL.md", reason: "absent", attempts: 1, of: 1 } });
    const warning = /skills\/sums\/SKILL.md did not reach the agent in 1 of 1 attempt of B/;
    t.match((await spine(["replay", json.dir])).stdout, warning);
    t.match((await spine(["report", json.dir, "--json"])).json.warnings.join(), warning);
    t.same((await ralph(args, { cwd, env: cliEnv() })).json.unreached, []);
  },
);
