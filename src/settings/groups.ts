import type * as z from "zod";

/** The headings under which a command's help lists its flags. */
type Group =
  | "Agent and model"
  | "The model, for --rewrite"
  | "Plan"
  | "Side B"
  | "Script agent and monitor"
  | "Limits"
  | "Judge and sandbox"
  | "Evidence"
  | "Slice"
  | "Experiment";

/**
 * Some settings under one heading, each of them optional. A setting is a described schema, and that one entry gives its
 * validation, its key in a file, its flag, its line of help and its row in the manual.
 */
export function settingsGroup<T extends Record<string, z.ZodType>>(
  group: Group,
  table: T,
): { [Key in keyof T]: z.ZodOptional<T[Key]> } {
  const entries = Object.entries(table).map(([key, schema]) => [key, schema.optional().meta({ group })]);
  return Object.fromEntries(entries);
}

/** The table without these settings. */
export function without<T extends z.ZodRawShape, Key extends keyof T & string>(table: T, ...keys: Key[]): Omit<T, Key> {
  return Object.fromEntries(Object.entries(table).filter(([key]) => !keys.includes(key as Key))) as Omit<T, Key>;
}
