import { spawnSync } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { appendFileSync, cpSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import t from "tap";
import { openExperimentBudget } from "../../src/models/experiment-budget.js";
import { Throttle } from "../../src/models/throttle.js";
import { Ledger } from "../../src/record/ledger.js";
import { NOTHING } from "../../src/record/spend.js";
import { Cache } from "../../src/runners/queue/cache.js";
import { decisionsIn, ruledSuite } from "../support/evolving.js";
import { freePort, needsRedis, redis, worker } from "../support/fleet.js";
import { calling, chat, failure, provider } from "../support/provider.js";
import {
  dataIn,
  everythingIn,
  FIX,
  folder,
  hasSandbox,
  needs,
  onlyPrograms,
  ROOT,
  ralph,
  read,
  repository,
  spine,
  start,
  until,
  works,
  write,
} from "../support/world.js";

const ready = needs("redis-server and bubblewrap", hasSandbox && !needsRedis().skip);
const evaluating = (tasks, { flags }, ...more) => ["eval", ruledSuite({ task: tasks }), ...flags, "--json", ...more];

t.test("a throttle halves once for a burst of 429s, and grows by one for each round of answers", async (t) => {
  const throttle = new Throttle();
  const open = [];
  const fill = () => sleep(0).then(() => open.length);
  for (let call = 0; call < 16; call += 1) open.push(await throttle.enter());
  for (const leave of open.splice(0)) leave(429);
  for (let call = 0; call < 100; call += 1) void throttle.enter().then((leave) => open.push(leave));
  t.equal(await fill(), 8);
  for (let answers = 0; answers < 8; answers += 1) {
    open.shift()(200);
    await fill();
  }
  t.equal(await fill(), 9);
  for (const leave of open.splice(0)) leave(500);
  t.equal(await fill(), 9, "and other failures leave it alone");
});

t.test("429s lower the calls in flight where the budget holds most callers back", async (t) => {
  const experimentBudget = openExperimentBudget({ policy: {}, limits: { maxUsd: 8, maxTokens: null } }, new Ledger());
  const call = { input: { usd: 0, tokens: 0 }, usdPerOutputToken: 0.01, outputLimit: 100 };
  const sent = [];
  for (let caller = 0; caller < 400; caller += 1)
    void experimentBudget.admit("", call).then((permit) => sent.push(permit));
  for (const expected of [8, 4, 2]) {
    await sleep(0);
    t.equal(sent.length, expected);
    for (const permit of sent.splice(0)) permit.settle(NOTHING, 429);
  }
});

t.test("a fleet", ready, async (t) => {
  const server = await redis(t);
  const QUEUE = ["--queue", server.url];
  const env = { OPENAI_API_KEY: "sk-only-the-workers-have-this" };
  const workers = await Promise.all([0, 1].map(() => worker(t, server.url, { env, flags: ["--jobs", 6] })));

  t.test("gets a repository's files and dependencies by hash, and uses its own keys", async (t) => {
    const script = [
      calling(["shell", { command: `${FIX}; test -d node_modules/empty && node_modules/.bin/tool` }]),
      "Done.",
    ];
    const { flags, requests } = await provider(t, (_, n) => script[n]);
    const large = randomBytes(5 * 1024 * 1024);
    const cwd = write(repository({ ".gitignore": "node_modules\n" }), {
      "node_modules/tool/run.sh": "#!/bin/sh\nsha256sum <node_modules/tool/large\n",
      "node_modules/tool/large": large,
      "node_modules/.bin/.keep": "",
    });
    mkdirSync(join(cwd, "node_modules/empty"));
    spawnSync("chmod", ["+x", join(cwd, "node_modules/tool/run.sh")]);
    symlinkSync("../tool/run.sh", join(cwd, "node_modules/.bin/tool"));
    const monitor = await watching(t, server);
    const { json } = await ralph(["run", "Fix add", "--judge", "node --test", ...flags, ...QUEUE, "--json"], { cwd });
    t.match(json, { outcome: "green", applied: true });
    t.match(
      requests[1].body.messages.at(-1).content,
      String(spawnSync("sha256sum", { input: large }).stdout).slice(0, 64),
    );
    t.ok(workers.some(({ cache }) => readdirSync(join(cache, "folders")).length === 1));
    t.equal(requests[0].headers.authorization, `Bearer ${env.OPENAI_API_KEY}`);
    t.match(monitor.seen, "call.started");
    t.notMatch(monitor.seen + everythingIn(json.dir), env.OPENAI_API_KEY);
    t.match(await spine(["audit", json.dir]), { code: 0 });
  });

  t.test("is not waited for on another database, or on a server that takes nothing", async (t) => {
    const answers = await provider(t, () => "Answer: right");
    const reasonOn = async (url) =>
      (await ralph(evaluating(1, answers, "--queue", url, "--retry-for", 0.5, "--lost-after", 2))).json.reason;
    t.match(await reasonOn(`${server.url}/2`), /there is no worker/);
    t.match(await reasonOn((await redis(t, (port) => ["--port", port, "--maxmemory", 1])).url), /takes no jobs: .*OOM/);
  });

  t.test("runs a hosted model's experiment for a coordinator that has no key", async (t) => {
    const args = ["eval", ruledSuite({ task: 1 }), "--model", "openai/gpt-4o", "--dry-run"];
    t.match(await ralph(args), { code: 2, stderr: /needs a key/ });
    t.match(await ralph([...args, ...QUEUE]), { code: 0 });
    const named = ["--base-url", "http://127.0.0.1:1/v1", "--key-variable", "OUR_KEY"];
    t.match(await ralph([...args, ...named]), { code: 2, stderr: /set OUR_KEY/ });
  });

  t.test("buys a shared sample once, and so evolves with no labels as one machine does", async (t) => {
    const args = [
      "evolve",
      "--method",
      "label-free",
      "--tasks",
      "ferries",
      "--model",
      "sim",
      "--harness",
      "bare",
      "--json",
    ];
    const small = ["--batch", 18, "--branches", 2, "--rounds", 1];
    const [here, there] = await Promise.all([ralph([...args, ...small]), ralph([...args, ...small, ...QUEUE])]);
    t.match(there.json, { status: "complete", spend: here.json.spend });
    t.same(decisionsIn(there.json.dir), decisionsIn(here.json.dir));
  });

  t.test("holds the cap together, and keeps every finished run", async (t) => {
    const server = await provider(t, ({ max_tokens: output }) =>
      sleep(20, chat("Answer: right", { input: 10, output })),
    );
    const cap = ["--max-tokens", 3000, "--max-output-tokens", 200];
    const { code, json } = await ralph(evaluating(24, server, ...cap, ...QUEUE));
    const billed = server.requests.reduce((sum, { body }) => sum + 10 + body.max_tokens, 0);
    t.match({ code, json }, { code: 3, json: { status: "budget" } });
    t.ok(billed <= 3000 && billed > 2000, `${billed} tokens`);
    t.equal(json.spend.inputTokens + json.spend.outputTokens, billed);
    t.equal(json.passed, dataIn(json.dir, "call.ended").filter(({ result }) => result === "answered").length);
    const resumed = await spine(["replay", json.dir, "--resume", "--max-tokens", 1e6, ...QUEUE, "--json"]);
    t.match(resumed.json, { status: "complete", passed: 24 });
  });

  for (const [where, flags] of [
    ["across workers", QUEUE],
    ["on one machine", ["--jobs", 12]],
  ]) {
    t.test(`sends fewer calls at once after 429s, ${where}`, async (t) => {
      let open = 0;
      let peak = 0;
      const server = await provider(t, async (_, n) => {
        if (n < 12) return until(() => server.requests.length >= 12).then(() => failure(429, { message: "slow down" }));
        peak = Math.max(peak, ++open);
        await sleep(200);
        open -= 1;
        return "Answer: right";
      });
      t.match((await ralph(evaluating(12, server, ...flags))).json, { passed: 12 });
      t.ok(peak <= 8, `${peak} at once`);
    });
  }

  t.test("records a run once, however often its job is delivered", async (t) => {
    const queue = new Queue("jobs", { prefix: "ralph", connection: { port: server.port, host: "127.0.0.1" } });
    t.teardown(() => queue.close());
    const answers = await provider(t, async () => {
      for (const { data } of await queue.getJobs(["active"]))
        await queue.addBulk([0, 1].map(() => ({ name: "again", data, opts: { removeOnComplete: true } })));
      while ((await queue.getJobs(["waiting", "active"])).some((job) => job?.name === "again")) await sleep(10);
      return "Answer: right";
    });
    const { json } = await ralph(evaluating(1, answers, ...QUEUE));
    t.match(json, { passed: 1, spend: { calls: 1 } });
    t.same([answers.requests.length, dataIn(json.dir, "attempt.worked").length], [1, 1]);
  });

  t.test("stops its jobs at the coordinator's Ctrl-C, and the experiment resumes on one machine", async (t) => {
    const answers = await provider(t, (_, n) => (n === 0 ? () => running.child.kill("SIGINT") : "Answer: right"));
    const running = start("ralph", evaluating(1, answers, ...QUEUE));
    const { code, json, stderr } = await running.done;
    t.match({ code, json, stderr }, { code: 130, json: { status: "interrupted" }, stderr: /add --queue redis:/ });
    t.match((await spine(["replay", json.dir, "--resume", "--json"])).json, { passed: 1, spend: { calls: 2 } });
  });

  t.test("ends on SIGTERM, with the job in hand done", async (t) => {
    const answers = await provider(t, async () => {
      for (const { child } of workers) child.kill("SIGTERM");
      await until(() => workers.every(({ output }) => output.stderr.includes("Finishing")));
      return "Answer: right";
    });
    const { code, json } = await ralph(evaluating(1, answers, ...QUEUE, "--retry-for", 1, "--lost-after", 3));
    t.match({ code, json }, { code: 3, json: { status: "fault", reason: /no job was taken.*there is no worker/ } });
    t.equal(dataIn(json.dir, "attempt.worked").length, 1);
    t.match(await Promise.all(workers.map(({ done }) => done)), [{ code: 0 }, { code: 0 }]);
  });
});

/** All the commands that the server gets. */
async function watching(t, { port }) {
  const { Redis } = await import("ioredis");
  const client = new Redis(port, "127.0.0.1");
  const found = { seen: "" };
  const monitor = await client.monitor();
  monitor.on("monitor", (_, args) => (found.seen += args.join(" ")));
  t.teardown(() => [client, monitor].map((each) => each.disconnect()));
  return found;
}

t.test(
  "a lost worker's lease counts as spent, another goes on from its last step, and it is not heard again",
  ready,
  async (t) => {
    const { url } = await redis(t);
    const first = await worker(t, url);
    let isThawed = false;
    const script = [
      calling(["shell", { command: "node -p 'Math.random()' | tee made.txt" }]),
      async () => {
        first.child.kill("SIGSTOP");
        // A cache that has been damaged since is fetched again.
        const cache = folder();
        cpSync(first.cache, cache, { recursive: true });
        for (const name of readdirSync(join(cache, "blobs"))) appendFileSync(join(cache, "blobs", name), "x");
        await worker(t, url, { cache });
        return "Too late.";
      },
      async () => {
        first.child.kill("SIGCONT");
        await until(() => (isThawed = first.output.stderr.includes("ended early")));
        return calling(["shell", { command: FIX }]);
      },
      "Done.",
    ];
    const { flags, requests } = await provider(t, (_, n) =>
      typeof script[n] === "function" ? script[n]() : script[n],
    );
    const cwd = repository();
    const { json } = await ralph(
      ["run", "Fix add", "--judge", "node --test", ...flags, "--queue", url, "--lost-after", 3, "--json"],
      { cwd },
    );
    t.match(json, { outcome: "green", attempts: 1, spend: { calls: 4, outputTokens: 3 * 20 + 32_768 } });
    t.match(dataIn(json.dir, "lease.lost")[0], { worker: first.id, spend: { outputTokens: 32_768 } });
    t.same(requests[2].body, requests[1].body);
    t.ok(requests[1].body.messages.at(-1).content.startsWith(read(cwd, "made.txt")));
    t.ok(isThawed);
    t.notMatch(everythingIn(json.dir), "Too late");
  },
);

t.test("a broken worker is set aside, and a stopped one hands its job back", ready, async (t) => {
  const { url } = await redis(t);
  const broken = await worker(t, url, { flags: ["--jobs", 6] });
  rmSync(broken.cache, { recursive: true });
  let stopped = null;
  const answers = await provider(t, async (_, n) => {
    if (n > 0) return "Answer: right";
    stopped.child.kill("SIGTERM");
    await until(() => stopped.output.stderr.includes("Finishing"));
    await Promise.all([worker(t, url), sleep(1100)]);
    return () => stopped.child.kill("SIGTERM");
  });
  const running = start("ralph", evaluating(1, answers, "--queue", url));
  await until(() => /failed 3 jobs in a row/.test(running.output.stderr));
  stopped = await worker(t, url);
  const { json } = await running.done;
  t.match(json, { status: "complete", passed: 1 });
  t.same(
    dataIn(json.dir, "lease.lost").map(({ worker, reason }) => [worker, reason.includes("was stopped")]),
    [...Array(3).fill([broken.id, false]), [stopped.id, true]],
  );
});

t.test("what a lost worker had reserved cannot fail its run", ready, async (t) => {
  const { url } = await redis(t);
  const first = await worker(t, url);
  const answers = await provider(t, async (_, n) => {
    if (n === 0 && first.child.kill("SIGKILL")) await worker(t, url);
    return "Answer: right";
  });
  const caps = ["--run-max-usd", 0.1, "--price", "3,15"];
  const { json } = await ralph(evaluating(1, answers, ...caps, "--queue", url, "--lost-after", 2));
  t.match(json, { passed: 1, spend: { calls: 2 } });
  t.ok(json.spend.usd > 0.099, "and the experiment counts it");
});

t.test("a job that kills every worker stops the experiment at the fifth", ready, async (t) => {
  const { url } = await redis(t);
  const workers = await Promise.all([0, 1, 2, 3, 4].map((n) => worker(t, url, { env: { OPENAI_API_KEY: `n${n}` } })));
  const answers = await provider(
    t,
    (_, n) => () => workers[answers.requests[n].headers.authorization.at(-1)].child.kill("SIGKILL"),
  );
  const { code, json } = await ralph(evaluating(1, answers, "--queue", url, "--lost-after", 1.5));
  t.match({ code, json }, { code: 3, json: { status: "fault", reason: /was lost 5 times/ } });
});

t.test("a worker keeps nothing that has another hash than it asked for", async (t) => {
  const cache = new Cache(folder(), "test");
  const line = { ask: async () => ({ pieces: [btoa("forged")], isCut: false }) };
  await t.rejects(cache.gather({ blob: hash("sha256", "true") }, line, []), /has another hash/);
  t.equal(everythingIn(cache.dir), "");
});

t.test("a worker refuses what it cannot do as the coordinator would, and both say why", ready, async (t) => {
  const { url } = await redis(t);
  const root = folder({ "package.json": { ...JSON.parse(read(ROOT, "package.json")), version: "9.9.9" } });
  cpSync(join(ROOT, "dist"), join(root, "dist"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  const [other, bare] = await Promise.all([
    worker(t, url, { root }),
    worker(t, url, { env: { PATH: onlyPrograms() } }),
  ]);
  const answers = await provider(t, () => "Answer: right");
  const running = start("ralph", evaluating(6, answers, "--queue", url));
  const reasons = [/is version 9\.9\.9.*the coordinator is \d/, /has no sandbox.*apt-get install bubblewrap/];
  await until(() => reasons.every((reason) => reason.test(running.output.stderr)));
  t.match([other.output.stderr, bare.output.stderr], reasons);
  t.equal(answers.requests.length, 0);
  await worker(t, url);
  t.match((await running.done).json, { passed: 6 }, "and a fit one gets the jobs");

  for (const { child } of [other, bare]) child.kill("SIGKILL");
  const { code, json } = await ralph(
    evaluating(1, answers, "--queue", url, "--sandbox", "off", "--retry-for", 1, "--lost-after", 3),
  );
  t.match({ code, json }, { code: 3, json: { status: "fault", reason: /start the worker with --sandbox off/ } });
});

t.test(
  "a password and TLS work, and the password is never shown or recorded",
  needs("openssl", !ready.skip && works("openssl", "version")),
  async (t) => {
    const [key, cert] = ["key", "cert"].map((name) => join(folder(), name));
    const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
    spawnSync("openssl", [
      "req",
      "-x509",
      "-newkey",
      "ec",
      "-pkeyopt",
      "ec_paramgen_curve:P-256",
      "-nodes",
      "-keyout",
      key,
      "-out",
      cert,
      ...subject,
    ]);
    const password = "s3cr3t/p@ss%word";
    const tls = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no", "--requirepass", password];
    const { port } = await redis(t, (own) => ["--port", 0, "--tls-port", own, ...tls]);
    const env = { NODE_EXTRA_CA_CERTS: cert };
    const at = (login) => `rediss://${login}127.0.0.1:${port}/2`;
    const own = await worker(t, at(""), { env: { ...env, RALPH_QUEUE_PASSWORD: password } });
    const answers = await provider(t, () => "Answer: right");
    const on = (url, options = { env }) => ralph(evaluating(1, answers, "--queue", url), options);

    const done = await on(at(`:${encodeURIComponent(password)}@`));
    t.match(done.json, { passed: 1 });
    const refused = await Promise.all([
      on(at(":s3cr3t-wrong@")),
      on(at("")),
      on(at(`:${encodeURIComponent(password)}@`), {}),
      on(at(`:${password}@`)),
      on(`redis://:s3cr3t@127.0.0.1:${await freePort()}`),
    ]);
    t.match(
      refused,
      [/WRONGPASS/, /RALPH_QUEUE_PASSWORD/, /NODE_EXTRA_CA_CERTS/, /Percent-encode/, /ECONNREFUSED/].map((stderr) => ({
        code: 2,
        stderr,
      })),
    );
    refused.push(await ralph(["worker", at(":s3cr3t@"), "--queue", "x"]));
    t.notMatch(JSON.stringify([done, refused, own.output]) + everythingIn(done.json.dir), "s3cr3t");
    t.equal(answers.requests.length, 1);
  },
);
