import { provider } from "./provider.js";

/** What each reply is billed: 1,000 tokens in, of which 400 cached, and 50 out. */
export const USAGE = { inputTokens: 1000, cacheReadTokens: 400, outputTokens: 50 };

/**
 * A provider that streams in whichever format it is asked in. `script` gets the number of tool results so far, and
 * gives `{ run }` to call the CLI's own shell tool, `{ tool, input }` to call another, or a text.
 * `bill` gives the usage of a request.
 */
export async function cliProvider(t, script, bill = () => USAGE) {
  let ids = 0;
  return provider(t, (body) => async (response) => {
    const results =
      JSON.stringify(body.messages ?? body.input).match(/"(tool_result|function_call_output)"|"role":"tool"/g)
        ?.length ?? 0;
    const move = await script(results, body);
    const { tool, input, namespace } = move.run ? shellCall(body, move.run) : move;
    const call = tool && { id: `call_${ids++}`, name: tool, namespace, input: JSON.stringify(input) };
    const format = response.req.url.includes("messages")
      ? messages
      : response.req.url.includes("responses")
        ? responses
        : chat;
    const lines = format(call, move, body.model, ids++, bill(body)).map(
      (event) =>
        `${event.type ? `event: ${event.type}\n` : ""}data: ${event === "[DONE]" ? event : JSON.stringify(event)}\n\n`,
    );
    response.writeHead(200, { "content-type": "text/event-stream" }).end(lines.join(""));
  });
}

function shellCall({ tools }, command) {
  const tool = tools
    .map((each) => each.name ?? each.function?.name)
    .find((each) => /^(bash|exec_command)$/i.test(each));
  return { tool, input: tool === "exec_command" ? { cmd: command } : { command, description: "Fix it" } };
}

const messages = (call, text, model, id, { inputTokens, cacheReadTokens, outputTokens }) => [
  {
    type: "message_start",
    message: {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model,
      content: [],
      usage: {
        input_tokens: inputTokens - cacheReadTokens,
        cache_read_input_tokens: cacheReadTokens,
        output_tokens: 1,
      },
    },
  },
  {
    type: "content_block_start",
    index: 0,
    content_block: call ? { type: "tool_use", id: call.id, name: call.name, input: {} } : { type: "text", text: "" },
  },
  {
    type: "content_block_delta",
    index: 0,
    delta: call ? { type: "input_json_delta", partial_json: call.input } : { type: "text_delta", text },
  },
  { type: "content_block_stop", index: 0 },
  {
    type: "message_delta",
    delta: { stop_reason: call ? "tool_use" : "end_turn" },
    usage: { output_tokens: outputTokens },
  },
  { type: "message_stop" },
];

function responses(call, text, model, id, { inputTokens, cacheReadTokens, outputTokens }) {
  const item = call
    ? { type: "function_call", call_id: call.id, name: call.name, namespace: call.namespace, arguments: call.input }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] };
  const done = { ...item, id: `${call ? "fc" : "msg"}_${id}`, status: "completed" };
  const at = { item_id: done.id, output_index: 0 };
  const response = { id: `resp_${id}`, object: "response", created_at: 1, model };
  const usage = {
    input_tokens: inputTokens,
    input_tokens_details: { cached_tokens: cacheReadTokens },
    output_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
  return [
    { type: "response.created", response },
    {
      type: "response.output_item.added",
      output_index: 0,
      item: { ...done, status: "in_progress", ...(call ? { arguments: "" } : { content: [] }) },
    },
    call
      ? { type: "response.function_call_arguments.delta", ...at, delta: call.input }
      : { type: "response.output_text.delta", ...at, content_index: 0, delta: text },
    { type: "response.output_item.done", output_index: 0, item: done },
    { type: "response.completed", response: { ...response, status: "completed", output: [done], usage } },
  ];
}

const chat = (call, text, _model, _id, { inputTokens, cacheReadTokens, outputTokens }) => [
  {
    choices: [
      {
        index: 0,
        delta: call
          ? {
              role: "assistant",
              tool_calls: [
                { index: 0, id: call.id, type: "function", function: { name: call.name, arguments: call.input } },
              ],
            }
          : { role: "assistant", content: text },
      },
    ],
  },
  { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
  {
    choices: [],
    usage: {
      prompt_tokens: inputTokens,
      prompt_tokens_details: { cached_tokens: cacheReadTokens },
      completion_tokens: outputTokens,
      total_tokens: inputTokens + outputTokens,
    },
  },
  "[DONE]",
];

/** The flags that run a CLI against that provider. */
export const cliFlags = (agent, url) => [
  ...["--agent", agent, "--model", `${agent === "claude" ? "anthropic" : "openai"}/scripted`],
  ...["--base-url", url, "--json"],
];

export const mentions = (body, text) => JSON.stringify(body).includes(text);
