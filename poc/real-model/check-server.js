// Checks that a running llama-server does what ralph needs, and prints its speed on each request.
// Usage: node poc/real-model/check-server.js [BASE_URL]
import { readFileSync } from "node:fs";

const baseUrl = process.argv[2] ?? "http://127.0.0.1:8080/v1";
const objectOf = (properties) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

await checkTools();
await checkSchema();
await checkEdit();

async function checkTools() {
  const read = { name: "read", description: "Read a file.", parameters: objectOf({ path: { type: "string" } }) };
  const tools = [{ type: "function", function: read }];
  const question = { role: "user", content: "Read port.txt, and tell me the number in it." };
  const first = await ask({ tools, messages: [question] });
  const [call, ...more] = first.message.tool_calls ?? [];
  report("returns one tool call", call?.function.arguments.includes("port.txt") && more.length === 0, first);
  if (!call) return;

  const result = { role: "tool", tool_call_id: call.id, content: "7341" };
  const second = await ask({ tools, messages: [question, first.message, result] });
  report("sees the tool's result", second.message.content?.includes("7341"), second);
  // The last token of a reply is never fed back to the model, so it is not in the cache.
  report("reuses the whole first turn from its cache", second.timings.cache_n >= first.usage.total_tokens - 1, second);
}

async function checkSchema() {
  // The prompt does not ask for JSON, so only the server's grammar can bring it about.
  const schema = objectOf({ planet: { enum: ["Mars", "Jupiter"] } });
  const reply = await ask({
    messages: [{ role: "user", content: "Which planet is the largest?" }],
    response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema } },
  });
  report("follows a JSON schema", /^\s*\{\s*"planet":\s*"(Mars|Jupiter)"\s*\}\s*$/.test(reply.message.content), reply);
}

/** Most of an edit is copied from the prompt, which is where speculative decoding gains. */
async function checkEdit() {
  const code = readFileSync(new URL("../halving.js", import.meta.url), "utf8")
    .split("\n")
    .slice(0, 20)
    .join("\n");
  const content = `\`\`\`js\n${code}\n\`\`\`\n\nAdd the line "// Checked." at the top. Reply with the whole code in one block.`;
  const reply = await ask({ messages: [{ role: "user", content }] });
  report("copies a file with an edit", reply.message.content.includes("// Checked."), reply);
}

async function ask(request) {
  const body = JSON.stringify({ temperature: 0, max_tokens: 200, ...request });
  const response = await fetch(`${baseUrl}/chat/completions`, { method: "POST", body }).catch((error) =>
    fail(`No server answers at ${baseUrl}: ${error.cause?.message ?? error.message}`),
  );
  if (!response.ok) fail(`The server answered ${response.status}: ${await response.text()}`);
  const { choices, usage, timings } = await response.json();
  return { message: choices[0].message, usage, timings };
}

function report(claim, holds, { message, timings }) {
  const read = `read ${timings.prompt_n} tokens at ${timings.prompt_per_second.toFixed(1)}/s`;
  const wrote = `wrote ${timings.predicted_n} at ${timings.predicted_per_second.toFixed(1)}/s`;
  console.log(`${holds ? "ok    " : "FAILED"} ${claim}: ${timings.cache_n} cached, ${read}, ${wrote}`);
  if (holds) return;
  console.log(JSON.stringify(message));
  process.exitCode = 1;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
