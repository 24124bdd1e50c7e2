import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { Glob } from "../../shell/guard.js";
import { Resources } from "../../shell/resources.js";
import { CLI_NAMES } from "../agents/clis/clis.js";
import { AGENT_NAMES, AGENTS_OWN_SETTINGS } from "../agents/registry.js";
import { MAX_ATTEMPTS } from "../harness/form.js";
import { Layers } from "../harness/layers.js";
import { orBundled } from "../input/files.js";
import { ModelSettings } from "../models/settings.js";
import { ROLES } from "../record/contract.js";
import { Seconds } from "../tasks/task.js";

const Dollars = z.number().positive();
const Tokens = z.int().positive();

/** What every experiment takes, from flags or from its file. No limit can be zero, and none means unlimited. */
export const Settings = ModelSettings.extend({
  agent: z.enum(AGENT_NAMES),
  direct: z.boolean(),
  agentCmd: z.string().trim().min(1),
  roles: z
    .partialRecord(z.enum(ROLES), ModelSettings.extend({ agent: z.enum(CLI_NAMES).optional() }))
    .describe("for each role, a model's settings, or a CLI as its `agent` (default: the agent's)"),
  harness: z.string().min(1),
  layersOff: z.preprocess(
    (value) => (Array.isArray(value) ? value.flatMap((each) => String(each).split(",")) : value),
    Layers,
  ),
  customerModel: z.string().min(1),
  customerBaseUrl: z.string(),
  customerPrice: ModelSettings.shape.price,
  monitor: z.boolean(),
  monitorPrice: ModelSettings.shape.price,
  monitorModel: z.string().min(1),
  monitorBaseUrl: z.string(),
  ...AGENTS_OWN_SETTINGS,
  attempts: z.int().min(1).max(MAX_ATTEMPTS),
  turns: z.int().min(1).max(1000),
  timeout: Seconds,
  judgeTimeout: Seconds,
  retryFor: Seconds,
  maxUsd: Dollars,
  maxTokens: Tokens,
  runMaxUsd: Dollars,
  runMaxTokens: Tokens,
  seed: z.int(),
  sandbox: z.enum(["auto", "off", "bubblewrap", "sandbox-runtime"]),
  judgeNetwork: z.boolean(),
  ...Resources.shape,
  mount: z.array(z.string().min(1)),
  protect: z.array(Glob),
  allow: z.array(Glob),
}).partial();
export type Settings = z.infer<typeof Settings>;

/** The further limits of an evolution. */
export const SearchLimits = z
  .object({
    maxRuns: z.int().min(10).max(1_000_000).describe("runs of search and certification together (default: 2000)"),
    rounds: z
      .int()
      .min(1)
      .max(100_000)
      .describe("proposals (default: 200); with no labels, the rounds of each batch, at most 20 (default: 3)"),
  })
  .partial();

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

/** A file's settings under the command line's. `folder` is where the file's paths start. */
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

/** The settings that fall away beneath these. Another model must not be sent to the first one's address, or be charged its price. */
export function displacedBy(over: Settings, under: Settings): (keyof Settings)[] {
  const isOtherModel = Boolean(over.model && under.model && over.model !== under.model);
  const isSameServer = over.model?.split("/")[0] === under.model?.split("/")[0] && over.baseUrl === under.baseUrl;
  return [
    ...(isOtherModel ? (["baseUrl", "wire", "keyVariable", "price", "extra"] as const) : []),
    ...(isOtherModel && !isSameServer ? (["header"] as const) : []),
    ...(over.agent || over.agentCmd ? (["agent", "agentCmd", "direct"] as const) : []),
  ];
}
