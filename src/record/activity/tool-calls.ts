import * as z from "zod";
import { jsonIn, stringsIn } from "../../input/json.js";

/** Tool calls and their results, as the Chat Completions, Messages and Responses APIs write them in a request. */

export interface ToolCall {
  readonly id: string;
  readonly name: string;
  /** Empty where the arguments are no JSON object. */
  readonly input: Readonly<Record<string, unknown>>;
}

export interface ToolResult {
  readonly id: string;
  readonly text: string;
  /** Only the Messages API has this mark. */
  readonly isError?: boolean | undefined;
}

const Fields = z.record(z.string(), z.unknown());

export const inputOf = (given: unknown): ToolCall["input"] =>
  (typeof given === "string" ? jsonIn(given, Fields) : Fields.safeParse(given).data) ?? {};

/** A message, a block of its content, or an item of the Responses API. */
const Item = z
  .object({
    type: z.string(),
    role: z.string(),
    id: z.string().nullable(),
    call_id: z.string().nullable(),
    tool_call_id: z.string(),
    tool_use_id: z.string(),
    name: z.string().nullable(),
    arguments: z.unknown(),
    input: z.unknown(),
    action: z.unknown(),
    output: z.unknown(),
    content: z.unknown(),
    is_error: z.boolean().nullable(),
    tool_calls: z
      .array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.unknown() }) }))
      .nullable(),
  })
  .partial();
type Item = z.infer<typeof Item>;

export function toolUseIn(message: unknown): { calls: ToolCall[]; results: ToolResult[]; isFromModel: boolean } {
  const outer = Item.safeParse(message).data ?? {};
  const blocks: unknown[] = Array.isArray(outer.content) ? outer.content : [];
  const items = [outer, ...blocks.flatMap((block) => Item.safeParse(block).data ?? [])];
  const calls = items.flatMap(callsOf);
  return {
    calls,
    results: items.flatMap(resultsOf),
    isFromModel: calls.length > 0 || outer.role === "assistant" || outer.type === "reasoning",
  };
}

function callsOf({ type = "", id, call_id, name, tool_calls, input, action, arguments: given }: Item): ToolCall[] {
  if (tool_calls)
    return tool_calls.map((call) => ({
      id: call.id,
      name: call.function.name,
      input: inputOf(call.function.arguments),
    }));
  if (type !== "tool_use" && !type.endsWith("_call")) return [];
  return [
    { id: call_id ?? id ?? "", name: name ?? type.replace(/_call$/, ""), input: inputOf(given ?? input ?? action) },
  ];
}

function resultsOf({ type, tool_call_id, tool_use_id, call_id, content, output, is_error }: Item): ToolResult[] {
  const id = tool_call_id ?? tool_use_id ?? (type?.endsWith("_output") ? call_id : undefined);
  if (typeof id !== "string") return [];
  const said = content ?? output;
  const text = Array.isArray(said) ? said.flatMap((block) => stringsIn(inputOf(block).text)) : stringsIn(said);
  return [{ id, text: text.join("\n"), isError: is_error ?? undefined }];
}
