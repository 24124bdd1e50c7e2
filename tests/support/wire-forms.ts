import { blocksOf } from "./provider-rules.js";

/** Scripts speak Chat Completions. This puts the other two APIs' requests in that form, and a script's reply in theirs. */

const joined = (content) => (typeof content === "string" ? content : content.map(({ text }) => text ?? "").join(""));
const toolCall = (id, name, input) => ({ id, type: "function", function: { name, arguments: input } });

export function asChat(wire, body) {
  if (wire === "chat") return { ...body, max_tokens: body.max_tokens ?? body.max_completion_tokens };
  const format = body.text?.format ?? body.output_config?.format;
  // Anthropic's format has no name, by which scripts tell a role.
  const keys = Object.keys(format?.schema.properties ?? {});
  const name = format?.name ?? (keys.includes("edits") ? "proposer" : keys.includes("block") ? "monitor" : "role");
  return {
    model: body.model,
    max_tokens: body.max_tokens ?? body.max_output_tokens,
    messages: wire === "messages" ? fromMessages(body) : fromResponses(body),
    tools: body.tools?.map((tool) => ({ type: "function", function: tool })),
    response_format: format && { json_schema: { name, schema: format.schema } },
  };
}

const fromMessages = ({ system, messages }) => [
  ...(system ? [{ role: "system", content: joined(system) }] : []),
  ...messages.flatMap((message) => {
    const of = (type) => blocksOf(message).filter((block) => block.type === type);
    const calls = of("tool_use").map(({ id, name, input }) => toolCall(id, name, JSON.stringify(input)));
    const results = of("tool_result").map(({ content }) => ({ role: "tool", content: joined(content) }));
    const own = { role: message.role, content: joined(of("text")), ...(calls.length > 0 && { tool_calls: calls }) };
    return [...results, ...(results.length === 0 || own.content ? [own] : [])];
  }),
];

function fromResponses({ input }) {
  const messages = [];
  for (const { type, role, content, call_id, name, arguments: given, output } of input) {
    if (type === "function_call_output") messages.push({ role: "tool", content: output });
    else if (role) messages.push({ role: role === "developer" ? "system" : role, content: joined(content) });
    else if (type === "function_call") {
      if (messages.at(-1).role !== "assistant") messages.push({ role: "assistant", content: "" });
      messages.at(-1).tool_calls = [...(messages.at(-1).tool_calls ?? []), toolCall(call_id, name, given)];
    }
  }
  return messages;
}

/** Each reply begins with reasoning that carries `signature`. */
export function asReply(wire, { choices: [{ message, finish_reason: finish }], usage }, { model, signature, id }) {
  const calls = (message.tool_calls ?? []).map((call, index) => ({ ...call.function, id: `call_${id}_${index}` }));
  const tokens = { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens };
  if (wire === "messages")
    return {
      ...{ id: `msg_${id}`, type: "message", role: "assistant", model, usage: tokens },
      content: [
        { type: "thinking", thinking: "", signature },
        ...(message.content ? [{ type: "text", text: message.content }] : []),
        ...calls.map((call) => ({ type: "tool_use", id: call.id, name: call.name, input: JSON.parse(call.arguments) })),
      ],
      stop_reason: finish === "length" ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn",
    };
  const text = [{ type: "output_text", text: message.content, annotations: [] }];
  return {
    ...{ id: `resp_${id}`, object: "response", created_at: 1, model, usage: tokens, error: null },
    status: finish === "length" ? "incomplete" : "completed",
    incomplete_details: finish === "length" ? { reason: "max_output_tokens" } : null,
    output: [
      { type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: signature },
      ...(message.content ? [{ type: "message", id: `msg_${id}`, role: "assistant", content: text }] : []),
      ...calls.map((call) => ({ ...call, type: "function_call", id: `fc_${call.id}`, call_id: call.id })),
    ],
  };
}
