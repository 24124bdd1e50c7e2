import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { Glob } from "../../shell/guard.js";
import { DEFAULT_RESOURCES, Resources } from "../../shell/resources.js";
import { CLI_NAMES, cliNamed } from "../agents/clis/clis.js";
import { AGENT_NAMES, AGENTS_OWN_SETTINGS } from "../agents/registry.js";
import { MAX_ATTEMPTS } from "../harness/form.js";
import { Layers } from "../harness/layers.js";
import { orBundled } from "../input/files.js";
import { ModelSettings, Price } from "../models/settings.js";
import { DEFAULT_JUDGE_TIMEOUT_S, ROLES } from "../record/contract.js";
import { settingsGroup } from "../settings/groups.js";
import { Checks } from "../tasks/checks.js";
import { Seconds } from "../tasks/task.js";

export const DEFAULTS = {
  turns: 40,
  timeout: 900,
  retryFor: 120,
  maxUsd: 5,
  /** These two hold only where a model is free or has no price. */
  maxTokens: 20_000_000,
  runMaxTokens: 5_000_000,
  seed: 1,
} as const;

const builtInNames = AGENT_NAMES.filter((name) => !cliNamed(name));

const Dollars = z.number().positive();
const Tokens = z.int().positive();

export const AGENT_SETTINGS = {
  ...settingsGroup("Agent and model", {
    agent: z
      .enum(AGENT_NAMES)
      .describe(`a coding CLI (${CLI_NAMES.join(", ")}) or a built-in agent (${builtInNames.join(", ")})`),
    direct: z.boolean().describe("let the CLI use its own login and the network; weaker, for subscriptions"),
    agentCmd: z
      .string()
      .trim()
      .min(1)
      .describe("any program as the agent, run by sh -c with the prompt on standard input"),
    harness: z
      .string()
      .min(1)
      .describe("a folder, one of its files, starter-layers, or none (default: this repository's own instructions)"),
    layersOff: z
      .preprocess((value) => (Array.isArray(value) ? value.flatMap((each) => String(each).split(",")) : value), Layers)
      .describe("layers of the harness to switch off, such as h3,h4"),
  }),
  ...ModelSettings.shape,
};

const CUSTOMER_SETTINGS = settingsGroup("Agent and model", {
  customerModel: z.string().min(1).describe("the model that plays a task's customer (default: the agent's)"),
  customerBaseUrl: z.string().describe("the customer model's address"),
  customerPrice: Price.describe("the customer model's price, as IN,OUT"),
});

const MONITOR_SETTINGS = settingsGroup("Script agent and monitor", {
  monitor: z
    .boolean()
    .describe("have a model review each script, or each call of the tools agent, and block it if need be"),
  monitorModel: z.string().min(1).describe("the monitor's model (default: the agent's)"),
  monitorBaseUrl: z.string().describe("the monitor's address"),
  monitorPrice: Price.describe("the monitor's price, as IN,OUT"),
});

/** No limit can be zero, and none means unlimited. */
export const LIMIT_SETTINGS = settingsGroup("Limits", {
  maxUsd: Dollars.describe(`the dollar cap (default: ${DEFAULTS.maxUsd})`),
  maxTokens: Tokens.describe(`the token cap (default: none under a dollar cap, else ${DEFAULTS.maxTokens})`),
  attempts: z.int().min(1).max(MAX_ATTEMPTS).describe("attempts in a run (default: run 5, cohort 3, otherwise 1)"),
  timeout: Seconds.describe(`seconds for one attempt's work (default: ${DEFAULTS.timeout})`),
  judgeTimeout: Seconds.describe(`seconds for one judging (default: the task's, or ${DEFAULT_JUDGE_TIMEOUT_S})`),
  retryFor: Seconds.describe(`seconds to wait out a busy provider, or for a worker (default: ${DEFAULTS.retryFor})`),
  turns: z
    .int()
    .min(1)
    .max(1000)
    .describe(`model calls in one attempt of the tools agent (default: ${DEFAULTS.turns})`),
});

export const RUN_CAP_SETTINGS = settingsGroup("Limits", {
  runMaxUsd: Dollars.describe("one run's own dollar cap (default: the experiment's)"),
  runMaxTokens: Tokens.describe(
    `one run's own token cap (default: none under a dollar cap, else ${DEFAULTS.runMaxTokens})`,
  ),
});

const resource = (key: keyof Resources, meaning: string) =>
  Resources.shape[key].describe(`${meaning} (default: ${DEFAULT_RESOURCES[key]})`);

export const SANDBOX_SETTINGS = settingsGroup("Judge and sandbox", {
  protect: z.array(Glob).describe("a glob of files whose edits are dropped"),
  allow: z.array(Glob).describe("a glob of protected files that may be edited after all"),
  strict: z.boolean().describe("make a green red if its change looks written only to pass the tests"),
  mount: z.array(z.string().min(1)).describe("a path to show in the sandbox, read-only"),
  judgeNetwork: z.boolean().describe("open the network to the judge, and so to the code under test"),
  sandbox: z
    .enum(["auto", "off", "bubblewrap", "sandbox-runtime"])
    .describe("auto, bubblewrap, sandbox-runtime, or off to run without one"),
  maxProcesses: resource("maxProcesses", "processes of one agent or judge"),
  maxMemoryMb: resource("maxMemoryMb", "their memory together"),
  maxDiskMb: resource("maxDiskMb", "their workspace, home and temporary files"),
  maxPrintedMb: resource("maxPrintedMb", "one command's output"),
});

export const SEED_SETTING = settingsGroup("Experiment", {
  seed: z.int().describe(`the random seed of every draw (default: ${DEFAULTS.seed})`),
});

/** The settings of a command that runs an agent in the user's own repository. */
export const ONE_RUN_SETTINGS = {
  ...AGENT_SETTINGS,
  ...AGENTS_OWN_SETTINGS,
  ...MONITOR_SETTINGS,
  ...LIMIT_SETTINGS,
  ...SANDBOX_SETTINGS,
  ...SEED_SETTING,
};

/** What every experiment on a suite takes, from flags or from its file. */
export const Settings = z.strictObject({
  ...ONE_RUN_SETTINGS,
  ...RUN_CAP_SETTINGS,
  ...CUSTOMER_SETTINGS,
  checks: Checks.describe("checks for every task, beside the task's own, in the form that task.json has").optional(),
  roles: z
    .partialRecord(z.enum(ROLES), ModelSettings.extend({ agent: z.enum(CLI_NAMES).optional() }))
    .describe("for each role, a model's settings, or a CLI as its `agent` (default: the agent's)")
    .optional(),
});
export type Settings = z.infer<typeof Settings> & {
  /** No flag named the agent. It is the one of ralph.json, which gives way where a suite or a harness needs another. */
  readonly isAgentOfProject?: boolean;
};

/** The further limits of an evolution. */
export const SearchLimits = z.object(
  settingsGroup("Limits", {
    maxRuns: z
      .int()
      .min(10)
      .max(1_000_000)
      .describe("an evolution's runs, for search and certification together (default: 2000)"),
    rounds: z
      .int()
      .min(1)
      .max(100_000)
      .describe(
        "an evolution's proposals (default: 200); label-free: the rounds of each batch, at most 20 (default: 3)",
      ),
  }),
);

/** A file's settings, overridden by the command line's. The file's paths are relative to `folder`. */
export function overridden(file: Settings, folder: string, flags: Settings): Settings {
  const harness =
    file.harness === "none"
      ? "none"
      : file.harness && (exampleNamed(file.harness, folder) ?? resolve(folder, file.harness));
  const own = { ...Settings.strip().parse(file), harness, mount: file.mount?.map((path) => resolve(folder, path)) };
  for (const field of displacedBy(flags, file)) delete own[field];
  const both = (list: "mount" | "protect" | "allow") => [...(own[list] ?? []), ...(flags[list] ?? [])];
  return { ...own, ...flags, mount: both("mount"), protect: both("protect"), allow: both("allow") };
}

/** The package's own copy of a path such as poc/recall-facts, where the user has none. `folder` is where the path starts. */
export function exampleNamed(name: string, folder: string): string | undefined {
  const path = orBundled(name);
  return path === name || existsSync(resolve(folder, name)) ? undefined : path;
}

/**
 * The settings of `under` that no longer apply given `over`. For example, another model must not use the first one's
 * address or price.
 */
export function displacedBy(over: Settings, under: Settings): (keyof typeof Settings.shape)[] {
  const isOtherModel = Boolean(over.model && under.model && over.model !== under.model);
  const isSameServer = over.model?.split("/")[0] === under.model?.split("/")[0] && over.baseUrl === under.baseUrl;
  return [
    ...(isOtherModel ? (["baseUrl", "wire", "keyVariable", "price", "extra"] as const) : []),
    ...(isOtherModel && !isSameServer ? (["header"] as const) : []),
    ...(over.agent || over.agentCmd ? (["agent", "agentCmd", "direct"] as const) : []),
  ];
}
