import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { Draws } from "../../src/stats/draws.js";
import { FOLDER_FAULTS, MOUNT_FAULTS, Ordeal, prepare } from "../support/campaign.js";
import { needsRedis, redis, worker } from "../support/fleet.js";
import { SUBJECTS } from "../support/subjects.js";
import {
  blob,
  dataIn,
  folder,
  hasSandbox,
  needs,
  needsSandbox,
  processesWith,
  ralph,
  spine,
} from "../support/world.js";

/** `npm run faults` sets the kills, and every other fault then strikes every subject, in ten experiments each. */
const KILLS = Number(process.env.RALPH_FAULT_KILLS ?? 0);
const SEED = Number(process.env.RALPH_FAULT_SEED ?? 1);
const ROUNDS = KILLS ? 10 : 1;

const counts = {};
const count = (fault, times = 1) => (counts[fault] = (counts[fault] ?? 0) + times);
t.teardown(() => KILLS && console.error(counts));

const subjects = {};
const subjectNamed = async (name) => (subjects[name] ??= await prepare(t, await SUBJECTS[name]()));
const ordealOf = async (name, draws, flags) => new Ordeal(await subjectNamed(name), draws, count, flags);
/** In CI the subjects share the faults out. */
const shareOf = (faults, index) => faults.filter((_, each) => KILLS || each % 3 === index);

for (const [index, name] of Object.keys(SUBJECTS).entries()) {
  t.test(`${name} comes to the same steps and decisions`, async (t) => {
    const draws = new Draws(SEED, name);
    const { clean, pending, server } = await subjectNamed(name);
    const events = dataIn(clean.dir).length;

    for (let round = 0; round < ROUNDS; round += 1) {
      const ordeal = await ordealOf(name, draws);
      const faults = shareOf(Object.entries({ ...FOLDER_FAULTS, ...(hasSandbox && MOUNT_FAULTS) }), index);
      while (!ordeal.kept) await ordeal.kill(events / 20);
      for (const [fault, strike] of draws.shuffled(faults)) {
        await ordeal.kill(events / 20);
        if (ordeal.isComplete) break;
        if ((await strike(ordeal)) !== false) count(fault);
      }
      const misbehaviour = ["cut stream", "", "", "", "bad JSON", "", "", "", "provider busy"];
      pending.push(...misbehaviour);
      await ordeal.finish();
      for (const fault of misbehaviour.slice(0, misbehaviour.length - pending.splice(0).length))
        if (fault) count(fault);
      t.pass("after kills, faults of its folder and faults of the provider");
    }

    const target = (counts.SIGKILL ?? 0) + Math.ceil((KILLS - (counts.SIGKILL ?? 0)) / (3 - index));
    while ((counts.SIGKILL ?? 0) < target) {
      const ordeal = await ordealOf(name, draws);
      while (!ordeal.isComplete) await ordeal.kill(events / 15);
      await ordeal.finish();
      t.pass("after SIGKILL upon SIGKILL");
    }

    for (let round = 0; round < (KILLS || index === 1 ? ROUNDS : 0); round += 1) {
      const ordeal = await ordealOf(name, draws);
      const running = ordeal.go();
      await ordeal.advance(running, events / 2);
      await server.restart(sleep(draws.next() * 1000));
      ordeal.ended(await running.done, [0, 3]);
      await ordeal.finish();
      count("provider down and back");
      t.pass("after its provider was down");
    }
  });

  if (!KILLS) continue;
  t.test(`${name} ends when its provider hangs or omits usage`, async (t) => {
    const draws = new Draws(SEED, name, "hang");
    const subject = await prepare(t, await SUBJECTS[name](), ["--timeout", 6]);
    for (let round = 0; round < ROUNDS; round += 1) {
      // With no usage a call counts at its reservation, and the costs in the decisions differ.
      for (const fault of ["provider hangs", "no usage"]) {
        const ordeal = new Ordeal(subject, draws, count);
        subject.pending.push(...Array(Math.floor(draws.next() * subject.calls)).fill(""), fault);
        ordeal.ended(await ordeal.go().done, [fault === "no usage" ? 0 : 3]);
        await ordeal.finish(fault !== "no usage");
        t.equal(dataIn(ordeal.dir, "call.ended").filter(({ estimated }) => estimated).length, 1);
        count(fault);
      }
    }
  });
}

t.test("over three workers, with a worker, Redis and the coordinator killed in turn", needsRedis(), async (t) => {
  const server = await redis(t);
  const join = () => worker(t, server.url, { flags: hasSandbox ? [] : ["--sandbox", "off"] });
  const workers = await Promise.all([join(), join(), join()]);
  for (const name of KILLS ? Object.keys(SUBJECTS) : ["cohort"]) {
    const draws = new Draws(SEED, name, "fleet");
    for (let round = 0; round < ROUNDS; round += 1) {
      const ordeal = await ordealOf(name, draws, ["--queue", server.url, "--lost-after", 3]);
      const events = dataIn(ordeal.clean.dir).length;
      let running = ordeal.go();
      let struck = 0;
      const faults = {
        async "worker killed"() {
          const { child } = workers.shift();
          if (child.kill("SIGKILL")) await once(child, "exit");
          workers.push(await join());
        },
        async "Redis killed"() {
          await server.kill();
          await server.up();
        },
        async "coordinator killed"() {
          running.child.kill("SIGKILL");
          ordeal.ended(await running.done);
          running = ordeal.go();
        },
      };
      for (const [fault, strike] of draws.shuffled(Object.entries(faults))) {
        if (!(await ordeal.advance(running, events / 5))) break;
        struck += 1;
        await strike();
        count(fault);
      }
      t.ok(struck > 0, "a fault struck before the end");
      ordeal.ended(await running.done, [0]);
      const { spend, ...result } = await ordeal.finish();
      const { spend: unharmed, ...clean } = ordeal.clean;
      if (name === "cohort") t.same({ ...result, dir: "", head: "" }, { ...clean, dir: "", head: "" });
      t.ok(spend.usd >= unharmed.usd, `${name} counts all that one machine spent`);
      count("jobs taken back", dataIn(ordeal.dir, "lease.lost").length);
    }
  }
});

const MARK = `77${process.pid}`;
const GREEDY = {
  forks: [`for n in $(seq 300); do sleep ${MARK} & done; wait`, /more than 50 processes/],
  "eats memory": [
    'awk \'BEGIN { for (s = "x"; n++ < 29; ) s = s s; system("sleep 600") }\'',
    /more than 100 MB of memory/,
  ],
  "fills the disk": ['while :; do head -c 3000000 /dev/zero >"$(mktemp)"; done', /20 MB of disk/],
  "writes one endless file": ["cat /dev/zero >big", /20 MB of disk/],
  "prints without end": ["yes", /printed more than 2 MB/],
};
const SANDBOXED = {
  "fills /dev/shm": [
    "for n in $(seq 10); do head -c 15000000 /dev/zero >/dev/shm/$n; done; sleep 600",
    /100 MB of memory/,
  ],
  "hides what it writes": [
    "exec 4>a 5>b; rm a b; for n in 4 5; do head -c 15000000 /dev/zero >&$n; done; sleep 600",
    /20 MB of disk/,
  ],
};

for (const [sandbox, greedy, options] of [
  ["auto", { ...GREEDY, ...SANDBOXED }, needsSandbox()],
  ["off", GREEDY, needs("Linux", process.platform === "linux")],
]) {
  t.test(
    `with --sandbox ${sandbox}, greed is stopped by the stated limits, and the experiment goes on`,
    options,
    async (t) => {
      const task = (id, prompt, judge = "test -f done", allow = []) => [
        [`${id}/task.json`, { judge, allow }],
        [`${id}/prompt.md`, prompt],
      ];
      const suite = folder(
        Object.fromEntries([
          ...Object.values(greedy).flatMap(([script], index) => task(`agent-${index}`, script)),
          ...task("judged", "echo yes >code", "test -f code && sh code", ["code"]),
          ...task("modest", "touch done"),
        ]),
      );
      const limits = ["--max-processes", 50, "--max-memory-mb", 100, "--max-disk-mb", 20, "--max-printed-mb", 2];
      const { json } = await ralph([
        "eval",
        suite,
        "--agent-cmd",
        'eval "$(head -n 1)"',
        "--sandbox",
        sandbox,
        ...limits,
        "--json",
      ]);
      t.match(json, { status: "complete", passed: 1, total: Object.keys(greedy).length + 2 });
      t.match(
        json.runs.find(({ task }) => task === "judged"),
        { outcome: "red", reason: "no-verdict" },
        "code that is greedy in the judge is red",
      );
      for (const [index, [fault, [, reason]]] of Object.entries(greedy).entries()) {
        const { last } = dataIn(json.dir, "run.ended").find(({ task }) => task === `agent-${index}`);
        t.match(
          json.runs.find(({ task }) => task === `agent-${index}`),
          { ending: "over-limit" },
          fault,
        );
        t.match(blob(json.dir, last.said).slice(-200), reason);
        count(`an agent that ${fault}`);
      }
      t.match((await spine(["replay", json.dir])).stdout, /agent-0 .* red .*stopped for taking too many/);
      t.same(processesWith(`sleep ${MARK}`), []);
    },
  );
}
