import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3Content } from "@ai-sdk/provider";
import { Stop } from "../../shell/stop.js";
import type { Blobs } from "../../spine/blobs.js";
import type { Model } from "../record/contract.js";
import { NOTHING, type Spend } from "../record/spend.js";
import type { Caller, Exchange, Gateway } from "./gateway.js";
import { modelName, PROVIDERS } from "./providers.js";
import { WIRES } from "./wires.js";

export type Request = Pick<LanguageModelV3CallOptions, "prompt" | "tools" | "responseFormat">;

export interface Said {
  readonly ending: "finished" | "cut-off" | "refused" | "over-budget";
  /** The reply's text, or the provider's reason for refusing. */
  readonly text: string;
  readonly content: readonly LanguageModelV3Content[];
  readonly spend: Spend;
}

/** One durable model call for a built-in agent or a role. The provider package only translates; the gateway sends. */
export async function converse(
  gateway: Gateway,
  blobs: Blobs,
  caller: Caller,
  key: string,
  request: Request,
): Promise<Said> {
  const { model } = caller;
  const wire = WIRES[PROVIDERS[model.provider]?.wire ?? "chat"];
  let sent: Promise<Exchange> | undefined;
  const { signal } = new AbortController();
  senders.set(signal, async (init) => {
    const beta = wire.name === "messages" && new Headers(init.headers).get("anthropic-beta");
    sent = gateway.call(caller, {
      key,
      durable: true,
      wire,
      body: JSON.parse(String(init.body)),
      headers: beta ? { "anthropic-beta": beta } : {},
    });
    const exchange = await sent;
    return exchange?.result === "answered" ? new Response(blobs.text(exchange.response)) : Response.error();
  });

  const generated = await Promise.resolve(
    (await translatorOf(model, wire.name)).doGenerate({ ...options(model, request), abortSignal: signal }),
  ).catch((error: Error) => error);
  if (!sent)
    throw new Stop(
      "provider-fault",
      `${modelName(model)} cannot take this request: ${generated instanceof Error && generated.message}`,
    );
  const exchange = await sent;
  const spend = exchange?.spend ?? NOTHING;
  if (!exchange || exchange.result === "cut-by-run-cap") return { ending: "over-budget", text: "", content: [], spend };
  if (exchange.result === "refused") return { ending: "refused", text: exchange.problem ?? "", content: [], spend };
  // The gateway saw a whole reply, so what is unreadable in it is the model's own output, such as a tool call.
  if (generated instanceof Error)
    return {
      ending: "refused",
      text: `the reply could not be read: ${generated.message.slice(0, 300)}`,
      content: [],
      spend,
    };
  const { content, finishReason } = generated;
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return { ending: finishReason.unified === "length" ? "cut-off" : "finished", text, content, spend };
}

/** A translator is slow to make, so calls share it, and each is known by the signal that it passes. */
const translators = new Map<string, Promise<LanguageModelV3>>();
const senders = new WeakMap<AbortSignal, (init: RequestInit) => Promise<Response>>();

function translatorOf({ name }: Model, wire: string): Promise<LanguageModelV3> {
  const translator = translators.get(`${wire}/${name}`) ?? newTranslator(name, wire);
  translators.set(`${wire}/${name}`, translator);
  return translator;
}

async function newTranslator(name: string, wire: string): Promise<LanguageModelV3> {
  const fetch = async (_url: unknown, init?: RequestInit) =>
    (init?.signal && senders.get(init.signal)?.(init)) ?? Response.error();
  const settings = { baseURL: "http://gateway.invalid/v1", apiKey: "held by the gateway", fetch };
  if (wire === "messages") return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(name);
  return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
    ...settings,
    name: "chat",
    supportsStructuredOutputs: true,
  })(name);
}

function options(
  { maxOutputTokens, temperature, reasoningEffort }: Model,
  request: Request,
): LanguageModelV3CallOptions {
  const effort = reasoningEffort ? { effort: reasoningEffort } : {};
  // A conversation with tools is resent on every turn, so it is worth caching.
  const caching = request.tools ? { cacheControl: { type: "ephemeral" } } : {};
  return {
    ...request,
    maxOutputTokens,
    temperature,
    providerOptions: { chat: { reasoningEffort }, anthropic: { ...effort, ...caching } },
  };
}
