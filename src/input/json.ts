import { parse, printParseErrorCode, visit } from "jsonc-parser";
import * as z from "zod";
import { didYouMean, InputError } from "./error.js";
import { readText } from "./text.js";

const MAX_JSON_DEPTH = 32;
/** The limit for data files and other outside values, which may be deeper than a settings file. */
export const MAX_VALUE_DEPTH = 64;
export const TOO_DEEP = `it is nested more than ${MAX_VALUE_DEPTH} deep`;

/** Reads a JSON file against a schema. Comments and trailing commas are accepted; a repeated key is not. */
export const readJson = <T>(file: string, schema: z.ZodType<T>): T => parseJson(readText(file), file, schema);

/** The same for a file's text. */
export function parseJson<T>(text: string, file: string, schema: z.ZodType<T>): T {
  const fail = (problem: string, line: number, column: number): never => {
    throw new InputError(`${file}, line ${line + 1}, column ${column + 1}: ${problem}.`);
  };
  const keys: Set<string>[] = [];
  const open = (_offset: number, _length: number, line: number, column: number) => {
    if (keys.push(new Set()) > MAX_JSON_DEPTH) fail(`nested more than ${MAX_JSON_DEPTH} deep`, line, column);
  };
  visit(
    text,
    {
      onObjectBegin: open,
      onArrayBegin: open,
      onObjectEnd: () => keys.pop(),
      onArrayEnd: () => keys.pop(),
      onObjectProperty(key, _offset, _length, line, column) {
        if (keys.at(-1)?.has(key)) fail(`"${key}" is given twice; keep one`, line, column);
        keys.at(-1)?.add(key);
      },
      onError(code, _offset, _length, line, column) {
        fail(
          `not valid JSON (${printParseErrorCode(code)
            .replaceAll(/\B[A-Z]/g, " $&")
            .toLowerCase()})`,
          line,
          column,
        );
      },
    },
    OPTIONS,
  );
  const checked = check(schema, parse(text, [], OPTIONS));
  if (!checked.ok) throw new InputError(`${file}: ${checked.error}`);
  return checked.value;
}

export type Checked<T> = { ok: true; value: T } | { ok: false; error: string };

/** Validates a value, and words what is wrong with it for a person. */
export function check<T>(schema: z.ZodType<T>, value: unknown, nameOf = (path: string) => `"${path}"`): Checked<T> {
  if (!isShallow(value)) return { ok: false, error: `${TOO_DEEP}.` };
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return { ok: true, value: result.data };
  const problems = result.error.issues.slice(0, 5).map((issue) => {
    const path = z.core.toDotPath(issue.path);
    if (issue.code === "unrecognized_keys") {
      const known =
        path === "" && schema instanceof z.ZodObject
          ? Object.keys(schema.shape).filter((key) => key !== "$schema")
          : [];
      const hint =
        didYouMean(issue.keys[0] ?? "", known) || (known.length > 0 ? ` The keys are: ${known.join(", ")}.` : "");
      return `unknown key ${issue.keys.map((key) => JSON.stringify(key)).join(", ")}${path && ` in "${path}"`}.${hint}`;
    }
    const expected = issue.message
      .replace(/^(Invalid input|Invalid option|Too small|Too big): /, "")
      .replace(/, received \w+$/, "");
    const given = typeof issue.input === "number" ? String(issue.input) : JSON.stringify(issue.input)?.slice(0, 80);
    return `${path && `${nameOf(path)}: `}${expected}, but ${given === undefined ? "it is missing" : `got ${given}`}.`;
  });
  return { ok: false, error: problems.join(" ") };
}

/** Whether a value from outside is shallow enough for code that walks it by recursion, as JSON.stringify does. */
export const isShallow = (value: unknown, levels = MAX_VALUE_DEPTH): boolean =>
  typeof value !== "object" ||
  value === null ||
  (levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1)));

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Every string in a JSON value, at any depth. Keys are not included. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** Undefined for a text that is not JSON, or does not fit the schema. */
export function jsonIn<T>(text: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The JSON Schema of a tool's parameters, in the form that providers accept. */
export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { target: "draft-7", io: "input" });
  return rest;
}

const OPTIONS = { allowTrailingComma: true };
