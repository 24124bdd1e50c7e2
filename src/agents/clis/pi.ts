import * as z from "zod";
import { type Cli, USUAL_LAYOUT, usageOf, withProvider } from "./cli.js";

export const pi: Cli = {
  program: "pi",
  npm: "@earendil-works/pi-coding-agent",
  layout: USUAL_LAYOUT,
  cannotUse: [],
  login: ".pi/agent/auth.json",
  args: (model) => ["-p", "--mode", "json", "--no-session", ...(model ? ["--model", model] : [])],
  quiet: { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" },
  modelName: withProvider,
  configFile: ".pi/agent/models.json",
  configure: ({ origin, token, model, isAnthropic }) => ({
    RALPH_CONFIG: JSON.stringify({
      providers: {
        gateway: {
          ...(isAnthropic
            ? { baseUrl: origin, api: "anthropic-messages" }
            : { baseUrl: `${origin}/v1`, api: "openai-completions" }),
          apiKey: token,
          models: [{ id: model.name, maxTokens: model.maxOutputTokens }],
        },
      },
    }),
  }),
  line: z
    .object({
      type: z.literal("message_end"),
      message: z.object({
        role: z.literal("assistant"),
        content: z.array(z.object({ text: z.string().default("") })),
        usage: z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() }),
        errorMessage: z.string().optional(),
      }),
    })
    .transform(({ message: { content, usage, errorMessage } }) => ({
      text: content.map(({ text }) => text).join("") || undefined,
      usage: usageOf(usage.input, usage.output, usage.cacheRead, usage.cacheWrite),
      error: errorMessage,
    })),
};
