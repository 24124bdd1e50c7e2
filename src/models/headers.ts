import { InputError } from "../input/error.js";
import type { Model } from "../record/contract.js";

/** A user's own request headers. A contract holds their names, and their values stay in this process. */

interface Header {
  /** In lower case. */
  readonly name: string;
  /** As it was written, with any `${VARIABLE}` still in it. */
  readonly value: string;
}

type Receiver = Pick<Model, "baseUrl" | "name">;

/** Header values by address, model and header name, so that one server is never sent another's value. */
const values = new Map<string, string>();
const keyFor = ({ baseUrl, name }: Receiver, header: string): string => JSON.stringify([baseUrl, name, header]);

/** Each header that was read, by the line that gave it. */
const seen = new Map<string, Header>();

/** Reads lines of the form "Name: value". No error quotes a value. */
export function readHeaders(lines: readonly string[]): Header[] {
  const headers = lines.map((line, index) => {
    const [, given, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:\s*(\S.*?)\s*$/.exec(line) ?? [];
    if (!given || !value) throw new InputError(`--header: header ${index + 1} is not of the form "Name: value".`);
    const name = given.toLowerCase();
    if (SET_BY_GATEWAY.test(name)) throw new InputError(`--header: "${given}" is set by the gateway. Leave it out.`);
    seen.set(line.trim(), { name, value });
    return { name, value };
  });
  const repeated = headers.find(({ name }, index) => headers.findIndex((other) => other.name === name) < index);
  if (repeated) throw new InputError(`--header: "${repeated.name}" is given twice. Keep one.`);
  return headers;
}

const SET_BY_GATEWAY = /^(host|content-(length|type|encoding)|transfer-encoding|accept-encoding|connection|upgrade)$/;

export function supplyHeaders(model: Receiver, headers: readonly Header[]): void {
  for (const { name, value } of headers) values.set(keyFor(model, name), value);
}

/** The model's headers with their values. It throws if one has none here. */
export function headersOf(model: Receiver & Pick<Model, "headers">): Record<string, string> {
  return Object.fromEntries(
    (model.headers ?? []).map((name) => {
      const written = values.get(keyFor(model, name)) ?? process.env[variableFor(name)]?.trim();
      if (!written)
        throw new InputError(
          `The value of the header "${name}" is not on the record. Give --header "${name}: VALUE" again, or set ${variableFor(name)}.`,
        );
      const unset = [...written.matchAll(VARIABLE)].find(([, variable = ""]) => !process.env[variable]?.trim());
      if (unset) throw new InputError(`The header "${name}" needs the variable ${unset[1]}, which is not set.`);
      const value = expanded(written);
      if (!/^[\t\x20-\x7e]+$/.test(value))
        throw new InputError(`The header "${name}" holds a line break or another character that no header has.`);
      return [name, value];
    }),
  );
}

/**
 * The header secrets that must never be recorded: the --header lines, their values, and the RALPH_HEADER_ variables of
 * `names`.
 */
export function secretHeaderValues(names: readonly string[]): string[] {
  const inVariables = names.map((name) => ({ name, value: process.env[variableFor(name)]?.trim() ?? "" }));
  const isSecret = ({ name }: Header) => !PUBLIC.test(name);
  const secrets = [...seen.values(), ...inVariables]
    .filter(isSecret)
    .map(({ value }) => expanded(value).replace(/^(Bearer|Basic) +/i, ""));
  // A short value is not blanked by itself, as it would match ordinary text. So list its whole line too.
  const lines = [...seen].filter(([line, header]) => isSecret(header) && line === expanded(line));
  return [...secrets, ...lines.map(([line]) => line)];
}

/** These name the application or a feature, and their values stand in ordinary files too. */
const PUBLIC = /^(user-agent|(http-)?referer|x-(openrouter-)?title|anthropic-(beta|version)|openai-beta)$/;

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;
const expanded = (value: string): string => value.replaceAll(VARIABLE, (_, name) => process.env[name]?.trim() ?? "");

const variableFor = (name: string): string => `RALPH_HEADER_${name.toUpperCase().replaceAll(/\W/g, "_")}`;
