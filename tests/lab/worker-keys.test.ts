import { existsSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { fingerprintOf, holdsKey } from "../../src/models/key-fingerprints.js";
import { ruledSuite } from "../support/evolving.js";
import { needsRedis, redis, worker } from "../support/fleet.js";
import { provider } from "../support/provider.js";
import { everythingIn, folder, hasSandbox, needs, ralph, start, until, write } from "../support/world.js";

const FLEET = needs("redis-server and bubblewrap", hasSandbox && !needsRedis().skip);
const KEY = "sk-real-key-0123456789";
const suiteWith = (text: string) => write(ruledSuite({ task: 1 }), { "task-0/workspace/config.txt": text });

t.test("a fingerprint finds its key at any place, and nothing else", async (t) => {
  const fingerprint = fingerprintOf(KEY, "salt");
  const found = (text: string) => holdsKey(Buffer.from(text), fingerprint);
  t.same([KEY, `${KEY}!`, `é${KEY}`, `${"ÿ".repeat(100_000)}${KEY}x`].map(found), [true, true, true, true]);
  t.same(["", KEY.slice(1), `${KEY.slice(0, -1)}x `.repeat(1000)].map(found), [false, false, false]);
  t.not(fingerprintOf(KEY, "other").digest, fingerprint.digest);
});

t.test("a task that holds a running worker's key is refused before it is recorded", FLEET, async (t) => {
  const { url } = await redis(t);
  await worker(t, url, { env: { OWN_KEY: "another-key-0123456789" } });
  await worker(t, url, { env: { OWN_KEY: KEY } });
  const { flags } = await provider(t, () => "Answer: right");
  const out = join(folder(), "out");
  const evaluate = (text: string) =>
    ralph(["eval", suiteWith(text), ...flags, "--key-variable", "OWN_KEY", "--queue", url, "--out", out]);
  t.match(await evaluate(`key=${KEY}`), {
    code: 2,
    stderr: /A worker's API key is written out in config\.txt of the task "task-0"/,
  });
  t.notOk(existsSync(out));
  t.match(await evaluate("key=none"), { code: 0 });
});

t.test("a worker that starts later stops before a task that holds its key reaches an agent", FLEET, async (t) => {
  const { url } = await redis(t);
  const { flags, requests } = await provider(t, () => "Answer: right");
  const { child, output } = start("ralph", ["eval", suiteWith(`key=${KEY}`), ...flags, "--queue", url, "--json"]);
  await until(() => output.stderr.includes("sending the work"));
  const { cache } = await worker(t, url, { env: { OPENAI_API_KEY: KEY } });
  await until(() => child.exitCode !== null && output.stdout.endsWith("\n"));
  t.match(JSON.parse(output.stdout), { status: "fault", reason: /API key is written out/ });
  t.equal(requests.length, 0);
  t.notMatch(everythingIn(cache), KEY);
});
