import { InputError } from "../input/error.js";
import type { Model, WireName } from "../record/contract.js";

interface Provider {
  /** The format that the built-in agents and the roles speak to it. */
  readonly wire: "chat" | "messages";
  readonly baseUrl: string;
  /** A hosted provider has one, and needs it at its own address. */
  readonly keyVariable: string | null;
}

export const PROVIDERS: Readonly<Record<string, Provider>> = {
  anthropic: { wire: "messages", baseUrl: "https://api.anthropic.com/v1", keyVariable: "ANTHROPIC_API_KEY" },
  openai: { wire: "chat", baseUrl: "https://api.openai.com/v1", keyVariable: "OPENAI_API_KEY" },
  openrouter: { wire: "chat", baseUrl: "https://openrouter.ai/api/v1", keyVariable: "OPENROUTER_API_KEY" },
  ollama: { wire: "chat", baseUrl: "http://127.0.0.1:11434/v1", keyVariable: null },
  vllm: { wire: "chat", baseUrl: "http://127.0.0.1:8000/v1", keyVariable: null },
  llamacpp: { wire: "chat", baseUrl: "http://127.0.0.1:8080/v1", keyVariable: null },
};

/** A contract that names no wire is from when every provider but Anthropic was spoken to in Chat Completions. */
export const wireOf = ({ provider, wire }: Pick<Model, "provider" | "wire">): WireName =>
  wire ?? (provider === "anthropic" ? "messages" : "chat");

export const isHosted = ({ provider, baseUrl }: Model): boolean =>
  PROVIDERS[provider]?.baseUrl === baseUrl && baseUrl.startsWith("https:");

export const modelName = ({ provider, name }: Model): string =>
  provider === "sim" ? "sim (simulated)" : name ? `${provider}/${name}` : `${provider}'s default`;

export const keyOf = ({ keyVariable }: Model): string | undefined =>
  (keyVariable && process.env[keyVariable]?.trim()) || undefined;

export function requireKey(model: Model): void {
  const key = keyOf(model);
  const isNamed = model.keyVariable !== (PROVIDERS[model.provider]?.keyVariable ?? null);
  if (!key && model.keyVariable && (isHosted(model) || isNamed))
    throw new InputError(`${modelName(model)} needs a key: set ${model.keyVariable}.`);
  if (key && !/^[\x20-\x7e]+$/.test(key))
    throw new InputError(`${model.keyVariable} holds a line break or another character that no key has. Set it again.`);
}

/** The keys to keep off the record. A shorter one is a local server's placeholder, and would match ordinary text. */
export function secretKeys(models: readonly Pick<Model, "keyVariable">[]): string[] {
  const variables = [...models, ...Object.values(PROVIDERS)].flatMap(({ keyVariable }) => keyVariable ?? []);
  return [...new Set([...variables, "RALPH_QUEUE_PASSWORD"].map((name) => process.env[name]?.trim() ?? ""))].filter(
    (key) => key.length >= 12,
  );
}
