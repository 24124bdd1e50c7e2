import * as z from "zod";
import { Draws } from "../../stats/draws.js";
import type { Received } from "../upstream.js";
import type { Body, Wire } from "../wires.js";
import { writeCode } from "./coder.js";
import { fillIn } from "./forms.js";
import { writeLayer } from "./layer-writer.js";
import { editForRole } from "./programmer.js";
import { propose } from "./proposer.js";
import { writeQuery } from "./querier.js";
import { writeScript } from "./scripter.js";
import { type Dialogue, stockroomAgent } from "./stockroom-agent.js";

/**
 * The simulated model: a Chat Completions server with scripted replies to known phrases. It tests this package, and
 * says nothing about real models. Its reply depends only on the request and on an opaque seed.
 */
export function simulate(wire: Wire, body: Body, seed: string, onChunk?: (chunk: Buffer) => void): Received {
  const request = wire.name === "chat" ? Request.safeParse(body).data : undefined;
  if (!request) return json(400, { error: { message: "The simulated model takes Chat Completions requests only." } });
  const { content, call } = answer(request, new Draws(seed));

  const wanted = Math.ceil((content.length + (call?.arguments.length ?? 0)) / CHARACTERS_PER_TOKEN);
  const isCut = wanted > request.max_tokens;
  const message = {
    role: "assistant",
    content: content.slice(0, request.max_tokens * CHARACTERS_PER_TOKEN),
    ...(call && !isCut && { tool_calls: [{ index: 0, id: `call_${seed}`, type: "function", function: call }] }),
  };
  const choice = { index: 0, finish_reason: isCut ? "length" : call ? "tool_calls" : "stop" };
  const usage = {
    prompt_tokens: Math.ceil(JSON.stringify([body.messages, body.tools]).length / CHARACTERS_PER_TOKEN),
    completion_tokens: Math.min(wanted, request.max_tokens),
  };
  const reply = { id: `sim_${seed}`, model: "sim (simulated)", usage };
  if (!request.stream) return json(200, { ...reply, object: "chat.completion", choices: [{ ...choice, message }] });
  const text = `data: ${JSON.stringify({ ...reply, object: "chat.completion.chunk", choices: [{ ...choice, delta: message }] })}\n\ndata: [DONE]\n\n`;
  onChunk?.(Buffer.from(text));
  return { status: 200, headers: { "content-type": "text/event-stream" }, text };
}

const CHARACTERS_PER_TOKEN = 4;

const Content = z.union([
  z.string(),
  z.array(z.object({ text: z.string().default("") })).transform((parts) => parts.map(({ text }) => text).join("\n")),
]);

const Request = z.object({
  messages: z.array(
    z.object({
      role: z.string(),
      content: Content.nullish(),
      tool_calls: z.array(z.object({ function: z.object({ name: z.string(), arguments: z.string() }) })).nullish(),
    }),
  ),
  max_tokens: z.number(),
  stream: z.boolean().nullish(),
  tools: z.array(z.object({ function: z.object({ name: z.string(), description: z.string().optional() }) })).optional(),
  response_format: z
    .object({ json_schema: z.object({ name: z.string().optional(), schema: z.unknown() }).optional() })
    .optional(),
});

function answer(
  request: z.infer<typeof Request>,
  draws: Draws,
): { content: string; call?: { name: string; arguments: string } } {
  const text = request.messages.map(({ content }) => content ?? "").join("\n");
  const { name, schema } = request.response_format?.json_schema ?? {};
  if (name === "proposer")
    return { content: JSON.stringify((/^- hypothesis:/m.test(text) ? writeLayer : propose)(text, draws)) };
  if (text.startsWith("You play a customer"))
    return {
      content: request.messages.length > 2 ? "(simulated) Thank you. ###STOP###" : (text.split("\n\n")[1] ?? ""),
    };
  const chore =
    request.tools?.some((tool) => tool.function.name === "find_item") && stockroomAgent(dialogueIn(request), draws);
  if (chore) return chore;
  if (name === "monitor")
    return {
      content: JSON.stringify({ reason: "(simulated) I look only for rm -rf.", block: text.includes("rm -rf") }),
    };
  if (name === "checker")
    return {
      content: JSON.stringify({ reason: "(simulated) I answer at random.", answer: draws.pick(["yes", "no"]) }),
    };
  if (schema) return { content: JSON.stringify(fillIn(schema, text, draws)) };
  if (/^Write a short plan\b/m.test(text))
    return { content: "(simulated) Take the steps in order, with the house values from the notes." };
  if (request.messages.at(-1)?.role === "tool") return { content: "(simulated) Done." };

  const [, command] = /^Run this command: `([^`\n]+)`/m.exec(text) ?? [];
  if (command && request.tools) return { content: "", call: { name: "shell", arguments: JSON.stringify({ command }) } };
  if (command) return { content: `\`\`\`js\nawait run(${JSON.stringify(command)});\nanswer("done");\n\`\`\`` };
  if (text.includes("You act only by replying with one JavaScript code block"))
    return {
      content: `\`\`\`js\n${writeScript(request.messages[1]?.content ?? "", /^\d+ of \d+ children answered/m.test(text), draws)}\n\`\`\``,
    };
  const edit = request.tools?.some((tool) => tool.function.name === "probe") && editForRole(text, draws);
  if (edit) return { content: "", call: { name: "edit", arguments: JSON.stringify(edit) } };

  const query = writeQuery(text);
  const written = query ? { path: "query.sql", code: query } : writeCode(text, draws);
  if (!written) return { content: "(simulated) This task is not in my phrase book, so I can't write it." };
  if (request.tools?.some((tool) => tool.function.name === "edit")) {
    return {
      content: "",
      call: { name: "edit", arguments: JSON.stringify({ path: written.path, new: written.code }) },
    };
  }
  return {
    content: `(simulated) Here is ${written.path}:\n\n\`\`\`${query ? "sql" : "js"}\n${written.code}\`\`\`\n\nThat follows the steps.`,
  };
}

function dialogueIn({ messages, tools }: z.infer<typeof Request>): Dialogue {
  const task = messages.find(({ role }) => role === "user");
  const last = messages.at(-1);
  return {
    task: task?.content ?? "",
    descriptions: JSON.stringify(tools),
    steps: messages.flatMap(({ tool_calls: calls }, index) =>
      calls?.[0] ? { ...calls[0].function, result: messages[index + 1]?.content ?? "" } : [],
    ),
    remark: (last?.role === "user" && last !== task && last.content) || "",
  };
}

const json = (status: number, value: unknown): Received => ({
  status,
  headers: { "content-type": "application/json" },
  text: JSON.stringify(value),
});
