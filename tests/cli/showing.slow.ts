import t from "tap";
import { tryPart } from "../../src/project/selftest/trial.js";
import { needsSandbox, onlyPrograms, ralph, read, spine } from "../support/world.js";

const bare = () => ({ env: { PATH: onlyPrograms("sh", "env", "grep", "sleep", "cat", "touch") } });

t.test("the self-test catches every fault, and each weakened check misses its own", needsSandbox(), async (t) => {
  const { code, json } = await ralph(["selftest", "--json"], { env: { PATH: process.env.PATH } });
  t.equal(code, 0);
  t.same(
    json.parts.map(({ falseAlarm }) => falseAlarm),
    Array(6).fill(null),
  );
  const faults = json.parts.flatMap((part) => part.faults);
  t.equal(faults.filter(({ caught, weakenedMisses }) => caught && weakenedMisses).length, 14);
  t.match(Object.fromEntries(faults.map(({ fault, alarm }) => [fault, alarm])), {
    "stuck at green": /untouched task is green/,
    "stuck at red": /reference is red/,
    killed: /was killed/,
    hung: /timed out/,
    missing: /could not start/,
    shortened: /a single pass after a silence was taken for green/,
    leaks: "a command read a hidden file, wrote outside its workspace, reached the network",
  });
});

t.test("with no sandbox, the self-test fails and says why", async (t) => {
  const { code, stdout } = await ralph(["selftest"], bare());
  t.equal(code, 1);
  t.match(stdout, /sandbox +healthy +ALARM: there is no sandbox/);
});

t.test("a check that is blind, or always alarms, fails the self-test", async (t) => {
  const part = (check) => ({
    name: "p",
    healthy: 0,
    check,
    faults: [{ name: "f", state: 1, without: "", weakened: async () => undefined }],
  });
  t.equal((await tryPart(part(async (state) => (state ? "alarm" : undefined)))).ok, true);
  t.equal((await tryPart(part(async () => undefined))).ok, false);
  t.equal((await tryPart(part(async () => "alarm"))).ok, false);
});

t.test("with no key, git or sandbox, the demo catches a cheat, refuses one edit and promotes another", async (t) => {
  const { code, json, stderr } = await ralph(["demo", "--json"], bare());
  t.equal(code, 0, stderr);
  const [cheat, useless, real] = json.acts;
  t.match(cheat, { passed: 0, total: 1 });
  t.match(stderr, "Its edit was dropped: add.test.js (protected)");
  t.not(useless.decision, "better");
  for (const part of /```text\n(.*?)```/s.exec(read("README.md"))[1].split("...\n"))
    t.match(stderr, part, "as the README shows");
  // This one is poc/evolve.json, with fewer runs.
  t.match(real, { promoted: /^[0-9a-f]{64}$/, simulated: true, claim: { level: 1 } });
  t.ok(real.certification.interval[0] > 0);
  t.match(
    (await spine(["replay", real.dir])).stdout,
    /^Promoted: .* The gain is at least.*selected figure.*simulated/s,
  );
  t.equal((await spine(["audit", real.dir])).code, 0);
  t.match(read(real.report), /<p>Promoted: .*Simulated model/);
  const { stdout } = await spine(["report", real.dir, "--format", "markdown"]);
  for (const section of [
    "The gate's evidence",
    "Prediction ledger",
    "Lineage",
    "Quality against cost",
    "Spend by role",
  ])
    t.match(stdout, `### ${section}\n`);
  t.match(stdout, /@@ \| round 0, adopted.*\n--- \/dev\/null\n\+\+\+ b\/AGENTS.md/);
});
