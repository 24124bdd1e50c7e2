import { toStrictJsonSchema } from "openai/lib/transform";

/** What every real server of an API refuses, in the words of the API's owner. */

export const openAiError = (message, param = null, code = null, status = 400) => ({
  status,
  json: { error: { message, type: "invalid_request_error", param, code } },
});

export const anthropicError = (message, type = "invalid_request_error", status = 400) => ({
  status,
  json: { type: "error", error: { type, message }, request_id: "req_0" },
});

export const wireAt = (path) => /\/(messages|responses)(\?|$)/.exec(path)?.[1] ?? "chat";

/** The error reply to this request, or undefined if it is sound. `text` is its body as it was sent. */
export function objectionTo({ path, headers, body }, text) {
  const wire = wireAt(path);
  if (/\\ud[89a-f]/i.test(text.replaceAll("\\\\", "").replaceAll(/\\ud[89ab]..\\ud[c-f]../gi, "")))
    return wire === "messages"
      ? anthropicError("The request body is not valid JSON: no low surrogate in string")
      : openAiError("We could not parse the JSON body of your request.");
  if (wire !== "messages") return (wire === "chat" ? chatObjection : responsesObjection)(body);
  const problem = headers["anthropic-version"] ? messagesProblem(body) : "anthropic-version: header is required";
  return problem && anthropicError(problem);
}

const NAME = /^[a-zA-Z0-9_-]{1,64}$/;
const badName = (param) =>
  openAiError(
    `Invalid '${param}': string does not match pattern. Expected a string that matches the pattern '^[a-zA-Z0-9_-]+$'.`,
    param,
    "invalid_value",
  );

function chatObjection({ messages, tools, response_format: format, stream, stream_options }) {
  if (!messages?.length)
    return openAiError("Missing required parameter: 'messages'.", "messages", "missing_required_parameter");
  if (stream_options && !stream)
    return openAiError("The 'stream_options' parameter is only allowed when 'stream' is enabled.", "stream_options");
  const badTool = (tools ?? []).findIndex((tool) => tool.function && !NAME.test(tool.function.name));
  if (badTool >= 0) return badName(`tools[${badTool}].function.name`);
  let open = [];
  for (const [index, { role, tool_calls: calls = [], tool_call_id: id }] of [...messages, {}].entries()) {
    if (role === "tool" && !open.includes(id))
      return openAiError(
        "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.",
        `messages.[${index}].role`,
      );
    if (role !== "tool" && open.length > 0)
      return openAiError(
        `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${open}`,
        `messages.[${index}].role`,
      );
    if (calls.some((call) => !NAME.test(call.function.name)))
      return badName(`messages[${index}].tool_calls[0].function.name`);
    open = role === "tool" ? open.filter((each) => each !== id) : calls.map((call) => call.id);
  }
  return schemaObjection(format?.json_schema, "response_format");
}

function responsesObjection({ input, tools, text, max_output_tokens: limit, store }) {
  if (limit < 16)
    return openAiError(
      `Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got ${limit} instead.`,
      "max_output_tokens",
      "integer_below_min_value",
    );
  const items = Array.isArray(input) ? input : [];
  const has = (type, id) => items.some((item) => item.type === type && item.call_id === id);
  for (const [index, { type, id, call_id, name, encrypted_content }] of items.entries()) {
    const next = items[index + 1];
    if (type === "function_call" && !NAME.test(name)) return badName(`input[${index}].name`);
    if (type === "function_call" && !has("function_call_output", call_id))
      return openAiError(`No tool output found for function call ${call_id}.`, "input");
    if (type === "function_call_output" && !has("function_call", call_id))
      return openAiError(`No tool call found for function call output with call_id ${call_id}.`, "input");
    if (store === false && (type === "item_reference" || (type === "reasoning" && !encrypted_content)))
      return openAiError(
        `Item with id '${id}' not found. Items are not persisted when \`store\` is set to false.`,
        "input",
        null,
        404,
      );
    if (type === "reasoning" && !/reasoning|_call$/.test(next?.type) && next?.role !== "assistant")
      return openAiError(`Item '${id}' of type 'reasoning' was provided without its required following item.`, "input");
  }
  const strictTools = (tools ?? []).map((tool) => schemaObjection({ ...tool, schema: tool.parameters }, "tools"));
  return strictTools.find(Boolean) ?? schemaObjection(text?.format, "text.format.schema");
}

/** OpenAI's own helper throws on what strict mode lacks, and mends the rest. So a sound schema comes out unchanged. */
function schemaObjection({ strict, schema, name } = {}, param) {
  if (!strict) return undefined;
  let problem;
  try {
    const required = (each) => JSON.stringify(each).match(/"required":\[[^\]]+\]|"additionalProperties":\w+/g) ?? [];
    if (required(toStrictJsonSchema(schema)).sort().join() !== required(schema).sort().join())
      problem = "'required' is required to be supplied and to be an array including every key in properties.";
  } catch ({ message }) {
    problem = message;
  }
  return (
    problem && openAiError(`Invalid schema for response_format '${name}': ${problem}`, param, "invalid_json_schema")
  );
}

export const blocksOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

function messagesProblem({ messages, max_tokens: limit, thinking, output_config: output }) {
  if (limit === undefined) return "max_tokens: Field required";
  if (!messages?.length) return "messages: at least one message is required";
  if (thinking?.budget_tokens >= limit) return "`max_tokens` must be greater than `thinking.budget_tokens`.";
  const unsupported = /"(minimum|maximum|maxItems|maxLength|oneOf)":/.exec(
    JSON.stringify(output?.format?.schema ?? {}, (key, value) => (key === "description" ? undefined : value)),
  );
  if (unsupported) return `output_config.format.schema: property '${unsupported[1]}' is not supported`;
  for (const [index, message] of messages.entries()) {
    const blocks = blocksOf(message);
    const ids = (each, type, field) =>
      blocksOf(each ?? { content: [] }).flatMap((b) => (b.type === type ? b[field] : []));
    const unanswered = ids(message, "tool_use", "id").filter(
      (id) => !ids(messages[index + 1], "tool_result", "tool_use_id").includes(id),
    );
    if (blocks.length === 0 && message.role !== "system")
      return `messages.${index}: all messages must have non-empty content except for the optional final assistant message`;
    if (
      blocks.some(({ text }) => text === "") ||
      (blocks.length > 0 && blocks.every(({ text }) => text?.trim() === ""))
    )
      return "messages: text content blocks must contain non-whitespace text";
    if (unanswered.length > 0)
      return `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after: ${unanswered}.`;
    if (blocks.at(-1)?.type === "thinking")
      return `messages.${index}: The final block in an assistant message cannot be \`thinking\`.`;
  }
  return undefined;
}
