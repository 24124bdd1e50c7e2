import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { Blobs } from "../../spine/blobs.js";
import { packFiles } from "../../spine/pack-files.js";
import { referenceCheck } from "../../spine/references.js";
import { verify } from "../../spine/verify.js";
import { Writer } from "../../spine/writer.js";
import { readBlob } from "../../src/library/spines.js";
import { alterBlob, entriesIn } from "../support/packs.js";
import { folder, ROOT, spine } from "../support/world.js";

const CONTENTS = [
  Buffer.alloc(0),
  Buffer.from("text\n"),
  Buffer.from([0, 255, 10, 13, 27]),
  // It looks like an entry of a pack.
  Buffer.from(`\n${"a".repeat(64)} 1\nx\n`),
];

/** One writer's turn: an event for each content. */
async function append(dir, contents) {
  const writer = await Writer.open(dir, () => {});
  const refs = contents.map((content) => writer.blobs.put(content));
  for (const ref of refs) await writer.append("noted", { ref });
  await writer.close();
  return refs;
}

const packOf = (dir) => join(dir, "blobs/1.pack");

t.test("any bytes of any size come back from one pack, which has the form that the manual gives", async (t) => {
  const dir = folder();
  const contents = [...CONTENTS, ...[65_500, 65_536, 3_000_000, 10].map((size) => Buffer.alloc(size, `${size}`))];
  const refs = await append(dir, [...contents, ...contents]);
  t.same(readdirSync(join(dir, "blobs")), ["1.pack"]);
  t.same(
    entriesIn(dir).map((entry) => entry.hash),
    contents.map((content) => hash("sha256", content)),
  );
  t.ok(contents.every((content, index) => readBlob(dir, refs[index]).equals(content)));
});

t.test(
  "a pack that is cut at any byte keeps its whole entries, and the next writer stores the rest again",
  async (t) => {
    const whole = folder();
    await append(whole, CONTENTS);
    const bytes = readFileSync(packOf(whole));
    const ends = entriesIn(whole).map(({ start, content }) => start + content.length + 1);
    const wrong = [];
    for (let size = 0; size < bytes.length; size += 1) {
      const dir = folder({ "blobs/1.pack": "" });
      writeFileSync(packOf(dir), bytes.subarray(0, size));
      const found = new Blobs(dir, "read").hashes().length;
      await append(dir, CONTENTS);
      const isRight =
        found === ends.filter((end) => end <= size).length &&
        verify(dir).ok &&
        entriesIn(dir).length === CONTENTS.length &&
        readFileSync(packOf(dir)).equals(bytes.subarray(0, size));
      if (!isRight) wrong.push(size);
    }
    t.same(wrong, []);
  },
);

t.test("a change to any byte of a pack is damage", async (t) => {
  const dir = folder();
  await append(dir, CONTENTS);
  const bytes = readFileSync(packOf(dir));
  const unnoticed = [...bytes.keys()].filter((at) => {
    writeFileSync(packOf(dir), bytes.with(at, bytes[at] ^ 1));
    return verify(dir).ok;
  });
  t.same(unnoticed, []);
});

t.test("an entry that a power cut spoilt is stored again when it is put again", async (t) => {
  const dir = folder();
  const [ref] = await append(dir, ["gold"]);
  alterBlob(dir, ref);
  const reader = new Blobs(dir, "read");
  t.throws(() => reader.get(ref), /was altered/);
  await append(dir, ["gold"]);
  t.equal(reader.text(ref), "gold");
});

t.test("a reader sees what is added after it has read, also the rest of an entry that was half written", async (t) => {
  const dir = folder();
  const [first, second] = await append(dir, ["one", "two"]);
  const bytes = readFileSync(packOf(dir));
  truncateSync(packOf(dir), bytes.length - 2);
  const reader = new Blobs(dir, "read");
  t.equal(reader.text(first), "one");
  t.throws(() => reader.get(second), /is missing/);
  writeFileSync(packOf(dir), bytes);
  const [third] = await append(dir, ["three"]);
  t.same([reader.text(third), reader.text(second)], ["three", "two"]);
});

t.test("damage is reported with its pack and its place", async (t) => {
  const dir = folder();
  const refs = await append(dir, ["one", "two", "three"]);
  const [, second] = entriesIn(dir);
  const bytes = readFileSync(packOf(dir));
  writeFileSync(packOf(dir), bytes.with(second.at + 64, 0));
  t.match(verify(dir), {
    line: 2,
    reason: `${refs[1].blob} is missing, and 1.pack cannot be read from byte ${second.at} on`,
  });
  writeFileSync(packOf(dir), bytes.with(second.start, 0));
  t.match(verify(dir), { line: 2, reason: `${refs[1].blob} was altered, in 1.pack from byte ${second.start}` });
});

t.test("a check of references that has failed fails again, until the blob is there", async (t) => {
  const blobs = new Blobs(folder(), "write");
  const check = referenceCheck(blobs);
  const json = JSON.stringify(blobs.putDoc([{ blob: hash("sha256", "late") }]));
  for (const _ of [1, 2]) t.throws(() => check(json), /is missing/);
  blobs.put("late");
  t.doesNotThrow(() => check(json));
});

async function withFiles(...texts) {
  const dir = folder();
  const blobs = new Blobs(dir, "write-files");
  for (const text of texts) blobs.put(text);
  return { dir, refs: await append(dir, texts) };
}

t.test("spine pack moves blob files into a pack, and the head stays", async (t) => {
  const { dir, refs } = await withFiles("one", "two");
  t.same(readdirSync(join(dir, "blobs")).sort(), refs.map(({ blob }) => blob).sort());
  const before = verify(dir);
  t.match(await spine(["pack", dir, "--json"]), { code: 0, json: { packed: 2 } });
  t.same([readdirSync(join(dir, "blobs")), verify(dir)], [["1.pack"], { ...before, ok: true }]);
  t.match(await spine(["pack", dir]), { code: 0, stdout: /is packed already/ });
});

t.test("packing removes no file while one is altered, or while a writer is at work", async (t) => {
  const { dir, refs } = await withFiles("one", "two");
  const writer = await Writer.open(dir, () => {});
  await t.rejects(packFiles(dir), /already open for writing/);
  await writer.close();
  writeFileSync(join(dir, "blobs", refs[1].blob), "too");
  await t.rejects(packFiles(dir), /was altered/);
  t.equal(readdirSync(join(dir, "blobs")).length, 2, "no part of a pack is left");
  t.same(
    refs.map(({ blob }) => readFileSync(join(dir, "blobs", blob), "utf8")),
    ["one", "too"],
  );
});

t.test("spine blob gives the very bytes, by the start of their hash", async (t) => {
  const dir = folder();
  // The hashes of these two begin with the same four digits.
  const seen = new Map();
  let twin = 0;
  const startOf = (number) => hash("sha256", `${number}`).slice(0, 4);
  while (!seen.has(startOf(twin))) seen.set(startOf(twin), twin++);
  const refs = await append(dir, [CONTENTS[2], `${twin}`, `${seen.get(startOf(twin))}`]);
  const { stdout } = spawnSync(process.execPath, [join(ROOT, "dist/spine.js"), "blob", refs[0].blob.slice(0, 12), dir]);
  t.same(stdout, CONTENTS[2]);
  t.match(await spine(["blob", startOf(twin), dir]), { code: 2, stderr: /Several blobs/ });
  t.match(await spine(["blob", "000000", dir]), { code: 2, stderr: /no blob that begins with 000000/ });
  const withheld = { from: "0".repeat(64), texts: 0, blobs: [refs[0].blob] };
  const redacted = folder({ "spine.jsonl": "", "withheld.json": withheld });
  t.match(await spine(["blob", refs[0].blob, redacted]), { code: 2, stderr: /withheld from this redacted copy/ });
  t.throws(() => readBlob(dir, { blob: "../spine.jsonl" }), /expected a SHA-256/);
});
