import * as z from "zod";
import type { Model } from "../record/contract.js";
import { secretKeys, withoutKeys } from "./credentials.js";
import { listedPrice } from "./prices.js";
import { errorIn } from "./provider-errors.js";
import { providerNamed, wireOf } from "./providers.js";
import { valuesIn } from "./reply.js";
import { send } from "./upstream.js";

interface ListedModel {
  readonly name: string;
  /** The day on which the provider will stop, or has stopped, serving it. */
  readonly shutdown: string | undefined;
  readonly isGone: boolean;
  /** It is gone or going. */
  readonly isDeprecated: boolean;
}

const TIMEOUT_MS = 10_000;

/** Lists the models that this model's server offers, or says why that failed. */
export async function listModels(model: Model): Promise<{ models: ListedModel[] } | { problem: string }> {
  // Anthropic's list comes in pages of 20 unless it is told otherwise.
  const isAnthropic = model.provider === "anthropic";
  const received = await send({
    model,
    wire: isAnthropic ? "messages" : wireOf(model),
    path: isAnthropic ? "/models?limit=1000" : "/models",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const [value] = valuesIn(received);
  const entries = received.status === 200 ? List.safeParse(value).data : undefined;
  if (entries) return { models: entries.flatMap((entry) => (entry ? listed(entry) : [])) };
  if (received.failure) return { problem: `no reply (${received.failure.message})` };
  const said = errorIn(value)?.message ?? "the reply is no list of models";
  const safe = withoutKeys(said, secretKeys([model]));
  return { problem: `HTTP ${received.status}: ${safe.slice(0, 300)}` };
}

function listed({ id, shutdown_date, expiration_date, retires_at, lifecycle }: z.infer<typeof Entry>): ListedModel {
  const shutdown = (shutdown_date ?? expiration_date ?? retires_at)?.slice(0, 10);
  // Anthropic says itself when a model is retired, which may be after its date.
  const isPast = shutdown !== undefined && shutdown <= new Date().toISOString().slice(0, 10);
  return {
    name: id.replace(/^models\/(?=gem)/, ""),
    shutdown,
    isGone: lifecycle ? lifecycle === "retired" : isPast,
    isDeprecated: shutdown !== undefined || (lifecycle ?? "active") !== "active",
  };
}

/**
 * The models that could be an agent's, best first: those that will stay, then those with a known price, then by family,
 * and then the newest.
 */
export async function byPreference(provider: string, models: readonly ListedModel[]): Promise<ListedModel[]> {
  const pricedAs = providerNamed(provider)?.pricedAs;
  const ranked = await Promise.all(
    models
      .filter(({ name, isGone }) => !isGone && !NO_CHAT.test(name))
      .map(async (model) => {
        const family = FAMILIES.findIndex((pattern) => pattern.test(model.name.replace(/^[\w-]+\//, "")));
        const isKnown = family >= 0;
        const isPriced = isKnown && pricedAs !== undefined && (await listedPrice(pricedAs, model.name)) !== null;
        const [major = 0, minor = 0] = isKnown ? (model.name.match(/(?<!\d)\d\d?(?!\d)/g) ?? []).map(Number) : [];
        const flaws = [model.isDeprecated, !isKnown, !isPriced].map(Number);
        return { model, rank: [...flaws, family, -major, -minor] };
      }),
  );
  const order = (a: number[], b: number[]) => a.map((part, index) => part - (b[index] ?? 0)).find(Boolean) ?? 0;
  return ranked.sort((a, b) => order(a.rank, b.rank)).map(({ model }) => model);
}

/** Each maker's model for everyday coding comes before its cheapest and its dearest. */
const FAMILIES = [
  /^claude-sonnet-[\d.-]+$/,
  /^claude-opus-[\d.-]+$/,
  /^gpt-[\d.]+-sol$/,
  /^gpt-[\d.]+-terra$/,
  /^gpt-[\d.]+$/,
  /^gemini-[\d.]+-flash$/,
  /^gemini-[\d.]+-pro(-preview)?$/,
  /^(claude-[a-z]+-[\d.-]+|gpt-[\d.]+-(luna|astra|mini)|gemini-[\d.]+-[a-z]+)$/,
];
const NO_CHAT = /embed|rerank|tts|whisper|transcribe|audio|realtime|image|dall-e|moderation|sora|veo-/i;

const Text = z.string().nullish().catch(undefined);
const Entry = z.object({
  id: z.string().regex(/^[^\p{Cc}]{1,300}$/u),
  shutdown_date: Text,
  expiration_date: Text,
  retires_at: Text,
  lifecycle: Text,
});
const Entries = z.array(Entry.nullable().catch(null));
/** Ollama with no model gives null, and some servers give the list alone. */
const List = z.union([Entries, z.object({ data: Entries.nullable() }).transform(({ data }) => data ?? [])]);
