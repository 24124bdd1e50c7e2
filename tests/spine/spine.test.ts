import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import t from "tap";
import { link, START } from "../../spine/chain.js";
import { Journal } from "../../spine/journal.js";
import { lock } from "../../spine/lock.js";
import { examine, verify } from "../../spine/verify.js";
import { Writer } from "../../spine/writer.js";
import { alterBlob, removeBlob } from "../support/packs.js";
import { blob, eventsIn, folder, needs, read } from "../support/world.js";

async function spineOf(...data) {
  const dir = folder();
  const writer = await Writer.open(dir, () => {});
  await Promise.all(
    data.map((each) => writer.append("some.event", typeof each === "function" ? each(writer.blobs) : each)),
  );
  await writer.close();
  return { dir, file: join(dir, "spine.jsonl") };
}

t.test("each hash is the SHA-256 of the one before and the line after its 75-byte prefix", async (t) => {
  const { file } = await spineOf({ text: "café \u2028 \ud800" }, { n: 2 });
  let previous = "0".repeat(64);
  for (const [index, line] of read(file).trimEnd().split("\n").entries()) {
    previous = createHash("sha256").update(previous).update(Buffer.from(line).subarray(75)).digest("hex");
    t.ok(line.startsWith(`{"hash":"${previous}","seq":${index + 1},"at":"`));
  }
});

t.test("any changed, dropped or added byte is reported with its line", async (t) => {
  const { dir, file } = await spineOf({ a: "é" }, { b: [1, 2] }, { c: null });
  const bytes = readFileSync(file);
  const missed = [];
  for (let at = 0; at < bytes.length; at += 1) {
    const line = bytes.subarray(0, at).filter((byte) => byte === 10).length + 1;
    for (const replacement of [[bytes[at] ^ 1], [bytes[at] ^ 0x20], [], [0x7e, bytes[at]]]) {
      writeFileSync(file, Buffer.concat([bytes.subarray(0, at), Buffer.from(replacement), bytes.subarray(at + 1)]));
      const result = verify(dir);
      if (result.ok || result.line !== line) missed.push({ at, replacement, result });
    }
  }
  t.same(missed, []);
});

t.test("any events come back as they went in, in order, across the reader's chunks", async (t) => {
  const values = [...fc.sample(fc.jsonValue(), { seed: 1, numRuns: 300 }), "x".repeat(3_000_000)];
  const { dir } = await spineOf(...values.map((value) => ({ value })));
  const seen = [];
  await (await Writer.open(dir, ({ data }) => seen.push(data.value))).close();
  t.equal(JSON.stringify(seen), JSON.stringify(values));
});

t.test("dropped and swapped lines break the chain, and only the head shows a cut tail", async (t) => {
  const { dir, file } = await spineOf({ n: 1 }, { n: 2 }, { n: 3 });
  const { head } = verify(dir);
  const [a, b, c] = read(file).split(/(?<=\n)/);
  const after = (text, expected) => {
    writeFileSync(file, text);
    return verify(dir, expected);
  };
  t.match(after(a + c), { ok: false, line: 2 });
  t.match(after(a + c + b), { ok: false, line: 2 });
  t.match(after(a + b), { ok: true, events: 2 });
  t.match(after(a + b, head), { ok: false, line: 3, reason: /tail was cut/ });
  t.match(after(a + b + c, JSON.parse(b).hash), { ok: false, line: 3, reason: /added after/ });
  t.match(after((a + b + c).replaceAll("\n", "\r\n")), { ok: false, line: 1, reason: /line endings/ });
  t.match(after(a + b + c, head), { ok: true, head });
});

t.test("a missing or altered blob is reported with the line that needs it, also inside a document", async (t) => {
  let inner;
  const { dir } = await spineOf({ n: 1 }, (blobs) => {
    inner = blobs.put("gold");
    return { tree: blobs.putDoc([inner]) };
  });
  t.ok(verify(dir).ok);
  alterBlob(dir, inner);
  t.match(verify(dir), { ok: false, line: 2, reason: /altered/ });
  removeBlob(dir, inner);
  t.match(verify(dir), { ok: false, line: 2, reason: /missing/ });
});

const nested = (depth) => JSON.parse(`{"a":${"[".repeat(depth)}${"]".repeat(depth)}}`);

t.test("a pipe in place of a file is damage, and so is a line that is nested without end", async (t) => {
  for (const name of ["spine.jsonl", "blobs/1.pack", "withheld.json"]) {
    const { dir } = await spineOf((blobs) => ({ text: blobs.put("a") }));
    const file = join(dir, name);
    rmSync(file, { force: true });
    spawnSync("mkfifo", [file]);
    t.match(verify(dir), { ok: false, reason: name === "blobs/1.pack" ? "is missing" : "not a plain file" }, name);
  }
  t.match(verify((await spineOf(nested(990))).dir), { ok: true });
  const line = link(START.head, { seq: 1, at: "now", type: "deep", data: nested(1010) });
  t.match(verify(folder({ "spine.jsonl": `${line}\n` })), { ok: false, line: 1, reason: "nested more than 1000 deep" });
});

t.test("the writer refuses an event that a reader would take for damage, and goes on", async (t) => {
  const dir = folder();
  const writer = await Writer.open(dir, () => {});
  for (const [type, data, reason] of [
    ["deep", nested(1010), /nested more than/],
    ["long", { text: "é".repeat(2 ** 23) }, /longer than/],
    ["bare", undefined, /not an event/],
    ["date", new Date(), /not an event/],
    [7, {}, /not an event/],
  ])
    await t.rejects(writer.append(type, data), reason);
  await writer.append("sound", {});
  await writer.close();
  t.match(verify(dir), { ok: true, events: 1 });
});

t.test("a torn last line is set aside and noted, and other damage is never repaired", async (t) => {
  const { dir, file } = await spineOf({ n: 1 });
  appendFileSync(file, '{"hash":"abc');
  t.match(examine(dir), { ok: false, line: 2, reason: /torn/, isTorn: true });
  await (await Writer.open(dir, () => {})).close();
  const [, noted] = eventsIn(dir);
  t.match(noted, { type: "spine.torn", data: { line: 2 } });
  t.equal(blob(dir, noted.data.bytes), '{"hash":"abc');
  t.ok(verify(dir).ok);

  for (const damaged of [read(file).replace('"n":1', '"n":2'), read(file).replace(/\n$/, "x")]) {
    writeFileSync(file, damaged);
    t.match(examine(dir), { ok: false, isTorn: false });
    await t.rejects(
      Writer.open(dir, () => {}),
      /line \d/,
    );
    t.equal(read(file), damaged);
  }
});

t.test(
  "a living writer keeps its lock, and a dead one's is taken over",
  needs("Linux", process.platform === "linux"),
  async (t) => {
    const dir = folder();
    const other = spawn("sleep", ["60"]);
    const born = read(`/proc/${other.pid}/stat`).split(" ")[21];
    const claim = (birth, host = hostname()) =>
      writeFileSync(join(dir, `writer-${other.pid}-${birth}@${host}.lock`), "");
    claim(1);
    t.doesNotThrow(() => lock(dir)(), "a process that merely has the dead writer's id does not hold it");
    claim(born);
    t.throws(() => lock(dir), new RegExp(`being written by process ${other.pid}`));
    other.kill("SIGKILL");
    await once(other, "exit");
    lock(dir)();
    t.same(readdirSync(dir), []);
    claim(born, "elsewhere");
    t.throws(() => lock(dir), /on elsewhere. If that has ended, delete/);
  },
);

t.test("a writer in another container, whose process cannot be seen from here, keeps its lock", async (t) => {
  const dir = folder();
  const claim = `writer-99999999-1@${hostname()}+1.lock`;
  writeFileSync(join(dir, claim), "");
  t.throws(() => lock(dir), /process 99999999 of another container. If that has ended, delete/);
  t.same(readdirSync(dir), [claim]);
});

t.test("steps", async (t) => {
  const dir = folder();
  const events = [];
  const writer = await Writer.open(dir, (event) => events.push(event));
  t.teardown(() => writer.close());
  const live = () => new Journal(events, (type, data) => writer.append(type, data));
  let bought = 0;
  const buy = async () => ({ n: ++bought });

  const first = live();
  await first.step("bought", "a", buy);
  t.equal(eventsIn(dir).length, 1, "a step is on disk before its caller goes on");
  await t.rejects(first.step("bought", "a", buy), /used twice/);
  await t.rejects(
    first.step("bought", "b", () => Promise.reject(new Error("fault"))),
    /fault/,
  );
  await first.decide("decided", "d", { choice: 1 });

  const second = live();
  t.match(await second.step("bought", "a", buy), { n: 1 }, "a finished step is not done again");
  t.match(await second.step("bought", "b", buy), { n: 2 }, "a step that threw is tried again");

  await t.rejects(
    second.step("bought", "e", async () => ({ key: "a" })),
    /has a "key"/,
    "a result cannot take another step's place",
  );

  await t.rejects(new Journal(events).step("bought", "c", buy), /has no step c/);
  t.equal(bought, 2, "a replay does nothing");
  await t.resolves(new Journal(events).decide("decided", "d", { choice: 1 }));
  await t.rejects(
    new Journal(events).decide("decided", "d", { choice: 2 }),
    /line 2: d is recorded as .*"choice":1.*"choice":2/,
  );
});
