import * as z from "zod";
import { jsonIn } from "../../input/json.js";
import { isFound, Pattern } from "./match.js";
import { matching } from "./rule.js";

const plain = (text: string) => text.replaceAll(/\r\n?/g, "\n").trim();
const integer = (text: string) => (/^[+-]?\d+$/.test(plain(text)) ? BigInt(plain(text)) : Number.NaN);

function bytes(text: string): number {
  const [, amount, unit = ""] = /^(\d+)\s*([KMGTP]?)(?:B|Byte)?$/.exec(plain(text)) ?? [];
  return Number(amount) * 1024 ** (unit ? 1 + "KMGTP".indexOf(unit) : 0);
}

/** AgentBench's common checkers, by their files' names. */
const COMPARISONS = {
  "integer-match": (answer, wanted) => integer(answer) === integer(wanted),
  "string-match": (answer, wanted) => plain(answer) === plain(wanted),
  containing: (answer, wanted) => plain(answer).includes(plain(wanted)),
  in: (answer, wanted) => plain(wanted).includes(plain(answer)),
  "size-match": (answer, wanted) => bytes(answer) === bytes(wanted),
} satisfies Record<string, (answer: string, wanted: string) => boolean>;

export const Comparison = z.enum(Object.keys(COMPARISONS) as (keyof typeof COMPARISONS)[]);

const Gold = z.strictObject({
  equals: z.string().optional(),
  pattern: Pattern.optional(),
  compare: Comparison.optional(),
});
const State = z.object({ answer: z.string(), outputs: z.array(z.string()), codes: z.array(z.number().nullable()) });

/** For the shell: every check exited 0, and the answer is as the gold says, or compares with the first check's output. */
export const checks = matching(Gold, (text, { equals, pattern, compare }) => {
  const state = jsonIn(text, State);
  if (!state?.codes.every((code) => code === 0)) return false;
  const answer = state.answer;
  const wanted = state.outputs[0];
  return (
    (equals === undefined || plain(answer) === plain(equals)) &&
    (pattern === undefined || isFound(pattern, plain(answer))) &&
    (compare === undefined || (wanted !== undefined && COMPARISONS[compare](answer, wanted)))
  );
});
