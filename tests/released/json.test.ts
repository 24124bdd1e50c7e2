import { join } from "node:path";
import t from "tap";
import { code, provider, roleOf } from "../support/provider.js";
import { FIXED, folder, needsSandbox, ROOT, read, repository } from "../support/world.js";
import { keysOf, keysWhileRunning, LONG_COMMANDS, project, STORED, unpacked } from "./json-keys.js";
import { nothingLost, snapshot } from "./snapshot.js";

t.test("reading a stored spine gives every key that it gave in the release", async (t) => {
  const found = {};
  for (const name of Object.keys(JSON.parse(read(STORED, "results.json")))) {
    const cwd = unpacked(name);
    const method = name === "custom" ? ["--method", join(ROOT, "poc/halving.js")] : [];
    for (const command of ["verify", "report", "replay", "audit"]) {
      const more = /replay|audit/.test(command) ? method : [];
      found[`spine ${command} (${name})`] = await keysOf(`spine ${command} .`, cwd, ...more);
    }
  }
  const cwd = folder();
  for (const name of ["eval", "evolve"]) unpacked(name, join(cwd, name));
  for (const line of [
    "spine show eval",
    "spine show eval --run eval/cache-key/0",
    "spine tail eval -n 1",
    "spine report eval --to report.html",
    "spine export eval --to results.csv",
    "spine export eval --redact --to redacted",
    "spine verify redacted",
    "spine leaderboard eval evolve",
    "ralph apply evolve --dry-run",
    "ralph apply evolve --unproven --to champion",
    "ralph scorecard evolve --dry-run",
    "ralph controls evolve --dry-run",
  ])
    found[line] = await keysOf(line, cwd);
  found["spine view"] = await keysWhileRunning("spine view eval", cwd, ({ stdout }) => stdout.endsWith("}\n"));
  nothingLost(t, "json-stored", found);
});

t.test("so does each command that plans or runs something", needsSandbox(), async (t) => {
  const cwd = project();
  const found = {};
  const run = [
    "ralph ask Why? --agent script",
    "ralph eval suite --agent oneshot --out evaluated",
    "ralph tasks check suite",
    "ralph run Fix --agent-cmd ./fix.sh --learn",
  ];
  for (const line of [
    ...[...LONG_COMMANDS, ...run].map((each) => `${each} --dry-run`),
    ...run,
    "spine replay evaluated --reexecute",
    "ralph compare a b --results results.csv",
    "ralph scorecard evolved",
    "ralph controls evolved",
    "ralph tasks generate counting --count 1 --tokens 1000 --to counting",
    "ralph tasks import qa questions.jsonl --to questions",
    "ralph doctor",
    "ralph init --force --model sim",
  ])
    found[line] = await keysOf(line, cwd);

  // The simulated model earns no rule.
  const { flags } = await provider(t, (body) =>
    roleOf(body) === "extractor" ? JSON.stringify({ rules: ["Run the tests first."] }) : code(FIXED),
  );
  const learning = repository();
  await keysOf("ralph run Fix --agent oneshot --learn", learning, "--judge", "node --test", ...flags);
  found["ralph rules"] = await keysOf("ralph rules", learning);
  nothingLost(t, "json-run", found);
});

t.test("every released command that takes --json has a snapshot of its keys", async (t) => {
  const lines = ["json-stored", "json-run", "json-slow"].flatMap((name) => Object.keys(snapshot(name)));
  const commands = Object.entries(snapshot("flags")).filter(([, flags]) => flags.includes("--json takes nothing"));
  t.same(
    commands.map(([command]) => command).filter((command) => !lines.some((line) => line.startsWith(command))),
    [],
  );
});
