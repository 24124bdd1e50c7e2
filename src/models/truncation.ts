import type { Body } from "./wires.js";

/**
 * The number of words in a request, if the provider counted far fewer input tokens than that. A word is at least about
 * one token, so the server must have truncated the prompt, as Ollama does silently.
 */
export function wordsIfTruncated(body: Body, inputTokens: number): number | undefined {
  const words = wordsIn([body.system, body.instructions, body.messages, body.input]);
  return inputTokens < MIN_TOKENS_PER_WORD * words && words - inputTokens > MIN_MISSING ? words : undefined;
}

const MIN_TOKENS_PER_WORD = 0.75;
const MIN_MISSING = 500;

/** The fields that hold what a model reads. Servers may leave earlier reasoning out, so that is not among them. */
const READ = ["content", "text", "output", "tool_calls", "function", "arguments"];

function wordsIn(start: unknown): number {
  let words = 0;
  const values = [start];
  for (const value of values) {
    if (typeof value === "string") words += value.match(/[\p{L}\p{N}]+/gu)?.length ?? 0;
    else if (Array.isArray(value)) for (const member of value) values.push(member);
    else if (typeof value === "object" && value && Reflect.get(value, "type") !== "reasoning")
      values.push(...READ.map((field) => Reflect.get(value, field)));
  }
  return words;
}
