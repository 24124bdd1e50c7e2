import type { Model, WireName } from "../record/contract.js";

interface Provider {
  /** The APIs that it serves at its own address. */
  readonly wires: readonly WireName[];
  readonly baseUrl: string;
  /** A hosted provider has one, and needs it at its own address. */
  readonly keyVariable: string | null;
  /** Its name in the price table. */
  readonly pricedAs?: string;
  /** A current model, for the examples in the help and the manual, and for `init` when the provider cannot be asked. */
  readonly example?: string;
}

const SELF_HOSTED = { wires: ["chat", "responses", "messages"], keyVariable: null } as const;

export const PROVIDERS: Readonly<Record<string, Provider>> = {
  anthropic: {
    wires: ["messages", "chat"],
    baseUrl: "https://api.anthropic.com/v1",
    keyVariable: "ANTHROPIC_API_KEY",
    pricedAs: "anthropic",
    example: "claude-sonnet-5-5",
  },
  openai: {
    wires: ["responses", "chat"],
    baseUrl: "https://api.openai.com/v1",
    keyVariable: "OPENAI_API_KEY",
    pricedAs: "openai",
    example: "gpt-6.1-sol",
  },
  openrouter: {
    wires: ["chat", "responses", "messages"],
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariable: "OPENROUTER_API_KEY",
    pricedAs: "openrouter",
    example: "anthropic/claude-sonnet-5.5",
  },
  gemini: {
    wires: ["chat"],
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariable: "GEMINI_API_KEY",
    pricedAs: "google",
    example: "gemini-3.8-flash",
  },
  ollama: { ...SELF_HOSTED, baseUrl: "http://127.0.0.1:11434/v1" },
  vllm: { ...SELF_HOSTED, baseUrl: "http://127.0.0.1:8000/v1" },
  llamacpp: { ...SELF_HOSTED, baseUrl: "http://127.0.0.1:8080/v1" },
};

export const providerNamed = (name: string): Provider | undefined =>
  Object.hasOwn(PROVIDERS, name) ? PROVIDERS[name] : undefined;

export const exampleModel = (provider: string): string => `${provider}/${PROVIDERS[provider]?.example}`;

/** The model's API: the one that the contract names, or else the usual one for its provider. */
export const wireOf = ({ provider, wire }: Pick<Model, "provider" | "wire">): WireName =>
  wire ?? (provider === "anthropic" ? "messages" : "chat");

/** OpenAI's current models take tools only on Responses. Most other servers have only Chat Completions. */
export const usualWire = (model: Pick<Model, "provider" | "baseUrl">): WireName =>
  model.provider === "openai" && /(^|\.)api\.openai\.com$/.test(hostOf(model)) ? "responses" : wireOf(model);

export const isHosted = ({ provider, baseUrl }: Pick<Model, "provider" | "baseUrl">): boolean =>
  PROVIDERS[provider]?.baseUrl === baseUrl && baseUrl.startsWith("https:");

export const hostOf = ({ baseUrl }: Pick<Model, "baseUrl">): string =>
  URL.canParse(baseUrl) ? new URL(baseUrl).hostname : "";

export const modelName = ({ provider, name }: Model): string =>
  provider === "sim" ? "sim (simulated)" : name ? `${provider}/${name}` : `${provider}'s default`;
