import t from "tap";
import { messagesOf, newMessages } from "../../src/models/messages.js";
import { Conversations, restoreRequest } from "../../src/record/requests.js";

/** Blobs that are their own names. It counts the bytes of the distinct ones, and all that are read. */
function inMemory() {
  const stored = new Set<string>();
  const blobs = {
    written: 0,
    read: 0,
    put(content: string) {
      const blob = Buffer.from(content).toString();
      if (!stored.has(blob)) blobs.written += blob.length;
      stored.add(blob);
      return { blob };
    },
    text({ blob }) {
      blobs.read += blob.length;
      return blob;
    },
  };
  return blobs;
}

const upTo = (count: number) => [...Array(count).keys()];
const words = (seed: number | string) =>
  upTo(40)
    .map((index) => `"${seed}"\u{1f600}${(index * 7919) % 101}`)
    .join(" ");
const user = (content: unknown) => ({ role: "user", content });
const system = (turn: number) => ({ role: "system", content: `Step ${turn}. ${words("system")}` });
const history = (turn: number, name = "") =>
  upTo(turn + 1).flatMap((index) => [{ role: "assistant", content: "ok" }, user(words(name + index))]);
const oneText = (turn: number, name = "") =>
  `Step ${turn}. ${upTo(turn + 1).map((index) => words(name + index))} Go on from ${turn}.`;

const KINDS: Record<string, (turn: number) => object> = {
  "a first message that changes": (turn) => ({ messages: [system(turn), ...history(turn)] }),
  "a first input item that changes": (turn) => ({ input: [system(turn), ...history(turn)] }),
  "a system field that grows": (turn) => ({ system: oneText(turn), messages: history(turn, "m") }),
  "a list of tools that grows": (turn) => ({
    messages: history(turn),
    tools: upTo(turn).map((index) => ({ name: `t${index}`, description: words(`t${index}`) })),
  }),
  "a middle message that is edited": (turn) => ({ messages: history(turn).with(turn | 1, user("(cut)")) }),
  "a middle message that is dropped": (turn) => ({ messages: history(turn).toSpliced(turn, 1) }),
  "a window that slides": (turn) => ({ messages: [user("the task"), ...history(turn).slice(turn)] }),
  "one message that grows": (turn) => ({ messages: [user(oneText(turn))] }),
  "one list of blocks that grows": (turn) => ({
    messages: [user(history(turn).map(({ content: text }) => ({ text })))],
  }),
  "an input that is one text": (turn) => ({ input: oneText(turn) }),
  "a text of one repeated word": (turn) => ({ input: `${"-".repeat(turn % 7)} ${"again ".repeat(100 * turn)}` }),
  "twelve conversations at once": (turn) => ({
    messages: [system(turn), ...history(Math.floor(turn / 12), `c${turn % 12}-`)],
  }),
  "three growing texts at once": (turn) => ({ input: oneText(Math.floor(turn / 3), `c${turn % 3}-`) }),
};

function recorded(bodies: readonly object[]) {
  const blobs = inMemory();
  const conversations = new Conversations();
  const calls = new Map(bodies.map((body, call) => [call, { request: conversations.store(call, body, blobs) }]));
  return { blobs, calls, restored: (call: number) => restoreRequest(calls.get(call).request, calls, blobs) };
}

for (const [kind, bodyAt] of Object.entries(KINDS))
  t.test(`with ${kind}, the record grows in line with the turns, and every request is restored`, async (t) => {
    const bodies = upTo(144).map(bodyAt);
    const short = recorded(bodies.slice(0, 36));
    const { blobs, restored } = recorded(bodies);
    t.ok(blobs.written < 5 * short.blobs.written, `${short.blobs.written} bytes, and then ${blobs.written}`);
    const differs = (call: number) => JSON.stringify(restored(call)) !== JSON.stringify(bodies[call]);
    t.same(upTo(144).filter(differs), []);
    t.ok(blobs.read < 2 * blobs.written, "reading them in order reads each blob about once");
    t.equal(JSON.stringify(recorded(bodies).restored(100)), JSON.stringify(bodies[100]), "also with none before it");
  });

t.test("a transcript has each message of a sliding window once, and a repeated message again", async (t) => {
  const bodies = [
    { messages: history(5) },
    { messages: history(6).slice(2) },
    { messages: [...history(6).slice(4), user(words(6))] },
  ];
  const { calls, restored } = recorded(bodies);
  for (const call of [1, 2])
    t.same(newMessages(calls.get(call).request, messagesOf(restored(call)), messagesOf(restored(call - 1))), [
      { role: "user", text: words(6) },
    ]);
});

t.test("edits that do not fit their earlier request are damage", async (t) => {
  const blobs = inMemory();
  const first = { fields: blobs.put('{"messages":[]}'), messages: blobs.put("[1]") };
  for (const edits of ["[[0,3]]", '[{"spans":[[0,10,99]]}]', '[{"spans":["{"]}]', "[]", "{}", "[[-1,1]]"]) {
    const request = { edits: blobs.put(edits), of: 1 };
    t.throws(() => restoreRequest(request, new Map([[1, { request: first }]]), blobs), { kind: "damaged" }, edits);
  }
  const circular = { edits: blobs.put("[[0,1]]"), of: 1 };
  t.throws(() => restoreRequest(circular, new Map([[1, { request: circular }]]), blobs), { kind: "damaged" });
});

t.test("edits that double a request at each call are damage, and do not fill the memory", async (t) => {
  const blobs = inMemory();
  const calls = new Map([
    [0, { request: { fields: blobs.put(`"${"x".repeat(2 ** 20)}"`), messages: blobs.put("[]") } }],
  ]);
  for (const call of upTo(40))
    calls.set(call + 1, { request: { edits: blobs.put(`[[0,${2 ** call}],[0,${2 ** call}]]`), of: call } });
  t.throws(() => restoreRequest(calls.get(40).request, calls, blobs), { kind: "damaged" });
});
