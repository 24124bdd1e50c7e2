import type * as z from "zod";
import { InputError } from "../input/error.js";
import { check } from "../input/json.js";
import { flagOf } from "./flag-name.js";

export type Arguments = Readonly<Record<string, unknown>>;

/** The schema's own keys from the command line, checked, with any error worded in flags. */
export function flagsOf<S extends z.ZodObject>(schema: S, argv: Arguments): z.infer<S> {
  const given = Object.entries(argv).filter(([key, value]) => Object.hasOwn(schema.shape, key) && value !== undefined);

  const repeated = given.find(([key, value]) => Array.isArray(value) && !takesList(schema.shape[key]));
  if (repeated) throw new InputError(`${flagOf(repeated[0])} is given more than once. Keep one.`);
  const checked = check(schema, Object.fromEntries(given), (path) => flagOf(path.replace(/\[.*/, "")));
  if (!checked.ok) throw new InputError(checked.error);
  return checked.value as z.infer<S>;
}

const takesList = (field: z.ZodType): boolean =>
  field.safeParse([]).error?.issues.every((issue) => issue.code === "too_small" && issue.origin === "array") ?? true;

/** Refuses these settings where the command has no use for them. `mode` ends "--FLAG means nothing with". */
export function refuseFlags(argv: Arguments, keys: readonly string[], mode: string): void {
  const stray = keys.find((key) => argv[key] !== undefined);
  if (stray) throw new InputError(`${flagOf(stray)} means nothing with ${mode}.`);
}
