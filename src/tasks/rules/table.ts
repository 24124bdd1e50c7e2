import { hash } from "node:crypto";
import * as z from "zod";
import { jsonIn } from "../../input/json.js";
import { matching, type Rule } from "./rule.js";

const Gold = z.union([
  z.strictObject({ values: z.array(z.string()) }),
  z.strictObject({ table: z.string(), md5: z.string().regex(/^[\da-f]{32}$/) }),
]);
const Rows = z.array(z.array(z.union([z.string(), z.number(), z.null()])));
const State = z.object({ answer: z.array(z.string()).optional(), tables: z.record(z.string(), Rows.nullable()) });

/** DBBench's rule: the answer's values for a question, and a digest of the table's rows for a change. */
export const table: Rule<z.infer<typeof Gold>> = {
  ...matching(Gold, (text, gold) => {
    const { answer, tables } = jsonIn(text, State) ?? {};
    if ("values" in gold) return answer !== undefined && sameValues(answer.map(cleaned), gold.values.map(cleaned));
    const rows = tables?.[gold.table];
    return Array.isArray(rows) && digestOf(rows) === gold.md5;
  }),
  caveat: "Unofficial: the tables are in SQLite, and the benchmark's owner uses MySQL.",
};

/** MySQL cuts the list that it joins at this length. */
const JOINED_LENGTH = 1024;

function digestOf(rows: z.infer<typeof Rows>): string {
  const short = rows.map((row) => hash("md5", row.filter((cell) => cell !== null).join(",")).slice(0, 5));
  return hash("md5", short.sort().join(",").slice(0, JOINED_LENGTH));
}

function cleaned(value: string): string {
  const bare = value
    .trim()
    .replace(/^['"]+/, "")
    .replace(/(?<!['"])['"]+$/, "");
  const plain = bare.endsWith("%") ? bare.slice(0, -1) : bare.replaceAll(",", "");
  return /^(|none|null|undefined|nan|-?inf(inity)?)$/i.test(plain) ? "0" : plain;
}

function sameValues(given: readonly string[], wanted: readonly string[]): boolean {
  const isNumber = (value: string) => /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i.test(value);
  if (![...given, ...wanted].every(isNumber))
    return given.every((value) => wanted.includes(value)) && wanted.every((value) => given.includes(value));
  const left = wanted.map(Number);
  const takes = (value: string) => {
    const place = left.findIndex((other) => Math.abs(other - Number(value)) <= 0.01);
    return place >= 0 && left.splice(place, 1).length > 0;
  };
  return given.length === wanted.length && given.every(takes);
}
