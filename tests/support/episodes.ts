import { join } from "node:path";
import { chat, provider } from "./provider.js";
import { addTask, folder, ROOT, ralph } from "./world.js";

export const stockroom = (id) => join(ROOT, "tasks/stockroom", id);

/** For a test that is not about the judge: it starts no test runner. */
export const QUICK_JUDGE = "grep -qF 'a + b' add.js";

export const quickTask = (id, files = {}) =>
  addTask(id, { "task.json": { judge: QUICK_JUDGE }, "hidden/add.test.js": null, ...files });

export const layered = (source, files = {}) => folder({ "layers.js": source, ...files });

/** The number of the turn that a request is for, from 0. */
export const turnOf = (body) => body.messages.filter(({ role }) => role === "assistant").length;

/** `ralph eval` with a model that gives these replies in turn, and then says that it is done. */
export async function played(t, suite, replies, ...flags) {
  const server = await provider(t, (body) => replies[turnOf(body)] ?? chat("Done."));
  const result = await ralph(["eval", suite, ...server.flags, "--max-tokens", 1e7, "--json", ...flags]);
  return {
    ...result,
    bodies: server.requests.map(({ body }) => body),
    outcomes: result.json.runs?.map(({ outcome }) => outcome),
  };
}

export const calls = (...made) =>
  made.map(([name, input]) => ({ role: "assistant", tool_calls: [{ name, arguments: input }] }));

/** A user's own MCP server, on the official SDK. It counts in count.txt, which it writes only as it ends. */
const COUNTER = `
import { readFileSync, writeFileSync } from "node:fs";
import { McpServer } from "${ROOT}/node_modules/@modelcontextprotocol/server/dist/index.mjs";
import { StdioServerTransport } from "${ROOT}/node_modules/@modelcontextprotocol/server/dist/stdio.mjs";
import { z } from "${ROOT}/node_modules/zod/index.js";
let count = Number(readFileSync("count.txt", "utf8"));
const say = (text) => ({ content: [{ type: "text", text }] });
const server = new McpServer({ name: "counter", version: "1" }, { instructions: "The counter is at " + count + "." });
server.registerTool("add", { description: "Adds.", inputSchema: z.object({ n: z.number() }) }, ({ n }) => say(String((count += n))));
server.registerTool("files.peek", { inputSchema: z.object({ path: z.string() }) }, ({ path }) => say(readFileSync(path, "utf8")));
console.log("a line that is no message");
console.error("a log line");
process.stdin.on("end", () => writeFileSync("count.txt", String(count)));
await server.connect(new StdioServerTransport());
`;

/** The same without the SDK, which takes far longer to load than a test's calls do. It can also crash and hang. */
const PLAIN_COUNTER = `
const { readFileSync, writeFileSync } = require("node:fs");
let count = Number(readFileSync("count.txt", "utf8"));
const tools = {
  add: ({ n }) => String((count += n)),
  peek: ({ path }) => readFileSync(path, "utf8"),
  crash() { console.error("boom"); process.exit(3); },
  hang: () => new Promise(() => {}),
};
const methods = {
  initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "plain", version: "1" } }),
  "tools/list": () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "tools/call": async (call) => ({ content: [{ type: "text", text: await tools[call.name](call.arguments) }] }),
};
require("node:readline").createInterface(process.stdin).on("close", () => writeFileSync("count.txt", String(count))).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = await Promise.resolve().then(() => methods[method](params)).then((result) => ({ result }), ({ message }) => ({ error: { code: -32603, message } }));
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
});
`;

export const ON_SDK = { environment: { command: "node server.mjs" } };

export const counterSuite = (settings = {}) =>
  folder({
    "five/task.json": {
      environment: { command: "node server.cjs" },
      judge: 'test "$(cat count.txt)" = 5',
      ...settings,
    },
    "five/prompt.md": "Bring the counter to five.",
    "five/workspace/server.mjs": COUNTER,
    "five/workspace/server.cjs": PLAIN_COUNTER,
    "five/workspace/count.txt": "2",
    "five/workspace/AGENTS.md": "WORKSPACE SECRET",
    "five/hidden/reference.json": calls(["add", { n: 3 }]),
  });

export const MOUNT_SDK = ["--mount", join(ROOT, "node_modules")];
