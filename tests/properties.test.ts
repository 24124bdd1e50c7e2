import { ok, deepStrictEqual as same } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { applyPatch } from "diff";
import fc from "fast-check";
import Papa from "papaparse";
import t from "tap";
import { Budget } from "../shell/budget.js";
import { Checkout } from "../shell/checkout.js";
import { difference, EMPTY, memoryStore, overlay, resolveIn, sorted } from "../shell/tree.js";
import { Blobs } from "../spine/blobs.js";
import { link, readChain, START } from "../spine/chain.js";
import { actionsIn, Transcript } from "../src/agents/tools/transcript.js";
import { asFolder, edited } from "../src/harness/edits.js";
import { readHarness } from "../src/harness/folder.js";
import { FormFile, formWithin, knobsApart, NOTE_KINDS, withDefaults } from "../src/harness/form.js";
import { fromForm, NO_HARNESS, storeHarness } from "../src/harness/harness.js";
import { changed, changesOf, nextChange, readCatalog } from "../src/harness/mutations.js";
import { InputError } from "../src/input/error.js";
import { readTree } from "../src/input/files.js";
import { readValues } from "../src/input/records.js";
import { linesIn } from "../src/input/stream.js";
import { readReply } from "../src/models/reply.js";
import { WIRES } from "../src/models/wires.js";
import { Draws } from "../src/stats/draws.js";
import { applyChanges, conflictsIn } from "../src/tasks/apply.js";
import { diffOf } from "../src/tasks/diff.js";
import { patchOf } from "../src/tasks/git-patch.js";
import { changesBy } from "../src/tasks/patch.js";
import { folder, ROOT } from "./support/world.js";

/** A test that `holds` throws nothing for `numRuns` seeded draws of the arbitraries. */
const property = (name, numRuns, arbitraries, holds) =>
  t.test(name, (t) =>
    t.resolves(
      fc.assert(
        fc.asyncProperty(...arbitraries, async (...values) => void (await holds(...values))),
        { seed: 1, numRuns, includeErrorInReport: true },
      ),
    ),
  );

const store = memoryStore();
const scratch = folder();
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units) });

function fileOf(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

// The chain

const events = fc.array(fc.dictionary(fc.string(), fc.string({ unit: "binary" }), { maxKeys: 2 }), { minLength: 1 });

function chainOf(all) {
  let { head } = START;
  const lines = all.map((data, index) => {
    const line = link(head, { seq: index + 1, at: "now", type: "note", data });
    head = JSON.parse(line).hash;
    return `${line}\n`;
  });
  return Buffer.from(lines.join(""));
}

const linesBefore = (bytes, at) => bytes.subarray(0, at).filter((byte) => byte === 10).length;

property("a chain cut at any byte is sound so far, and is read on from there", 100, [events, fc.nat()], (all, at) => {
  const bytes = chainOf(all);
  const seen = [];
  const cut = at % bytes.length;
  const visit = ({ data }) => seen.push(data);
  const first = readChain(fileOf("chain", bytes.subarray(0, cut)), visit);
  same(
    [first.damage, first.events, first.bytes + (first.torn?.length ?? 0)],
    [undefined, linesBefore(bytes, cut), cut],
  );
  readChain(fileOf("chain", bytes), visit, first);
  same(JSON.stringify(seen), JSON.stringify(all));
});

property(
  "no event from a changed byte's line on is handed out",
  100,
  [events, fc.nat(), fc.integer({ min: 1, max: 255 })],
  (all, at, mask) => {
    const bytes = chainOf(all);
    const sound = linesBefore(bytes, at % bytes.length);
    bytes[at % bytes.length] ^= mask;
    let seen = 0;
    const { damage } = readChain(fileOf("chain", bytes), () => (seen += 1));
    same([seen, damage?.line], [sound, sound + 1]);
  },
);

// The budget

const worstCase = (tokens, outputLimit) => ({ input: { usd: tokens, tokens }, usdPerOutputToken: 2, outputLimit });

property(
  "calls are served in order, and what they did not use is all there again",
  200,
  [fc.array(fc.tuple(fc.nat(200), fc.integer({ min: 16, max: 400 }), fc.nat(2))), fc.nat(2000)],
  async (calls, cap) => {
    const budget = new Budget({ usd: Infinity, tokens: cap }, { usd: 0, tokens: 0 });
    const served = [];
    let left = cap;
    const one = async ([input, limit, ticks], index) => {
      const reservation = await budget.reserve(worstCase(input, limit));
      served.push(index);
      for (let waited = 0; waited < ticks; waited += 1) await tick();
      if (reservation) left -= input + 1;
      reservation?.settle({ usd: 1, tokens: input + 1 });
    };
    await Promise.all(calls.map(one));
    same(served, [...calls.keys()]);
    same([budget.affords([worstCase(left, 0)]), budget.affords([worstCase(left, 1)])], [true, false]);
  },
);

// Patches

const path = fc
  .array(fc.constantFrom("a", "b", "c d", "é ü"), { minLength: 1, maxLength: 3 })
  .map((names) => names.join("/"));
const lines = textOf("one\n", "two\n", "\n", "-- x\n", "+", "é", "\r\n");
const entry = fc.oneof(
  fc.oneof(lines, fc.constant("\0\u0001")).map((text) => ({ file: store.put(text) })),
  lines.map((text) => ({ file: store.put(text), executable: true })),
  // Git cannot put a folder in place of a link that leads to itself.
  path.map((target) => ({ link: `to/${target}` })),
);
const treeOf = (entries) =>
  fc.array(fc.tuple(path, entries), { maxLength: 4 }).map((all) => overlay(EMPTY, ...all.map((one) => new Map([one]))));
const tree = treeOf(entry);

property(
  "a path never resolves to a link, or to a place outside its tree",
  300,
  [
    treeOf(
      fc.oneof(
        entry,
        textOf("a/", "b/", "../", "/").map((target) => ({ link: target })),
      ),
    ),
    path,
  ],
  (files, start) => {
    const names = resolveIn(files, start)?.split("/") ?? [];
    ok(names.every((name, at) => name !== ".." && files.get(names.slice(0, at + 1).join("/"))?.link === undefined));
  },
);

property("a shown diff turns the old text into the new", 200, [lines, lines], (before, after) => {
  fc.pre(before !== after);
  const [from, to] = [before, after].map((text) => new Map([["a", { file: store.put(text) }]]));
  same(applyPatch(before, diffOf(from, to, store), { autoConvertLineEndings: false }), after);
});

property("a written patch gives its changes back, with modes, links and bytes", 15, [tree, tree], async (a, b) => {
  fc.pre(difference(a, b).size > 0);
  const patch = String(await patchOf(a, difference(a, b), store));
  same(sorted(overlay(a, await changesBy(patch, a, store, store))), sorted(b));
});

property("applied changes give the new tree, also when applied twice", 100, [tree, tree], (a, b) => {
  const checkout = new Checkout(folder(), store);
  const changes = difference(a, b);
  checkout.setTree(a);
  same(conflictsIn(checkout.dir, a, changes, store), []);
  for (const _ of ["once", "twice"]) {
    same(applyChanges(checkout.dir, changes, store), undefined);
    same(sorted(readTree(checkout.dir, store)), sorted(b));
  }
});

const prose = textOf("a", "b", "\n", "$&", "$1");

property(
  "an edit replaces a text that stands once, to the letter, and no other",
  500,
  [prose, prose, prose],
  (before, old, added) => {
    fc.pre(old !== "");
    const result = edited(new Map([["AGENTS.md", before]]), [{ path: "AGENTS.md", old, new: added }]);
    const at = before.indexOf(old);
    same(result.ok, at >= 0 && at === before.lastIndexOf(old));
    const after = before.slice(0, at) + added + before.slice(at + old.length);
    if (result.ok) same(result.value.get("AGENTS.md"), after.trim() ? after : undefined);
  },
);

// The harness form

const some = (...members) => fc.array(fc.constantFrom(...members), { maxLength: 5 });
const form = fc.record(
  {
    shape: fc.constantFrom("refine", "plan-first"),
    attempts: fc.integer({ min: 1, max: 1000 }),
    recallKinds: some(...NOTE_KINDS),
    recallCount: fc.integer({ min: 1, max: 8 }),
    compress: fc.constantFrom("none", "paragraph", "sentence"),
    beforeAttempt: some("recall"),
    afterRed: some("recall", "stash"),
    onGreen: some("remember"),
    sayTruncated: fc.boolean(),
  },
  { requiredKeys: [] },
);
const harnessOf = (given) => ({ ...NO_HARNESS, ...fromForm(FormFile.parse(given)) });
const hashOf = (harness) => storeHarness(harness, new Blobs(scratch, "read")).doc;

property("a form has one hash, however it is spelt, and keeps it through a folder", 50, [form], (given) => {
  const harness = harnessOf(given);
  const respelt = Object.entries({ ...withDefaults(given), ...given })
    .map(([knob, value]) => [knob, Array.isArray(value) ? [...value.toReversed(), ...value] : value])
    .reverse();
  same(hashOf(harnessOf(Object.fromEntries(respelt))), hashOf(harness));
  const checkout = new Checkout(folder(), store);
  checkout.setTree(asFolder(harness, store));
  const read = readHarness(checkout.dir, store);
  same([read.knobs, hashOf(read)], [harness.knobs, hashOf(harness)]);
});

const catalog = readCatalog(join(ROOT, "mutations"));
const attemptLimit = fc.integer({ min: 1, max: 5 });

property("every offered change moves one knob, and stays within the form", 20, [form, attemptLimit], (given, limit) => {
  const knobs = { ...harnessOf(given).knobs, attempts: Math.min(given.attempts ?? limit, limit) };
  for (const change of changesOf(knobs, catalog, limit))
    same(knobsApart(knobs, formWithin(limit).parse(changed(knobs, change))), [change.knob]);
});

property("every knob is tried before any is tried again", 50, [form, fc.nat()], (given, seed) => {
  const offered = changesOf(harnessOf(given).knobs, catalog, 3);
  const tried = [];
  const draws = new Draws(seed);
  const knobsOf = (changes) => new Set(changes.map(({ knob }) => knob));
  for (const _ of knobsOf(offered)) tried.push(nextChange(offered, tried, draws));
  same(knobsOf(tried), knobsOf(offered));
});

// The readers of replies

/** Each format's stream, with a running total of output tokens in each event but the first and the last. */
const STREAMS = {
  chat: (input, totals) => [
    { choices: [{ delta: { content: "é" } }] },
    ...totals.map((total) => ({ choices: [], usage: { prompt_tokens: input, completion_tokens: total } })),
    "[DONE]",
  ],
  messages: (input, totals) => [
    { type: "message_start", message: { usage: { input_tokens: input, output_tokens: 1 } } },
    ...totals.map((total) => ({ type: "message_delta", usage: { output_tokens: total } })),
    { type: "message_stop" },
  ],
  responses: (input, totals) => [
    { type: "response.created" },
    ...totals.map((total) => ({ type: "x", response: { usage: { input_tokens: input, output_tokens: total } } })),
    { type: "response.completed" },
  ],
};
const wire = fc.constantFrom(...Object.values(WIRES));
const totals = fc.array(fc.nat(9999), { minLength: 1 }).map((all) => all.sort((a, b) => a - b));
const framed = (values, end = "\n") =>
  values.map((value) => `data: ${typeof value === "string" ? value : JSON.stringify(value)}${end}${end}`).join("");
const streamed = (text) => ({ status: 200, headers: { "content-type": "text/event-stream" }, text });

property(
  "a stream costs its last figures, whatever is repeated or stands between its events",
  200,
  [
    wire,
    fc.integer({ min: 1 }),
    totals,
    fc.array(fc.json({ maxDepth: 1 }), { maxLength: 2 }),
    fc.constantFrom("\n", "\r\n", "\r"),
  ],
  (wire, input, totals, noise, end) => {
    const values = STREAMS[wire.name](input, totals).flatMap((event) => [event, ...noise, event]);
    const { result, usage } = readReply(wire, streamed(framed(values, end)), true);
    same([result, usage.input, usage.output], ["answered", input, totals.at(-1)]);
  },
);

property(
  "a stream cut before its end is billed, and is no answer",
  200,
  [wire, totals, fc.nat()],
  (wire, totals, at) => {
    const text = framed(STREAMS[wire.name](5, totals)).trimEnd();
    const { result, billed } = readReply(wire, streamed(text.slice(0, at % text.length)), true);
    same([result, billed], ["broken", true]);
  },
);

const figure = fc.oneof(fc.integer({ min: -2, max: 9 }), fc.double(), fc.jsonValue({ maxDepth: 0 }));
const orGarbage = (fields) => fc.oneof(fc.jsonValue({ maxDepth: 1 }), { weight: 5, arbitrary: fc.record(fields) });
const garbage = orGarbage({
  type: fc.constantFrom("message", "response.completed", 1),
  choices: fc.array(orGarbage({ finish_reason: fc.constant("stop") }), { maxLength: 1 }),
  usage: orGarbage({ prompt_tokens: figure, completion_tokens: figure, input_tokens: figure, output_tokens: figure }),
});

property(
  "garbage never gives a figure that is no count",
  500,
  [wire, fc.array(garbage, { maxLength: 3 })],
  (wire, values) => {
    const { usage = {} } = readReply(wire, streamed(framed(values)), true);
    ok(Object.values(usage).every((count) => Number.isInteger(count) && count >= 0));
  },
);

const part = fc.oneof(
  fc.record({ type: fc.constantFrom("text", "reasoning"), text: fc.string({ maxLength: 1 }) }),
  fc.record({
    type: fc.constant("tool-call"),
    toolCallId: fc.uuid(),
    toolName: fc.string(),
    input: fc.oneof(fc.string(), fc.json({ maxDepth: 2 })),
  }),
);

property(
  "whatever a model says, turns alternate, none is empty, and each call has an object and a result",
  200,
  [fc.array(fc.array(part, { maxLength: 3 }), { maxLength: 4 }), fc.string({ maxLength: 1 })],
  (replies, text) => {
    const transcript = new Transcript("system", "task");
    for (const [turn, content] of replies.entries())
      transcript.add(
        content,
        actionsIn(content, turn).map((action) => ({ ...action, text })),
      );
    const [, ...messages] = transcript.request([], []).prompt;
    const idsIn = ({ content }) => content.flatMap(({ toolCallId }) => toolCallId ?? []);
    for (const [at, { role, content }] of messages.entries()) {
      same(role === "assistant", at % 2 === 1);
      ok(content.length > 0 && content.every((each) => each.type !== "text" || each.text !== ""));
      ok(content.every(({ type, input }) => type !== "tool-call" || input?.constructor === Object));
      if (role === "assistant") same(idsIn(messages[at + 1]), idsIn({ content }));
    }
  },
);

// The readers of files

/** A file is read 64 KiB at a time, so this many line ends put the split at any byte of what follows them. */
const splitAt = (at, text) => "\n".repeat(65_536 - (at % (Buffer.byteLength(text) + 1))) + text;

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

property(
  "lines are the same wherever a chunk ends, zipped or not",
  60,
  [textOf("a", "é", "😀", "\r", "\n", "\r\n"), fc.nat(), fc.boolean()],
  async (end, at, isZipped) => {
    const text = splitAt(at, `${end}.`).replaceAll("\n".repeat(64), "x".repeat(64));
    const file = isZipped ? fileOf("lines.gz", gzipSync(text)) : fileOf("lines", text);
    same(await all(linesIn(file)), text.split(/\r\n?|\n/));
  },
);

const cell = textOf("é", "😀", '"', ",", "\n", "\\", "[", "}").map((text) => `x${text}x`);
const WRITERS = {
  json: (records) => JSON.stringify(records),
  jsonl: (records) => records.map((record) => JSON.stringify(record)).join("\r\n"),
  csv: (records) => Papa.unparse(records, { header: false }),
};
const format = fc.constantFrom(...Object.keys(WRITERS));
const columns = { required: [], knows: (title) => title.length === 1 };

property(
  "records are the same wherever a chunk ends",
  60,
  [
    format,
    fc.array(fc.record({ a: cell, b: cell }, { noNullPrototype: true }), { minLength: 1, maxLength: 3 }),
    fc.nat(),
  ],
  async (format, records, at) => {
    const start = format === "csv" ? "a,b\n" : "";
    const text = WRITERS[format](records);
    const padded = splitAt(at, text)
      .slice(start.length)
      .replace(/^\n+(?=\n)/, (ends) => " ".repeat(ends.length));
    const found = await all(readValues(fileOf(`records.${format}`, start + padded), undefined, columns));
    same(
      found.map(({ value }) => value),
      records,
    );
  },
);

property(
  "a file of garbage gives records or is refused as bad input",
  100,
  [
    fc.constantFrom("json", "jsonl", "csv", "json.gz", "parquet"),
    fc.oneof(fc.uint8Array(), textOf(...'[]{}",:\n\\1', "a,b\n", "PAR1")),
  ],
  (format, content) =>
    all(readValues(fileOf(`garbage.${format}`, content), undefined, columns)).catch((error) =>
      ok(error instanceof InputError, error),
    ),
);
