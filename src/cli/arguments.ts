import * as z from "zod";
import { InputError } from "../input/error.js";
import { check } from "../input/json.js";

export type Arguments = Readonly<Record<string, unknown>>;

/** The schema's own keys from the command line, checked, with any error worded in flags. */
export function flagsOf<S extends z.ZodObject>(schema: S, argv: Arguments): z.infer<S> {
  const given = Object.entries(argv).filter(([key, value]) => Object.hasOwn(schema.shape, key) && value !== undefined);
  const flagOf = (path: string) =>
    `--${path.replace(/\[.*/, "").replaceAll(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
  const repeated = given.find(([key, value]) => Array.isArray(value) && !takesList(schema.shape[key]));
  if (repeated) throw new InputError(`${flagOf(repeated[0])} is given more than once. Keep one.`);
  const checked = check(schema, Object.fromEntries(given), flagOf);
  if (!checked.ok) throw new InputError(checked.error);
  return checked.value as z.infer<S>;
}

const takesList = (field: z.ZodType): boolean =>
  field.safeParse([]).error?.issues.every((issue) => issue.code === "too_small" && issue.origin === "array") ?? true;

/** Refuses these flags where the command has no use for them. `mode` ends "--FLAG means nothing with". */
export function refuseFlags(argv: Arguments, flags: readonly string[], mode: string): void {
  const stray = flags.find((flag) => argv[flag] !== undefined);
  if (stray) throw new InputError(`--${stray} means nothing with ${mode}.`);
}

/** What every command takes that reads one experiment. */
export const Reader = z.object({ dir: z.string().optional(), json: z.boolean().default(false) });

/** What may differ from one pass to the next, and so is no part of the contract. */
export const Invocation = z.object({
  jobs: z.int().min(1).max(100_000).optional(),
  queue: z.string().optional(),
  lostAfter: z.number().min(1).max(3600).optional(),
  out: z.string().min(1).optional(),
  json: z.boolean().default(false),
  dryRun: z.boolean().default(false),
  approve: z.boolean().default(false),
});

export type Invocation = z.infer<typeof Invocation>;
