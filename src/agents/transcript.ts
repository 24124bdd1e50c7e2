import type { LanguageModelV3Content, LanguageModelV3Message } from "@ai-sdk/provider";
import * as z from "zod";
import { isShallow } from "../input/json.js";
import type { Request } from "../models/converse.js";
import type { Call, ToolSpec } from "../record/episode.js";

/** One call of a reply, or the reply itself where it makes none. */
export interface Action {
  readonly id: string;
  readonly call: Call | null;
  readonly metadata?: LanguageModelV3Content["providerMetadata"];
}

export function actionsIn(content: readonly LanguageModelV3Content[], turn: number): Action[] {
  const calls = content.flatMap((part) =>
    part.type === "tool-call"
      ? {
          id: part.toolCallId,
          call: { name: part.toolName, input: inputIn(part.input) },
          metadata: part.providerMetadata,
        }
      : [],
  );
  return calls.length > 0 ? calls : [{ id: `recovered_${turn}`, call: null }];
}

/** Some servers send no text at all for a tool that takes no arguments. */
function inputIn(json: string): Call["input"] {
  try {
    const input = z.looseObject({}).parse(JSON.parse(json.trim() || "{}"));
    return isShallow(input) ? input : json;
  } catch {
    return json;
  }
}

/** The messages that the tools agent sends. They show each call as it was carried out. */
export class Transcript {
  readonly #messages: LanguageModelV3Message[];

  constructor(system: string, task: string) {
    this.#messages = [{ role: "system", content: system }, fromUser(task)];
  }

  /** The notes are for this one request. Some chat templates refuse two user messages in a row. */
  request(tools: readonly ToolSpec[], notes: readonly (string | undefined)[]): Request {
    const prompt = [...this.#messages];
    const [last, note] = [prompt.at(-1), notes.filter(Boolean).join("\n")];
    if (note && last?.role === "user") {
      const said = last.content.flatMap((part) => (part.type === "text" ? part.text : []));
      prompt[prompt.length - 1] = fromUser([...said, note].join("\n\n"));
    } else if (note) prompt.push(fromUser(note));
    return {
      prompt,
      tools: tools.map(({ name, description, schema }) => ({
        type: "function",
        name,
        description,
        inputSchema: schema,
      })),
    };
  }

  add(content: readonly LanguageModelV3Content[], done: readonly (Action & { text: string })[]): void {
    const calls = done.flatMap(({ id, call, ...rest }) =>
      call ? { toolCallId: id, toolName: call.name, input: call.input, ...rest } : [],
    );
    // Reasoning goes back with its signature, without which a provider refuses the next turn.
    const words = content.flatMap((part) =>
      part.type === "reasoning" || (part.type === "text" && part.text !== "")
        ? { type: part.type, text: part.text, providerOptions: part.providerMetadata }
        : [],
    );
    const made = calls.map(({ toolCallId, toolName, input, metadata }) => ({
      type: "tool-call" as const,
      toolCallId,
      toolName,
      input: typeof input === "string" ? {} : input,
      providerOptions: metadata,
    }));
    const results = calls.map(({ toolCallId, toolName, text }) => ({
      type: "tool-result" as const,
      toolCallId,
      toolName,
      output: { type: "text" as const, value: text },
    }));
    const said = [...words, ...made];
    this.#messages.push(
      { role: "assistant", content: said.length > 0 ? said : [{ type: "text", text: NOTHING_SAID }] },
      calls.length > 0 ? { role: "tool", content: results } : fromUser(done[0]?.text ?? ""),
    );
  }
}

/** Providers refuse an empty message. */
const NOTHING_SAID = "(nothing)";

export const fromUser = (text: string): LanguageModelV3Message => ({
  role: "user",
  content: [{ type: "text", text: text || NOTHING_SAID }],
});
