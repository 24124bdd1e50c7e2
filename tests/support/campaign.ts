import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decisionsIn } from "./evolving.js";
import { alterBlob, removeBlob } from "./packs.js";
import { failure, provider } from "./provider.js";
import { dataIn, eventsIn, folder, read, start, until } from "./world.js";

const spineOf = (dir) => (existsSync(join(dir, "spine.jsonl")) ? read(dir, "spine.jsonl") : "");
const linesIn = (dir) => spineOf(dir).split("\n").length - 1;
const stepsIn = (dir) =>
  eventsIn(dir)
    .filter(({ type, data }) => data.key && /^(call|run|invocation)\.ended$/.test(type))
    .map(({ data }) => `${data.key} ${data.response?.blob ?? data.outcome}`)
    .sort();

/** What a provider may do in place of answering. Each gets the right reply. */
const PROVIDER_FAULTS = {
  "cut stream":
    ({ json }) =>
    (response) => {
      response.writeHead(200, { "content-type": "application/json" });
      response.write(JSON.stringify(json).slice(0, 40), () => response.destroy());
    },
  "bad JSON": () => (response) => response.writeHead(200, { "content-type": "application/json" }).end('{"choices": [}'),
  "provider hangs": () => () => {},
  "no usage": ({ json }) => ({ json: { ...json, usage: undefined } }),
  "provider busy": () => failure(503, { message: "overloaded" }),
};

/** One subject with its provider, and its result without any fault. */
export async function prepare(t, { args, reply }, flags = []) {
  const pending = [];
  const server = await provider(t, (body) => (PROVIDER_FAULTS[pending.shift()] ?? ((right) => right))(reply(body)));
  const command = [
    ...args,
    ...server.flags,
    "--price",
    "1,2",
    "--max-usd",
    1000,
    "--max-tokens",
    1e9,
    "--json",
    ...flags,
  ];
  const { json, stderr } = await start("ralph", [...command, "--out", folder()]).done;
  assert.equal(json.status, "complete", stderr);
  return { server, pending, command, clean: json, calls: server.requests.length };
}

/** One experiment that is driven through faults to its end. Every check throws. */
export class Ordeal {
  dir = join(folder(), "out");
  kept = "";
  isComplete = false;

  constructor(subject, draws, count, flags = []) {
    Object.assign(this, subject, { draws, count, flags, sentBefore: subject.server.requests.length });
  }

  get sent() {
    return this.server.requests.length - this.sentBefore;
  }

  /** One that was killed before its first event is started again by its own command. */
  go(options = {}, dir = this.dir) {
    return linesIn(this.dir) === 0
      ? start("ralph", [...this.command, ...this.flags, "--out", dir], options)
      : start("spine", ["replay", dir, "--resume", "--json", ...this.flags], options);
  }

  /** Lets it add up to this many events and then go on for a moment. False if it has ended. */
  async advance(running, most) {
    const target = linesIn(this.dir) + 1 + Math.floor(this.draws.next() * most);
    await until(() => running.child.exitCode !== null || linesIn(this.dir) >= target);
    await sleep(this.draws.next() * 10);
    return running.child.exitCode === null;
  }

  /** At a random event, or one time in ten at a random moment of its start. */
  async kill(most, name = "SIGKILL") {
    const running = this.go();
    if (this.draws.next() < 0.1) await sleep(this.draws.next() * 600);
    else await this.advance(running, most);
    running.child.kill("SIGKILL");
    if (this.ended(await running.done) === null) this.count(name);
  }

  /** All that was on the spine at an earlier stop is still there, and every call that was sent is on it. */
  ended({ code, stderr }, allowed = [0, null]) {
    assert.ok(allowed.includes(code), `exit ${code}: ${stderr.slice(-800)}`);
    const now = spineOf(this.dir);
    assert.ok(now.startsWith(this.kept), "an event was lost");
    this.kept = now.slice(0, now.lastIndexOf("\n") + 1);
    assert.ok(
      this.sent <= this.kept.split('"type":"call.started"').length - 1,
      "a call was sent and is not on the spine",
    );
    this.isComplete = code === 0;
    return code;
  }

  /** With `exact`, its steps and decisions must be those of the experiment that met no fault. */
  async finish(exact = true) {
    for (let tries = 0; !this.isComplete; tries += 1) this.ended(await this.go().done, tries < 5 ? [0, 3] : [0]);
    const { json, code } = await start("spine", ["replay", this.dir, "--json"]).done;
    assert.deepEqual([code, json.status], [0, "complete"]);
    const ended = dataIn(this.dir, "call.ended");
    const lost = dataIn(this.dir, "call.started").length - ended.filter(({ key }) => key).length;
    const keys = ended.flatMap(({ key }) => key ?? []);
    assert.deepEqual([keys.length, new Set(keys).size], [this.calls, this.calls], "a finished call was bought again");
    assert.deepEqual(stepsIn(this.dir).length, stepsIn(this.clean.dir).length);
    if (exact) assert.deepEqual(stepsIn(this.dir), stepsIn(this.clean.dir));
    if (exact) assert.deepEqual(decisionsIn(this.dir), decisionsIn(this.clean.dir));
    this.count("experiments");
    this.count("calls left open or failed, and counted", lost);
    return json;
  }

  /** Nothing may be spent or written. */
  async refused(options, code, message) {
    const before = spineOf(this.dir);
    const sent = this.sent;
    const done = await this.go(options).done;
    assert.equal(done.code, code, done.stderr);
    assert.match(done.stderr, message);
    assert.deepEqual([spineOf(this.dir), this.sent], [before, sent]);
  }

  async withBlob(change, message) {
    const named = [...new Set(this.kept.match(/(?<=\{"(?:blob|doc)":")[0-9a-f]{64}/g))];
    const restore = change(this.dir, { blob: this.draws.pick(named) });
    await this.refused({}, 1, message);
    restore();
  }
}

/** What may befall a stopped experiment's folder. Each leaves it ready to be resumed, and gives false if it did not bite. */
export const FOLDER_FAULTS = {
  async "torn last line"(ordeal) {
    const whole = ordeal.kept.split("\n").at(-2);
    writeFileSync(join(ordeal.dir, "spine.jsonl"), ordeal.kept);
    appendFileSync(
      join(ordeal.dir, "spine.jsonl"),
      whole.slice(0, 1 + Math.floor(ordeal.draws.next() * (whole.length - 1))),
    );
  },
  "missing blob": (ordeal) => ordeal.withBlob(removeBlob, /line \d+: blobs\/\w+ is missing/),
  "altered blob": (ordeal) => ordeal.withBlob(alterBlob, /line \d+: blobs\/\w+ was altered/),
  async "moved folder"(ordeal) {
    const to = join(folder(), "moved");
    renameSync(ordeal.dir, to);
    ordeal.dir = to;
  },
  async "two writers"(ordeal) {
    const both = [ordeal.go(), ordeal.go()];
    const first = await Promise.race(both.map(({ done }) => done));
    for (const { child } of both) child.kill("SIGKILL");
    await Promise.all(both.map(({ done }) => done));
    ordeal.ended(first, [0, 2]);
    if (first.code === 2) assert.match(first.stderr, /being written by process/);
    return first.code === 2;
  },
};

/** These need bubblewrap, as permissions do not hold root. */
export const MOUNT_FAULTS = {
  "read-only folder": (ordeal) =>
    ordeal.refused({ under: ["bwrap", "--dev-bind", "/", "/", "--ro-bind", ordeal.dir, ordeal.dir] }, 2, /read-only/i),
  async "full disk"(ordeal) {
    const small = folder();
    const pages = (file) => Math.ceil(statSync(join(ordeal.dir, file)).size / 4096);
    const held = readdirSync(ordeal.dir, { recursive: true })
      .filter((file) => file !== "blobs")
      .reduce((sum, file) => sum + pages(file), 0);
    const size = 4096 * (held + Math.floor(ordeal.draws.next() * 4));
    const script =
      'from=$1 to=$2; shift 2; cp -a "$from/." "$to" && { "$@"; code=$?; cp -a "$to/." "$from"; exit $code; }';
    const under = [
      "bwrap",
      "--dev-bind",
      "/",
      "/",
      "--size",
      String(size),
      "--tmpfs",
      small,
      "sh",
      "-c",
      script,
      "sh",
      ordeal.dir,
      small,
    ];
    const done = await ordeal.go({ under }, small).done;
    if (ordeal.ended(done, [0, 3]) === 3) assert.match(done.stderr, /disk is full/);
    return done.code === 3;
  },
};
