import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3GenerateResult } from "@ai-sdk/provider";
import { isFirstVersion, type Model, type WireName } from "../record/contract.js";
import { isWorthCaching } from "./adaptation.js";
import { wireOf } from "./providers.js";
import { isStrict } from "./strict-schema.js";
import type { Body } from "./wires.js";

/**
 * The AI SDK's provider packages translate a request to one API's format and parse its reply. The gateway does the
 * sending.
 */

export type Prompting = Pick<LanguageModelV3CallOptions, "prompt" | "tools" | "responseFormat">;

interface Translated {
  readonly body: Body;
  readonly headers: Readonly<Record<string, string>>;
  /** Reads the reply. A second call gives the first one's result. */
  read(text: string): Promise<LanguageModelV3GenerateResult | Error>;
}

export async function translate(model: Model, request: Prompting): Promise<Translated | Error> {
  const wire = wireOf(model);
  const translator = await translatorOf(model.name, wire);
  const { signal } = new AbortController();
  return new Promise((resolve) => {
    // The package calls our `fetch`, which hands the request to the caller and resolves only when `read` is called.
    senders.set(
      signal,
      (init) =>
        new Promise((respond) => {
          const beta = wire === "messages" && new Headers(init.headers).get("anthropic-beta");
          const body = JSON.parse(String(init.body));
          resolve({
            body: wire === "responses" ? { ...body, ...samplingOf(model) } : body,
            headers: beta ? { "anthropic-beta": beta } : {},
            read(text) {
              respond(new Response(text));
              return generated;
            },
          });
        }),
    );
    const options = { ...optionsFor(model, wire, request), abortSignal: signal };
    const generated = Promise.resolve(translator.doGenerate(options)).catch((error: Error) => {
      resolve(error);
      return error;
    });
  });
}

/** A translator is slow to make, so calls share one. Its `fetch` tells the calls apart by their abort signals. */
const translators = new Map<string, Promise<LanguageModelV3>>();
const senders = new WeakMap<AbortSignal, (init: RequestInit) => Promise<Response>>();

function translatorOf(name: string, wire: WireName): Promise<LanguageModelV3> {
  const translator = translators.get(`${wire}/${name}`) ?? newTranslator(name, wire);
  translators.set(`${wire}/${name}`, translator);
  return translator;
}

async function newTranslator(name: string, wire: WireName): Promise<LanguageModelV3> {
  const fetch = async (_url: unknown, init?: RequestInit) =>
    (init?.signal && senders.get(init.signal)?.(init)) ?? Response.error();
  const settings = { baseURL: "http://gateway.invalid/v1", apiKey: "held by the gateway", fetch };
  if (wire === "messages") return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(name);
  if (wire === "responses") return (await import("@ai-sdk/openai")).createOpenAI(settings).responses(name);
  return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
    ...settings,
    name: "chat",
    supportsStructuredOutputs: true,
  })(name);
}

function optionsFor(model: Model, wire: WireName, request: Prompting): LanguageModelV3CallOptions {
  const { maxOutputTokens, temperature, reasoningEffort } = model;
  const { prompt, tools, responseFormat } = request;
  const strictJsonSchema = responseFormat?.type !== "json" || isStrict(responseFormat.schema);
  // The first version of requests cached only those with tools.
  const isCached = isWorthCaching(isFirstVersion(model) ? { tools } : { tools, messages: prompt });
  return {
    ...request,
    // Responses takes a tool as strict unless it is told, and would then require every optional argument.
    ...(tools && wire === "responses" && { tools: tools.map((tool) => ({ ...tool, strict: false })) }),
    maxOutputTokens,
    temperature,
    providerOptions: {
      chat: { reasoningEffort, strictJsonSchema },
      // With nothing stored at the provider, reasoning comes back encrypted and each request is whole on the spine.
      openai: { store: false, strictJsonSchema, ...(reasoningEffort && { forceReasoning: true }) },
      anthropic: {
        ...(reasoningEffort && { effort: reasoningEffort }),
        ...(isCached && { cacheControl: { type: "ephemeral" } }),
      },
    },
  };
}

/**
 * OpenAI's package drops settings that it thinks the model lacks. They are put back, so that the request matches the
 * contract.
 */
const samplingOf = ({ temperature, reasoningEffort }: Model): Body => ({
  ...(temperature !== undefined && { temperature }),
  ...(reasoningEffort && { reasoning: { effort: reasoningEffort } }),
});
