import * as z from "zod";
import { type Cli, usageOf } from "./cli.js";

const Count = z.number().default(0);

export const claude: Cli = {
  program: "claude",
  npm: "@anthropic-ai/claude-code",
  layout: { instructions: "CLAUDE.md", skills: ".claude/skills" },
  cannotUse: ["sim", "openai"],
  login: ".claude/.credentials.json",
  args: (model) => [
    "-p",
    "--output-format",
    "stream-json",
    "--verbose",
    "--dangerously-skip-permissions",
    ...(model ? ["--model", model] : []),
  ],
  quiet: {
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_ERROR_REPORTING: "1",
    IS_SANDBOX: "1",
  },
  modelName: ({ name }) => name,
  configure: ({ model }) => ({
    // It gives small jobs and subagents to other models, which the gateway would refuse.
    ...Object.fromEntries(["HAIKU", "SONNET", "OPUS"].map((size) => [`ANTHROPIC_DEFAULT_${size}_MODEL`, model.name])),
    CLAUDE_CODE_SUBAGENT_MODEL: model.name,
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(model.maxOutputTokens),
    CLAUDE_CODE_MAX_RETRIES: "2",
  }),
  line: z
    .object({
      type: z.literal("result"),
      result: z.string().optional(),
      is_error: z.boolean(),
      modelUsage: z
        .record(
          z.string(),
          z.object({
            inputTokens: Count,
            outputTokens: Count,
            cacheReadInputTokens: Count,
            cacheCreationInputTokens: Count,
          }),
        )
        .default({}),
    })
    .transform(({ result, is_error, modelUsage }) => {
      const total = (field: keyof (typeof modelUsage)[string]) =>
        Object.values(modelUsage).reduce((sum, each) => sum + each[field], 0);
      const usage = usageOf(
        total("inputTokens"),
        total("outputTokens"),
        total("cacheReadInputTokens"),
        total("cacheCreationInputTokens"),
      );
      return { text: result, usage, error: is_error ? (result ?? "it reported an error") : undefined };
    }),
};
