import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { CLIS } from "../../src/agents/clis/clis.js";
import { cliFlags, cliProvider, USAGE } from "../support/cli-provider.js";
import { QUICK_JUDGE, quickTask } from "../support/episodes.js";
import { chat, code, provider } from "../support/provider.js";
import { cliEnv, needsCli, programOf, toolsEnv, wrapped } from "../support/tools.js";
import {
  blob,
  dataIn,
  everythingIn,
  FIX,
  FIXED,
  folder,
  git,
  needsSandbox,
  onlyPrograms,
  ralph,
  read,
  repository,
  runAgent,
} from "../support/world.js";

const SANDBOX = needsSandbox();
const SKILL = "---\nname: sums\ndescription: SKILL-PURPOSE\n---\nUse plus.\n";
const OLD = {
  "CLAUDE.md": "OLD-CLAUDE",
  "AGENTS.md": "OLD-AGENTS",
  "lib/CLAUDE.md": "OLD-NESTED",
  ".claude/skills/old/SKILL.md": SKILL.replace("SKILL-", "OLD-"),
};

const ROUTES = [
  ["claude", "anthropic"],
  ["codex", "openai"],
  ["opencode", "openai"],
  ["pi", "openai"],
  ["opencode", "anthropic"],
  ["pi", "anthropic"],
  ["opencode", "openai", "responses"],
  ["pi", "openai", "responses"],
  ["older pi", "openai"],
  ["older pi", "openai", "responses"],
];

for (const [index, [release, providerName, wire]] of ROUTES.entries()) {
  const agent = release.split(" ").at(-1);
  const run = (cwd, url, ...flags) =>
    ralph(
      [
        "run",
        "Fix add",
        "--judge",
        QUICK_JUDGE,
        "--agent",
        agent,
        "--model",
        `${providerName}/scripted`,
        "--base-url",
        url,
        "--json",
        ...(wire ? ["--wire", wire] : []),
        ...flags,
      ],
      { cwd, env: cliEnv(agent === "pi" ? release : "pi") },
    );
  const options = needsCli(agent);

  t.test(
    `${release} on ${wire ?? providerName} takes a red repository to green, under the harness and not the repository's own instructions`,
    options,
    async (t) => {
      const command = `${FIX}; cat lib/*.md; echo more >> AGENTS.md`;
      const { url, requests } = await cliProvider(t, (results) => (results === 0 ? { run: command } : "All done."));
      const cwd = repository(OLD);
      const { json } = await run(
        cwd,
        url,
        "--attempts",
        1,
        "--harness",
        folder({ "AGENTS.md": "HARNESS-TEXT\n", "skills/sums/SKILL.md": SKILL }),
      );
      t.match(json, {
        outcome: "green",
        spend: Object.fromEntries(Object.entries(USAGE).map(([field, each]) => [field, each * requests.length])),
      });
      t.equal(git(cwd, "status", "--porcelain"), " M add.js\n");
      t.equal(blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said), "All done.");
      t.match(JSON.stringify(requests[0].body), /HARNESS-TEXT/);
      t.match(JSON.stringify(requests[0].body), /sums\/SKILL\.md|sums: SKILL-PURPOSE/);
      if (wire) t.same(new Set(requests.map(({ path }) => path)), new Set([`/v1/${wire}`]));
      t.notMatch(JSON.stringify(requests), /OLD-|old\/SKILL/);
    },
  );

  if (index >= 4) continue;
  // It is the gateway that ends a CLI, so one for each format is enough.
  if (agent !== "opencode")
    t.test(
      `${agent} is ended by a spent budget, and gets a repository's own instructions whoever they were written for`,
      options,
      async (t) => {
        const { url, requests } = await cliProvider(t, (results) => ({ run: `echo ${results}` }));
        const cwd = repository({ [agent === "claude" ? "AGENTS.md" : "CLAUDE.md"]: "OWN-TEXT" });
        // Output is dear and input free, so that the cap does not depend on the size of the CLI's prompt.
        const { code, json } = await run(cwd, url, "--price", "0,1000", "--max-usd", 0.2, "--max-output-tokens", 50);
        t.match({ code, json }, { code: 1, json: { outcome: "over-budget", attempts: 1 } });
        t.ok(requests.length >= 3 && json.spend.usd <= 0.2, `${requests.length} calls cost ${json.spend.usd}`);
        t.match(JSON.stringify(requests[0].body), /OWN-TEXT/);
      },
    );

  // The real CLI runs as direct mode starts it, pointed at loopback by a wrapper in place of a real login.
  t.test(`in direct mode, ${agent}'s usage is read from its own output`, options, async (t) => {
    const { url, requests } = await cliProvider(t, (results) => (results === 0 ? { run: FIX } : "All done."));

    const cli = CLIS[agent];
    const origin = url.replace(/\/v1$/, "");
    const route = { origin, token: "none", model: { name: "scripted", maxOutputTokens: 1000 } };
    const variables = {
      ANTHROPIC_BASE_URL: origin,
      ANTHROPIC_API_KEY: "none",
      OPENAI_API_KEY: "none",
      ...cli.configure(route),
    };
    const exports = Object.entries(variables).map(([name, value]) => `export ${name}='${value}'\n`);
    const configuring = cli.configFile ? `printf %s "$RALPH_CONFIG" > ~/${cli.configFile}\n` : "";
    const model = cli.args(cli.modelName({ name: "scripted" })).map((arg) => `'${arg}'`);
    const env = wrapped(agent, (real) => `${exports.join("")}${configuring}exec ${real} ${model.join(" ")}`);
    const home = folder({ [cli.login]: "{}" });
    const { json } = await ralph(["run", "Fix add", "--judge", QUICK_JUDGE, "--agent", agent, "--direct", "--json"], {
      cwd: repository(),
      env: { ...env, HOME: home },
    });
    t.match(json, {
      outcome: "green",
      direct: true,
      spend: {
        usd: null,
        inputTokens: 1000 * requests.length,
        outputTokens: 50 * requests.length,
        cacheReadTokens: 400 * requests.length,
      },
    });
  });
}

t.test(
  "direct mode shows only the login, keeps it off the record, holds the cap between attempts and says that it is weaker",
  SANDBOX,
  async (t) => {
    const token = "login-token-0123456789abcdefghij";
    const result =
      '{"type":"result","is_error":false,"result":"%s","modelUsage":{"m":{"inputTokens":6000,"outputTokens":10}}}';
    // It gives a result more than once when work goes on in the background, each with all its usage so far.
    const bin = folder({
      claude: `#!/bin/sh\necho x >> tries\necho '${result}'\nprintf '${result}\\n' "$(cd; find . -type f) $(tr -d '"' < ~/.claude/.credentials.json)"\n`,
    });
    chmodSync(join(bin, "claude"), 0o755);
    const env = {
      PATH: `${bin}:${onlyPrograms("git", "bwrap")}:/bin`,
      HOME: folder({ ".claude/.credentials.json": { token }, ".claude/history.jsonl": "x", ".codex/auth.json": "x" }),
    };
    const args = [
      "run",
      "Fix add",
      "--judge",
      QUICK_JUDGE,
      "--agent",
      "claude",
      "--direct",
      "--max-tokens",
      10_000,
      "--out",
      folder(),
    ];
    const { code, stdout, stderr } = await ralph(args, { cwd: repository(), env });
    const dir = args.at(-1);
    t.match(
      { code, stdout, stderr },
      {
        code: 1,
        stdout: /^over-budget[\s\S]*direct mode is weaker[\s\S]*12,000 tokens in/,
        stderr: /direct mode is weaker/,
      },
    );
    t.equal(blob(dir, dataIn(dir, "attempt.worked")[0].said), "./.claude/.credentials.json {token:[login withheld]}");
    t.equal(dataIn(dir, "attempt.worked")[0].spend.inputTokens, 6000);
    t.notMatch(everythingIn(dir), token);
    t.match(await ralph(args.slice(0, -2), { cwd: repository(), env: { ...env, HOME: folder() } }), {
      code: 2,
      stderr: /Run claude and sign in/,
    });
  },
);

t.test("a missing CLI gets its install line, and one that cannot use the model is refused", async (t) => {
  const bin = onlyPrograms("git");
  const refusal = async (...flags) =>
    (await ralph(["eval", "house-rules", "--sandbox", "off", "--dry-run", ...flags], { env: { PATH: bin } })).stderr;
  t.match(await refusal("--agent", "codex", "--model", "openai/gpt-5"), "npm install -g @openai/codex");
  symlinkSync("/bin/true", join(bin, "codex"));
  t.match(
    await refusal("--agent", "codex", "--model", "anthropic/claude-sonnet-4-5"),
    "the gateway does not translate",
  );
  t.match(await refusal("--agent", "codex"), "pass --direct");
});

t.test("a role may run through a CLI", needsCli("pi"), async (t) => {
  const form = {
    shape: "refine",
    attempts: 1,
    recallKinds: ["doc"],
    recallCount: 2,
    compress: "none",
    beforeAttempt: [],
    afterRed: [],
    onGreen: [],
  };
  const author = await cliProvider(t, () => `Here it is: ${JSON.stringify(form)}`);
  const { flags } = await provider(t, () => chat(code(FIXED)));
  const roles = { author: { agent: "pi", model: "vllm/big", baseUrl: author.url } };
  const cwd = folder({
    ...quickTask("suite/a"),
    "c.json": { tasks: "suite", arms: ["fresh"], lineages: 1, generations: 2, roles },
  });
  const { json } = await ralph(["cohort", "c.json", ...flags, "--json"], { cwd, env: cliEnv() });
  t.match(json.arms.fresh, { late: 1, cost: { calls: 4, inputTokens: 2200 } });
  t.match(blob(json.dir, dataIn(json.dir, "run.started")[0].harness), '"recallKinds":["doc"]');
});

t.test("a repository's own instructions are merged, nested ones and linked skills included", async (t) => {
  const cwd = repository({
    "AGENTS.md": "Shared.\n",
    "CLAUDE.md": "@AGENTS.md\nMore.\n",
    "lib/CLAUDE.md": "\ufeffNested.\r\n",
    "skills/sums/SKILL.md": SKILL,
    ".claude/settings.json": "{}",
  });
  symlinkSync("../skills", join(cwd, ".claude/skills"));
  const { json } = await runAgent(
    cwd,
    "cat AGENTS.md lib/AGENTS.md; ls .agents/skills/sums; ls -d .claude CLAUDE.md 2>/dev/null; echo x > CLAUDE.md",
    "--judge",
    QUICK_JUDGE,
  );
  t.equal(blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said), "Shared.\n\nMore.\nNested.\nSKILL.md");
  t.same(
    [json.files, json.dropped, read(cwd, "CLAUDE.md")],
    [[], [{ path: "CLAUDE.md", reason: "harness" }], "@AGENTS.md\nMore.\n"],
  );
});

const isOldNode = process.versions.node.startsWith("20.");

t.test(
  "the newest pi on Node 20 is impeded, with the Node that it needs",
  { skip: !isOldNode, ...needsCli("pi") },
  async (t) => {
    const bin = onlyPrograms("git", "bwrap");
    symlinkSync(programOf("pi"), join(bin, "pi"));
    const { url } = await cliProvider(t, () => "Done.");
    const { json } = await ralph(["run", "Fix add", "--judge", QUICK_JUDGE, ...cliFlags("pi", url)], {
      cwd: repository(),
      env: { ...toolsEnv(), PATH: `${bin}:${toolsEnv().PATH}` },
    });
    t.match(blob(json.dir, dataIn(json.dir, "attempt.worked")[0].said), /^pi needs Node 22.* crashed on 20\./);
  },
);
