import t from "tap";
import { matrixTable } from "../../src/methods/matrix/summary.js";
import { testOf } from "../../src/methods/shared/test-settings.js";
import { Conversations, restoreRequest } from "../../src/record/requests.js";
import { NOTHING } from "../../src/record/spend.js";

/** Blobs that are their own names, and count their reads. */
function counting() {
  const blobs = {
    reads: 0,
    put: (blob) => ({ blob }),
    text({ blob }) {
      blobs.reads += 1;
      return blob;
    },
  };
  return blobs;
}

t.test("a conversation is restored in any order, and from its start with each message read once", async (t) => {
  const blobs = counting();
  const conversations = new Conversations();
  // Each request also rewrites the last message of the one before.
  const bodies = Array.from({ length: 300 }, (_, call) => ({
    model: "m",
    messages: [...Array(call).keys(), `last ${call}`],
  }));
  const calls = new Map(bodies.map((body, call) => [call, { request: conversations.store(call, body, blobs) }]));
  const restored = (call) => JSON.stringify(restoreRequest(calls.get(call).request, calls, blobs));
  t.equal([...calls.keys()].map(restored).join(), bodies.map((body) => JSON.stringify(body)).join());
  t.equal(blobs.reads, 300 + 2, "one for each request's new messages, and the fields only until they are shared");
  for (const call of [299, 7, 3, 7, 150]) t.equal(restored(call), JSON.stringify(bodies[call]));
});

t.test("a request that follows itself is read once", async (t) => {
  const blobs = counting();
  const request = { fields: blobs.put('{"messages":[]}'), messages: blobs.put("[1]"), after: { call: 1, keep: 1 } };
  t.same(restoreRequest(request, new Map([[1, { request }]]), blobs), { messages: [1] });
});

t.test("two methods of a matrix are set against each other on the tasks that both ran", async (t) => {
  const blobs = counting();
  const champions = { race: { p: "red", q: "green" }, frontier: { q: "green" } };
  const cells = Object.keys(champions).map((method) => ({ name: method, suite: "s", model: "m", method }));
  const ended = Object.entries(champions).map(([name, outcomes]) => {
    const units = Object.entries(outcomes).map(([task, b]) => ({
      kind: "unit",
      stage: "scorecard",
      unit: task,
      pairs: [{ task, trial: 0, a: "red", b }],
      cost: { a: NOTHING, b: NOTHING },
    }));
    return { name, candidates: 1, searched: NOTHING, units: blobs.put(JSON.stringify(units)) };
  });
  t.match(matrixTable({ cells, test: testOf({}) }, ended, blobs).contrasts, [{ against: "race", gain: 0 }]);
});
