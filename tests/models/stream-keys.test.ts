import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { replyText } from "../../src/models/messages.js";
import { StreamWithoutKeys, streamWithoutKeys } from "../../src/models/stream-keys.js";
import { posting, provider } from "../support/provider.js";
import { everythingIn, ralph, repository } from "../support/world.js";

const KEY = "sk-real-key-0123456789";
const KEYS = ["another-key-0123", KEY];
const event = (data: object) => `data: ${JSON.stringify(data)}\n\n`;
const DELTAS = {
  chat: (content: string) => event({ choices: [{ index: 0, delta: { content } }] }),
  "a tool call on chat": (text: string) =>
    event({ choices: [{ delta: { content: "", tool_calls: [{ function: { arguments: text } }] } }] }),
  messages: (text: string) =>
    `event: content_block_delta\n${event({ type: "content_block_delta", delta: { type: "text_delta", text } })}${event({ type: "ping" })}`,
  responses: (delta: string) => event({ type: "response.output_text.delta", delta }),
};
const piecesOf = (text: string, size: number) => text.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];

for (const [name, delta] of Object.entries(DELTAS))
  t.test(`on ${name}, a key is blanked however it is cut into deltas and chunks`, async (t) => {
    const seen = new Set<string>();
    for (let deltaSize = 1; deltaSize < 70; deltaSize += 1)
      for (const chunkSize of [1, 7, 1000]) {
        const sent = piecesOf(`Use "ssk-${KEY}${KEY}"\nor sk-real`, deltaSize).map(delta).join("");
        const stream = new StreamWithoutKeys(KEYS);
        const passed = piecesOf(sent, chunkSize).map((chunk) => stream.push(chunk));
        seen.add(replyText(passed.join("") + stream.end()));
      }
    t.same([...seen], ['Use "ssk-[key withheld][key withheld]"\nor sk-real']);
  });

t.test("a stream with no key is unchanged, and an event waits only while its text may begin a key", async (t) => {
  const stream = new StreamWithoutKeys(KEYS);
  const [hello, yes, more] = ["Hello", " yes", " indeed"].map(DELTAS.chat);
  t.equal(stream.push(hello), hello);
  t.equal(stream.push(yes), "");
  t.equal(stream.push(more), yes + more);
  t.equal(stream.push(`${yes}data: [DONE]\n\n`), `${yes}data: [DONE]\n\n`);
  const odd = `: comment\r\n\r\ndata: {"text" : "a\\"s"}\r\rdata: {"text":"cut s`;
  t.equal(streamWithoutKeys(odd, KEYS), odd);
});

t.test("a key that a provider streams reaches neither the agent nor the record", async (t) => {
  const sent = Buffer.from(
    [`é ${KEY} and ${KEY.slice(0, 9)}`, `${KEY.slice(9)} ends`].map(DELTAS.chat).join("") +
      event({ choices: [{ delta: {}, finish_reason: "stop" }], usage: { prompt_tokens: 5, completion_tokens: 5 } }) +
      "data: [DONE]\n\n",
  );
  const { flags } = await provider(t, () => async (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const cuts = [0, sent.indexOf("é") + 1, sent.indexOf(KEY) + 5, sent.length];
    for (const [index, end] of cuts.slice(1).entries()) {
      response.write(sent.subarray(cuts[index], end));
      await sleep(20);
    }
    response.end();
  });
  const script = posting("/chat/completions", { stream: true, messages: [{ role: "user", content: "hello" }] });
  const args = ["run", "Look", "--judge", "false", "--attempts", 1, "--agent-cmd", script, ...flags, "--json"];
  const { json } = await ralph(args, { cwd: repository(), env: { OPENAI_API_KEY: KEY } });
  t.match(json.said, /"é \[key withheld\] and \[key withheld\]".*" ends".*\[DONE\]/s);
  t.notMatch(everythingIn(json.dir), KEY.slice(9));
});
