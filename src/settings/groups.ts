import type * as z from "zod";

/** The headings under which a command's help lists its flags. */
export type Group =
  "Agent and model" | "Script agent and monitor" | "Limits" | "Judge and sandbox" | "Evidence" | "Slice" | "Experiment";

/** Puts each setting of a table under a heading. */
export function inGroup<T extends Record<string, z.ZodType>>(group: Group, table: T): T {
  const entries = Object.entries(table).map(([key, schema]) => [key, schema.meta({ ...schema.meta(), group })]);
  return Object.fromEntries(entries) as T;
}
