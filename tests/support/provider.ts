import { once } from "node:events";
import { createServer } from "node:http";
import { objectionTo } from "./provider-rules.js";

/**
 * A scripted provider on loopback. `script` gets each request's body and number, and gives a text, a reply made by
 * `chat` or `failure`, or a function that writes the response itself. It never sees a request that a real server of
 * that API would refuse.
 */
export async function provider(t, script, { models = [{ id: "scripted" }] } = {}) {
  const requests = [];
  const listings = [];
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      listings.push(request.headers);
      return response.end(JSON.stringify({ object: "list", data: models }));
    }
    const text = Buffer.concat(await request.toArray()).toString();
    const body = JSON.parse(text);
    requests.push({ path: request.url, headers: request.headers, body, at: Date.now() });
    const given = objectionTo(requests.at(-1), text) ?? (await script(body, requests.length - 1));
    if (typeof given === "function") return given(response);
    const { status = 200, headers = {}, json } = typeof given === "string" ? chat(given) : given;
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => server.close().closeAllConnections());
  const { port } = server.address();
  const url = `http://127.0.0.1:${port}/v1`;
  const restart = async (outage) => {
    server.close().closeAllConnections();
    await outage;
    await once(server.listen(port, "127.0.0.1"), "listening");
  };
  return { url, requests, listings, restart, flags: ["--model", "openai/scripted", "--base-url", url] };
}

export const chat = (content, { finish = "stop", input = 100, output = 20, calls, usage } = {}) => ({
  json: {
    choices: [
      {
        index: 0,
        finish_reason: calls ? "tool_calls" : finish,
        message: {
          role: "assistant",
          content,
          tool_calls: calls?.map(([name, input], index) => ({
            id: `call_${index}`,
            type: "function",
            function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
          })),
        },
      },
    ],
    usage: usage === undefined ? { prompt_tokens: input, completion_tokens: output } : usage,
  },
});

export const calling = (...calls) => chat(null, { calls });

export const failure = (status, error, headers) => ({ status, headers, json: { error } });

export const stream = (events) => (response) =>
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""));

export const code = (text) => `Here you are:\n\n\`\`\`js\n${text}\`\`\`\n`;

/** All the text of a Chat Completions request. */
export const textOf = (body) => body.messages.map(({ content }) => content ?? "").join("\n");

/** The role that a request is for, or "agent". */
export const roleOf = (body) => body.response_format?.json_schema.name ?? "agent";

/** A shell command that posts a body to the gateway as another program would, and prints the status and the reply. */
export const posting = (path, body, { key = "process.env.OPENAI_API_KEY" } = {}) =>
  `node -e 'fetch(process.env.OPENAI_BASE_URL + "${path}", { method: "POST", headers: { authorization: "Bearer " + ${key} }, body: JSON.stringify(${JSON.stringify(body)}) }).then(async (r) => console.log(r.status, await r.text()))'`;
