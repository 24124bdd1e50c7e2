import { InputError } from "../input/error.js";
import type { Model, WireName } from "../record/contract.js";
import { headersOf, secretHeaderValues } from "./headers.js";
import { isHosted, modelName, PROVIDERS } from "./providers.js";
import { proxyFor } from "./proxy.js";

export const keyOf = ({ keyVariable }: Model): string | undefined =>
  (keyVariable && process.env[keyVariable]?.trim()) || undefined;

/** Throws unless the model's key and header values are set, and its proxy, if any, is a valid address. */
export function requireKey(model: Model): void {
  if (model.baseUrl) proxyFor(new URL(model.baseUrl));
  const key = keyOf(model);
  const isInHeader = Object.keys(headersOf(model)).some((name) => KEY_HEADERS.includes(name));
  const isNamed = model.keyVariable !== (PROVIDERS[model.provider]?.keyVariable ?? null);
  if (!key && !isInHeader && model.keyVariable && (isHosted(model) || isNamed))
    throw new InputError(`${modelName(model)} needs a key: set ${model.keyVariable}.`);
  if (key && !/^[\x20-\x7e]+$/.test(key))
    throw new InputError(`${model.keyVariable} holds a line break or another character that no key has. Set it again.`);
}

const KEY_HEADERS = ["authorization", "x-api-key", "api-key"];

/**
 * The authentication header for this API, and the user's own headers. A key in those replaces the one from the
 * variable.
 */
export function credentialsFor(model: Model, wire: WireName): Record<string, string> {
  const own = headersOf(model);
  const key = KEY_HEADERS.some((name) => name in own) ? undefined : keyOf(model);
  if (!key) return own;
  const bearer = { authorization: `Bearer ${key}` };
  if (wire !== "messages") return { ...bearer, ...own };
  // Other servers of Anthropic's API differ in which of the two they read.
  return { "x-api-key": key, ...(model.provider !== "anthropic" && bearer), ...own };
}

/**
 * The secrets that must never be recorded. A key of under 12 characters is a local server's placeholder, and would
 * match ordinary text.
 */
export function secretKeys(models: readonly Pick<Model, "keyVariable" | "headers">[]): string[] {
  const variables = [...models, ...Object.values(PROVIDERS)].flatMap(({ keyVariable }) => keyVariable ?? []);
  const keys = [...variables, "RALPH_QUEUE_PASSWORD"].map((name) => process.env[name]?.trim() ?? "");
  const headers = secretHeaderValues(models.flatMap((model) => model.headers ?? []));
  return [...new Set([...keys, ...headers])].filter((key) => key.length >= 12);
}

export const KEY_WITHHELD = "[key withheld]";

/** Blanks the keys in a provider's reply, which may echo one in an error. */
export const withoutKeys = (text: string, keys: readonly string[]): string =>
  keys.reduce((rest, key) => rest.replaceAll(key, KEY_WITHHELD), text);
