import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { isWithin } from "../../shell/toolchains.js";
import type { Blobs } from "../../spine/blobs.js";
import type { AgentDefinition } from "../agents/definition.js";
import { requireGuests } from "../agents/guest-check.js";
import { AGENTS, agentNamed, agentsWith } from "../agents/registry.js";
import { flagsOfAgentsWith, type Need, needsOf, requireAgent } from "../agents/requirements.js";
import { readHarness } from "../harness/folder.js";
import { hasOnlyOurCode } from "../harness/guests.js";
import { type Harness, NO_HARNESS, storeHarness, withoutLayers } from "../harness/harness.js";
import { LAYERS_FILE } from "../harness/layers.js";
import { cliLayoutOf } from "../harness/layouts.js";
import { InputError } from "../input/error.js";
import { bundled, orBundled } from "../input/files.js";
import { isHosted, modelName } from "../models/providers.js";
import { type Contract, type Limits, type Model, modelsOf, NO_TOKEN_CAP, type Role } from "../record/contract.js";
import { flagOf } from "../settings/flag-name.js";
import { repositoryInstructions } from "../tasks/own-instructions.js";
import { RULES } from "../tasks/rules/rules.js";
import { Installer, sandboxForSetUp } from "../tasks/set-up.js";
import { suiteRoot } from "../tasks/suite.js";
import { storeTask, type TaskContent } from "../tasks/task.js";
import { resolveAgentAndModels } from "./agent-and-models.js";
import { chooseSandbox } from "./choose-sandbox.js";
import { isExperiment } from "./folder.js";
import { DEFAULTS, type Settings } from "./settings.js";

/** Where a contract is drawn up: the new experiment's folder, and its blobs. */
export interface DraftContext {
  readonly dir: string;
  readonly blobs: Blobs;
  /** Undefined in a dry run, which starts nothing. */
  readonly interrupt?: AbortSignal;
  /** Workers will run it, so this machine needs no key and no CLI. */
  readonly isQueued?: boolean;
}

export interface Draft {
  readonly name: string;
  readonly settings: Settings;
  /** The method's own defaults. A null agent is a method that runs none. */
  readonly agent: AgentDefinition | null;
  readonly attempts: number;
  readonly roles?: readonly Role[];
  /** The folder that the tasks come from, to be kept out of the sandbox's sight. */
  readonly source: string;
  readonly tasks: Iterable<TaskContent>;
  /** With no harness given, take the instructions of the repository that the command was given in. */
  readonly usesRepository?: boolean;
  /** In place of the one that the settings name. */
  readonly harness?: Harness;
  /** The others that will run. */
  readonly rivals?: readonly Harness[];
  /** Of the method itself. */
  readonly need?: Need | undefined;
  /** Makes the harness to run from the one that was given. */
  readonly inherit?: ((given: Harness) => Harness) | undefined;
}

/** Settles the part of a contract that all methods share. Whatever is wrong with the input is found here. */
export async function freeze(draft: Draft, context: DraftContext): Promise<Omit<Contract, "method">> {
  const { name, settings, source, inherit = (given) => given } = draft;
  const { dir, blobs } = context;
  const isBundled = isWithin(realpathSync(bundled("tasks")), realpathSync(source));
  const files =
    !settings.harness && draft.usesRepository && !isBundled
      ? await repositoryInstructions(".", blobs, cliLayoutOf(settings.agent))
      : NO_HARNESS.files;
  const given =
    draft.harness ?? inherit(settings.harness ? harnessAt(settings.harness, blobs) : { ...NO_HARNESS, files });
  const harness = withoutLayers(given, settings.layersOff ?? []);
  const contents = [...draft.tasks];
  const harnesses = [harness, ...(draft.rivals ?? [])];
  if (settings.layersOff && !harness.files.has(LAYERS_FILE))
    throw new InputError(`--layers-off: the harness has no ${LAYERS_FILE}.`);
  for (const each of harnesses) await requireGuests(each, blobs);
  const needs = [...(draft.need ? [draft.need] : []), ...needsOf(harnesses, contents)];
  const hasCustomer = draft.agent && contents.some((task) => task.settings.customer);
  const isMonitored =
    draft.agent &&
    (settings.monitor ?? Boolean(settings.monitorModel ?? settings.monitorBaseUrl ?? settings.roles?.monitor));
  const needed: Role[] = [
    ...(draft.roles ?? []),
    ...(hasCustomer ? ["customer" as const] : []),
    ...(isMonitored ? ["monitor" as const] : []),
  ];
  const [fitting] = needs[0] ? agentsWith(needs[0].feature) : [];
  const { agent, model, roles } = await resolveAgentAndModels(
    settings,
    draft.agent && (fitting ?? draft.agent),
    needed,
  );
  const definition = agentNamed(agent?.name);
  requireAgent(agent, needs);
  if (isMonitored && !definition?.supports?.includes("monitor"))
    throw new InputError(`A monitor reviews the actions of ${flagsOfAgentsWith("monitor")}. Name one.`);
  const models = modelsOf({ model, roles });
  const limits = { ...limitsOf(draft, models), ...agentLimitsOf(settings, definition) };

  const startsNothing = ({ settings: { judge, setup, environment } }: TaskContent) =>
    !judge &&
    !setup &&
    (environment ? typeof environment === "string" && environment !== "shell" : !definition?.needs.sandbox);
  const isInert = contents.every(startsNothing);
  const isOurs =
    isBundled &&
    harnesses.every(({ files: own }) => hasOnlyOurCode(own, blobs)) &&
    models.every(({ provider }) => provider === "sim");
  const isHarmless =
    (!definition || definition.runsAs === "built-in") && models.every(({ via }) => !via) && (isInert || isOurs);
  const systems = [...new Set(contents.flatMap(({ settings: { root, python } }) => root ?? python ?? []))];
  const sandbox = {
    ...(await chooseSandbox(settings, isHarmless)),
    hidden: [relative(dir, suiteRoot(source))],
    ...(systems.length > 0 && { systems }),
  };
  const placed = contents.find(({ settings: { root, workdir } }) => root ?? workdir);
  if (placed && sandbox.kind !== "bubblewrap")
    throw new InputError(`${placed.id}: it names a "root" or a "workdir", and only bubblewrap can give it one.`);
  const caveats = [...new Set(contents.flatMap(({ settings: { rule } }) => (rule && RULES[rule].caveat) ?? []))];
  return {
    version: 1,
    name,
    seed: settings.seed ?? DEFAULTS.seed,
    agent,
    model,
    roles,
    limits,
    sandbox,
    harness: storeHarness(harness, blobs),
    // A mined workspace's instructions are those of some old commit, and nobody's harness.
    ownInstructions:
      !settings.harness && !draft.harness && files.size === 0 && contents.every((task) => !task.settings.base),
    ...(cliLayoutOf(agent?.name) && { keepsCliFiles: true }),
    tasks: await storeTasks(contents, draft, sandbox, context),
    ...(caveats.length > 0 && { caveats }),
  };
}

/** Every file of a harness is optional, so an experiment's folder would be read as an empty one, and scored. */
function harnessAt(name: string, blobs: Blobs): Harness {
  const path = orBundled(name);
  if (name !== "none" && isExperiment(path))
    throw new InputError(
      `${name}: it is an experiment, and this command takes a harness. Write an evolution's champion out with "ralph apply ${name} --to FOLDER".`,
    );
  return readHarness(path, blobs);
}

/** Each task with the command line's protections, and with its dependencies installed. */
async function storeTasks(
  tasks: readonly TaskContent[],
  { settings, source }: Draft,
  sandbox: Contract["sandbox"],
  { blobs, interrupt }: DraftContext,
): Promise<Contract["tasks"]> {
  const { protect = [], allow = [] } = settings;
  const installer = new Installer(suiteRoot(source), blobs);
  const stored: Contract["tasks"] = [];
  for (const task of tasks) {
    const own = task.settings;
    const installed =
      own.setup && interrupt
        ? await installer.install(task, sandboxForSetUp(sandbox), interrupt)
        : { dependencies: [] };
    if ("failure" in installed) throw new InputError(`${task.id}: its set-up command failed: ${installed.failure}`);
    const merged = { ...own, protect: [...(own.protect ?? []), ...protect], allow: [...(own.allow ?? []), ...allow] };
    stored.push({
      id: task.id,
      task: storeTask(
        { ...task, settings: merged, dependencies: [...task.dependencies, ...installed.dependencies] },
        blobs,
      ),
      tags: own.tags,
      group: own.group,
    });
  }
  return stored;
}

/** Another agent's settings are refused, as they would do nothing. */
function agentLimitsOf(settings: Settings, agent: AgentDefinition | undefined): Partial<Limits> {
  for (const other of agent ? AGENTS.filter((each) => each !== agent) : []) {
    const keys = Object.keys(other.settings?.shape ?? {});
    if (keys.some((key) => settings[key as keyof Settings] !== undefined))
      throw new InputError(`${keys.map(flagOf).join(", ")} are limits of --agent ${other.name}.`);
  }
  return agent?.limits?.(settings) ?? {};
}

export function limitsOf(
  { settings, attempts }: Pick<Draft, "settings" | "attempts">,
  models: readonly Model[],
): Limits {
  const unpriced = models.filter(({ price }) => !price);
  const wantsDollars = settings.maxUsd !== undefined || settings.runMaxUsd !== undefined;
  // Under the default dollar cap, a model that someone bills for needs a price too, unless a token cap was chosen.
  const billed = unpriced.length < models.length || unpriced.some(isHosted);
  if (unpriced[0] && (wantsDollars || (billed && settings.maxTokens === undefined))) {
    throw new InputError(
      `The price of ${modelName(unpriced[0])} is not known, so a dollar cap cannot hold. Set it with ${unpriced[0] === models[0] ? "--price" : 'that role\'s own flag or "price", as'} IN,OUT[,CACHE_READ[,CACHE_WRITE]] in dollars per million tokens, or cap tokens alone with --max-tokens. A newer table may have it: run "npm update @pydantic/genai-prices" where ralph is installed.`,
    );
  }
  const costsMoney = ({ price }: Model) => price?.every(({ input, output }) => input > 0 || output > 0);
  const isHeldByDollars = models.length > 0 && models.every(costsMoney);
  return {
    attempts: settings.attempts ?? attempts,
    turns: settings.turns ?? DEFAULTS.turns,
    timeoutS: settings.timeout ?? DEFAULTS.timeout,
    judgeTimeoutS: settings.judgeTimeout ?? null,
    retryS: settings.retryFor ?? DEFAULTS.retryFor,
    maxUsd: unpriced.length > 0 ? null : (settings.maxUsd ?? DEFAULTS.maxUsd),
    maxTokens: settings.maxTokens ?? (isHeldByDollars ? NO_TOKEN_CAP : DEFAULTS.maxTokens),
    runMaxUsd: settings.runMaxUsd ?? null,
    runMaxTokens: settings.runMaxTokens ?? (isHeldByDollars ? null : DEFAULTS.runMaxTokens),
  };
}
