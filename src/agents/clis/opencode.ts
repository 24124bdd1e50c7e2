import * as z from "zod";
import { type Cli, USUAL_LAYOUT, usageOf, withProvider } from "./cli.js";

export const opencode: Cli = {
  program: "opencode",
  npm: "opencode-ai",
  layout: USUAL_LAYOUT,
  cannotUse: [],
  login: ".local/share/opencode/auth.json",
  args: (model) => ["run", "--format", "json", "--title", "ralph", ...(model ? ["-m", model] : [])],
  quiet: {
    ...Object.fromEntries(
      ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"].map((what) => [`OPENCODE_DISABLE_${what}`, "1"]),
    ),
    OPENCODE_PERMISSION: '{"*":"allow"}',
  },
  modelName: withProvider,
  configure: ({ origin, token, model, isAnthropic }) => ({
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      enabled_providers: ["gateway"],
      snapshot: false,
      provider: {
        gateway: {
          npm: isAnthropic ? "@ai-sdk/anthropic" : "@ai-sdk/openai-compatible",
          options: { baseURL: `${origin}/v1`, apiKey: token },
          models: { [model.name]: {} },
        },
      },
    }),
  }),
  line: z.union([
    z
      .object({ type: z.literal("text"), part: z.object({ text: z.string() }) })
      .transform(({ part }) => ({ text: part.text })),
    z
      .object({
        type: z.literal("step_finish"),
        part: z.object({
          tokens: z.object({
            input: z.number(),
            output: z.number(),
            reasoning: z.number(),
            cache: z.object({ read: z.number(), write: z.number() }),
          }),
        }),
      })
      .transform(({ part: { tokens } }) => ({
        usage: usageOf(tokens.input, tokens.output + tokens.reasoning, tokens.cache.read, tokens.cache.write),
      })),
    z
      .object({ type: z.literal("error"), error: z.unknown() })
      .transform(({ error }) => ({ error: JSON.stringify(error) })),
  ]),
};
