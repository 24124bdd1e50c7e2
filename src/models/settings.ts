import * as z from "zod";
import { didYouMean, InputError } from "../input/error.js";
import { isObject } from "../input/json.js";
import { type Model, type Rates, WireName } from "../record/contract.js";
import { settingsGroup } from "../settings/groups.js";
import { readHeaders, supplyHeaders } from "./headers.js";
import { flatPrice, listedPrice, ORDINARY_OUTPUT_TOKENS } from "./prices.js";
import { isHosted, PROVIDERS, providerNamed, usualWire, wireOf } from "./providers.js";

/** Thinking counts as output, so a reasoning model needs far more than its visible reply. */
export const DEFAULT_OUTPUT_TOKENS = 32_768;
/** How far the default comes down for a model or a server that refuses it. */
const MIN_DEFAULT_OUTPUT_TOKENS = 1024;

const PRICE_FORM = "expected IN,OUT[,CACHE_READ[,CACHE_WRITE]] in dollars per million tokens, such as 2,10,0.2,2.5";
export const Price = z.preprocess(
  (value) =>
    typeof value === "string" && /^\s*\$?[\d.]+\s*(,\s*\$?[\d.]+\s*){1,3}$/.test(value)
      ? value.replaceAll("$", "").split(",").map(Number)
      : value,
  z
    .array(z.number().nonnegative(), PRICE_FORM)
    .min(2, PRICE_FORM)
    .max(4, PRICE_FORM)
    .refine(
      ([input = 0, , cacheRead = 0]) => cacheRead <= input,
      "expected a CACHE_READ of at most IN (write decimals with a point, as in 1.25,10)",
    ),
);

/** How a user names a model, in flags or in an experiment file. */
export const ModelSettings = z.strictObject(
  settingsGroup("Agent and model", {
    model: z
      .string()
      .min(1)
      .describe("PROVIDER/NAME (anthropic, openai, openrouter, gemini, ollama, vllm, llamacpp), or sim"),
    baseUrl: z.string().describe("the provider's address; with openai/NAME, any Chat Completions server"),
    wire: WireName.describe(
      "the API to speak: chat, responses or messages (default: OpenAI responses, Anthropic messages, else chat)",
    ),
    keyVariable: z
      .string()
      .regex(/^[A-Za-z_]\w{0,63}$/, "expected the name of a variable")
      .describe("the variable that holds the key, if not the provider's usual one"),
    header: z
      .preprocess(asHeaderLines, z.array(z.string()))
      .describe('a request header, as "Name: value"; the value is never recorded'),
    price: Price.describe("IN,OUT[,CACHE_READ[,CACHE_WRITE]] in dollars per million tokens"),
    temperature: z.number().min(0).max(2).describe("sampling temperature"),
    reasoningEffort: z.string().min(1).describe("such as low, medium or high"),
    maxOutputTokens: z
      .int()
      .min(16)
      .describe(
        `the longest reply, thinking included (default: ${DEFAULT_OUTPUT_TOKENS}, or as much as the model takes)`,
      ),
    extra: z.record(z.string(), z.json()).describe('further fields for every request, such as `{"top_k": 20}`'),
    providerTool: z
      .array(z.string().min(1))
      .describe("a tool that the provider may run, such as web_search; its fees are outside the cap"),
  }),
);
export type ModelSettings = z.infer<typeof ModelSettings>;

/** A file may also hold one line alone, or an object of names and values. */
function asHeaderLines(given: unknown): unknown {
  if (typeof given === "string") return [given];
  return isObject(given) ? Object.entries(given).map(([name, value]) => `${name}: ${value}`) : given;
}

/** Settles everything about a model that the contract freezes. */
export async function resolveModel(settings: ModelSettings & { model: string }): Promise<Model> {
  const { model, temperature, reasoningEffort, extra, maxOutputTokens } = settings;
  const reserved = Object.keys(extra ?? {}).find((field) => RESERVED.test(field));
  if (reserved) throw new InputError(`"extra" cannot set "${reserved}", which the agent or the budget decides.`);
  const tuning = { temperature, reasoningEffort, extra, providerTools: settings.providerTool };
  const common = { ...tuning, requestVersion: 2 as const };
  const given = priceOf(settings.price);
  if (model === "sim") {
    if (settings.wire && settings.wire !== "chat") throw new InputError("--wire: the simulated model takes only chat.");
    const address = { provider: "sim", name: "sim", baseUrl: "", keyVariable: null };
    const price = given ?? SIMULATED_PRICE;
    return { ...address, price, maxOutputTokens: maxOutputTokens ?? ORDINARY_OUTPUT_TOKENS, ...common };
  }

  const [, provider = "", name = ""] = /^([^/]*)\/(.+)$/.exec(model) ?? [];
  const known = providerNamed(provider);
  if (!known) {
    const names = Object.keys(PROVIDERS);
    throw new InputError(
      `--model: expected sim or PROVIDER/NAME, with one of ${names.join(", ")}, but got "${model}".${didYouMean(provider, names)}`,
    );
  }
  const baseUrl =
    settings.baseUrl === undefined
      ? known.baseUrl
      : baseUrlOf(settings.baseUrl, wireOf({ provider, wire: settings.wire }));
  const wire = settings.wire ?? usualWire({ provider, baseUrl });
  if (isHosted({ provider, baseUrl }) && !known.wires.includes(wire))
    throw new InputError(`--wire: ${provider} serves ${known.wires.join(" and ")}, and not ${wire}.`);
  const headers = readHeaders(settings.header ?? []);
  supplyHeaders({ baseUrl, name }, headers);
  return {
    provider,
    name,
    baseUrl,
    wire,
    keyVariable: settings.keyVariable ?? known.keyVariable,
    ...(headers.length > 0 && { headers: headers.map((header) => header.name) }),
    price: given ?? (known.pricedAs ? await listedPrice(known.pricedAs, name) : null),
    maxOutputTokens: maxOutputTokens ?? DEFAULT_OUTPUT_TOKENS,
    ...(maxOutputTokens === undefined && { minOutputTokens: MIN_DEFAULT_OUTPUT_TOKENS }),
    ...common,
  };
}

const priceOf = ([input, output, cacheRead, cacheWrite]: readonly number[] = []): Rates[] | undefined =>
  input === undefined || output === undefined ? undefined : flatPrice(input, output, cacheRead, cacheWrite);

/** Play money, so that dollar caps and costs can be tried offline. */
const SIMULATED_PRICE = flatPrice(1, 5);

const RESERVED = /^(model|messages|input|tools|stream|n|max_(completion_|output_)?tokens|n_predict)$/;

function baseUrlOf(text: string, wire: WireName): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError("--base-url: expected an http or https address, such as http://127.0.0.1:8080/v1.");
  if (url.username || url.password || url.search) {
    throw new InputError(
      "--base-url: it is recorded, so it may hold no password or query. Put the key in a variable, and name that with --key-variable.",
    );
  }
  const path = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|messages|responses)$/, "");
  // Anthropic's own clients take a base without the version, and a bare host means the usual /v1.
  return url.origin + (path === "" || (wire === "messages" && !path.endsWith("/v1")) ? `${path}/v1` : path);
}
