import * as z from "zod";
import { didYouMean, InputError } from "../input/error.js";
import type { Model } from "../record/contract.js";
import { flatPrice, listedPrice } from "./prices.js";
import { PROVIDERS } from "./providers.js";

export const DEFAULT_OUTPUT_TOKENS = 8192;

const Dollars = z.number().nonnegative();

/** How a user names a model, in flags or in an experiment file. */
export const ModelSettings = z
  .strictObject({
    model: z.string().min(1),
    baseUrl: z.string(),
    keyVariable: z.string().regex(/^[A-Za-z_]\w{0,63}$/, "expected the name of a variable"),
    price: z.preprocess(
      (value) =>
        typeof value === "string" && /^\s*\$?[\d.]+\s*,\s*\$?[\d.]+\s*$/.test(value)
          ? value.replaceAll("$", "").split(",").map(Number)
          : value,
      z.tuple([Dollars, Dollars], "expected IN,OUT in dollars per million tokens, such as 3,15"),
    ),
    temperature: z.number().min(0).max(2),
    reasoningEffort: z.string().min(1),
    maxOutputTokens: z.int().min(16),
    extra: z.record(z.string(), z.json()).describe('further fields for every request, such as `{"top_k": 20}`'),
    providerTool: z.array(z.string().min(1)),
  })
  .partial();
export type ModelSettings = z.infer<typeof ModelSettings>;

/** Settles everything about a model that the contract freezes. */
export async function resolveModel(settings: ModelSettings & { model: string }): Promise<Model> {
  const { model, temperature, reasoningEffort, extra, maxOutputTokens = DEFAULT_OUTPUT_TOKENS } = settings;
  const reserved = Object.keys(extra ?? {}).find((field) => RESERVED.test(field));
  if (reserved) throw new InputError(`"extra" cannot set "${reserved}", which the agent or the budget decides.`);
  const tuning = { maxOutputTokens, temperature, reasoningEffort, extra, providerTools: settings.providerTool };
  const given = settings.price && flatPrice(...settings.price);
  if (model === "sim")
    return { provider: "sim", name: "sim", baseUrl: "", keyVariable: null, price: given ?? SIMULATED_PRICE, ...tuning };

  const [, provider = "", name = ""] = /^([^/]*)\/(.+)$/.exec(model) ?? [];
  const known = Object.hasOwn(PROVIDERS, provider) ? PROVIDERS[provider] : undefined;
  if (!known) {
    const names = Object.keys(PROVIDERS);
    throw new InputError(
      `--model: expected sim or PROVIDER/NAME, with one of ${names.join(", ")}, but got "${model}".${didYouMean(provider, names)}`,
    );
  }
  return {
    provider,
    name,
    baseUrl: settings.baseUrl === undefined ? known.baseUrl : baseUrlOf(settings.baseUrl, known.wire),
    keyVariable: settings.keyVariable ?? known.keyVariable,
    price: given ?? (known.keyVariable ? await listedPrice(provider, name) : null),
    ...tuning,
  };
}

/** Play money, so that dollar caps and costs can be tried offline. */
const SIMULATED_PRICE = flatPrice(1, 5);

const RESERVED = /^(model|messages|input|tools|stream|n|max_(completion_|output_)?tokens|n_predict)$/;

function baseUrlOf(text: string, wire: string): string {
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
