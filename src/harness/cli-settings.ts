import { posix } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import * as toml from "smol-toml";
import * as z from "zod";
import type { CliLayout } from "./layouts.js";

const Table = z.record(z.string(), z.unknown());
type Table = z.infer<typeof Table>;

/**
 * Stored instead of a settings file that cannot be parsed, as API keys could not be removed from it. It is invalid JSON
 * and TOML too.
 */
export const UNREADABLE = "unreadable\n";

export const keysKeptIn = (path: string, { settings }: CliLayout): readonly string[] | undefined =>
  settings.find(([file]) => file.test(path))?.[1];

/** A settings file with only these keys, and with no model named for a subagent. Undefined if nothing is left. */
export function keptSettings(path: string, text: string, keys: readonly string[]): string | undefined {
  const settings = parsed(path, text);
  if (!settings) return UNREADABLE;
  const kept = withoutModels(Object.fromEntries(Object.entries(settings).filter(([key]) => keys.includes(key))));
  if (Object.keys(kept).every((key) => key === "$schema")) return undefined;
  return `${isToml(path) ? toml.stringify(kept).trimEnd() : JSON.stringify(kept, null, 2)}\n`;
}

/** The files, folders and globs that a settings file takes instructions from, from the repository's root. */
export function namedInSettings(path: string, text: string): string[] {
  const { instructions, model_instructions_file, prompts, skills } = Naming.parse(parsed(path, text) ?? {});
  const inlined = [...text.matchAll(/\{file:([^}]+)\}/g)].map(([, name = ""]) => name);
  const beside = [...inlined, ...model_instructions_file, ...prompts, ...(Array.isArray(skills) ? skills : [])];
  const fromRoot = [...instructions, ...(Array.isArray(skills) ? [] : skills.paths)];
  return [...beside.map((name) => posix.join(posix.dirname(path), name)), ...fromRoot.map(posix.normalize)];
}

/** The files that it names to be read where there is no AGENTS.md. */
export const fallbacksInSettings = (path: string, text: string): string[] =>
  Naming.parse(parsed(path, text) ?? {}).project_doc_fallback_filenames;

export const numberInSettings = (path: string, text: string, key: string): number | undefined =>
  z.number().safeParse(parsed(path, text)?.[key]).data;

const Names = z.union([z.array(z.string()), z.string().transform((name) => [name])]).catch([]);
const Naming = z.object({
  instructions: Names,
  project_doc_fallback_filenames: Names,
  model_instructions_file: Names,
  prompts: Names,
  skills: z.union([z.object({ paths: Names }), Names]).catch([]),
});

const isToml = (path: string): boolean => path.endsWith(".toml");

function parsed(path: string, text: string): Table | undefined {
  const errors: ParseError[] = [];
  try {
    const value = isToml(path) ? toml.parse(text) : parse(text.trim() || "{}", errors, { allowTrailingComma: true });
    return errors.length === 0 ? Table.parse(value) : undefined;
  } catch {
    return undefined;
  }
}

const withoutModels = (table: Table): Table =>
  Object.fromEntries(
    Object.entries(table).flatMap(([key, value]) => {
      const inner = Table.safeParse(value).data;
      return inner ? [[key, withoutModels(inner)]] : /(^|_)model$/.test(key) ? [] : [[key, value]];
    }),
  );
