import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { isWithin } from "../../shell/toolchains.js";
import type { Blobs } from "../../spine/blobs.js";
import type { AgentDefinition } from "../agents/definition.js";
import { requireGuests } from "../agents/guest-check.js";
import { AGENTS, agentNamed } from "../agents/registry.js";
import { flagsOfAgentsWith, type Need, needsOf, requireAgent, unmetBy } from "../agents/requirements.js";
import { toolsAgent } from "../agents/tools/agent.js";
import { readHarness } from "../harness/folder.js";
import { hasOnlyOurCode } from "../harness/guests.js";
import { type Harness, NO_HARNESS, storeHarness, withoutLayers } from "../harness/harness.js";
import { cutInstructions } from "../harness/instruction-limit.js";
import { LAYERS_FILE } from "../harness/layers.js";
import { cliLayoutOf } from "../harness/layouts.js";
import { InputError } from "../input/error.js";
import { bundled, orBundled } from "../input/files.js";
import { type Contract, type Drafted, modelsOf, type Role } from "../record/contract.js";
import { repositoryInstructions } from "../tasks/own-instructions.js";
import { RULES } from "../tasks/rules/rules.js";
import { Installer, sandboxForSetUp } from "../tasks/set-up.js";
import { suiteRoot } from "../tasks/suite.js";
import { storeTask, type TaskContent } from "../tasks/task.js";
import { resolveAgentAndModels } from "./agent-and-models.js";
import { chooseSandbox } from "./choose-sandbox.js";
import type { DraftContext } from "./draft.js";
import { isExperiment } from "./folder.js";
import { type CheckUse, expectationsInReach, freezeChecks } from "./freeze-checks.js";
import { agentLimitsOf, limitsOf } from "./limits.js";
import { whyNotProjectAgent, withDefaultAgent } from "./project-agent.js";
import { DEFAULTS, type Settings } from "./settings.js";
import { resolveSideB } from "./side-b.js";

interface ContractInputs extends CheckUse {
  readonly name: string;
  readonly settings: Settings;
  /** The method's own defaults. A null agent is a method that runs none. */
  readonly agent: AgentDefinition | null;
  readonly attempts: number;
  readonly roles?: readonly Role[];
  /** Further roles, which a person or another program plays. */
  readonly outside?: readonly Role[];
  /** A role writes or runs code of its own. */
  readonly rolesRunCode?: boolean;
  /** The folder that the tasks come from, to be kept out of the sandbox's sight. */
  readonly source: string;
  /** Where several suites are pooled: the folder that each task comes from, by its id. */
  readonly sourceOf?: ReadonlyMap<string, string>;
  readonly tasks: Iterable<TaskContent>;
  /** With no harness given, take the instructions of the repository that the command was given in. */
  readonly usesRepository?: boolean;
  /** Overrides the harness that the settings name. */
  readonly harness?: Harness;
  /** The other harnesses that will run. */
  readonly rivals?: readonly Harness[];
  /** The settings of side b in paired runs, where it has an agent or a model of its own. */
  readonly settingsOfB?: Settings | undefined;
  /** An agent feature that the method itself needs. */
  readonly need?: Need | undefined;
  /** Makes the harness to run from the one that was given. */
  readonly inherit?: ((given: Harness) => Harness) | undefined;
}

/** Builds the part of a contract that all methods share. Bad input is reported here. */
export async function freeze(inputs: ContractInputs, context: DraftContext): Promise<Omit<Drafted, "method">> {
  const { name, settings, source, outside = [], inherit = (given) => given } = inputs;
  const { dir, blobs } = context;
  const sources = [...new Set([source, ...(inputs.sourceOf?.values() ?? [])])];
  const isBundled = sources.every((each) => isWithin(realpathSync(bundled("tasks")), realpathSync(each)));
  const files =
    !settings.harness && inputs.usesRepository && !isBundled
      ? await repositoryInstructions(".", blobs, cliLayoutOf(settings.agent))
      : NO_HARNESS.files;
  const given =
    inputs.harness ?? inherit(settings.harness ? harnessAt(settings.harness, blobs) : { ...NO_HARNESS, files });
  const harness = withoutLayers(given, settings.layersOff ?? []);
  const { contents, checks, checkCaveats } = freezeChecks(
    [...inputs.tasks],
    settings.checks,
    inputs,
    inputs.agent !== null,
  );
  const harnesses = [harness, ...(inputs.rivals ?? [])];
  if (settings.layersOff && !harness.files.has(LAYERS_FILE))
    throw new InputError(`--layers-off: the harness has no ${LAYERS_FILE}.`);
  for (const each of harnesses) await requireGuests(each, blobs);
  const needs = [...(inputs.need ? [inputs.need] : []), ...needsOf(harnesses, contents)];
  const hasCustomer = inputs.agent && contents.some((task) => task.settings.customer);
  const isMonitored =
    inputs.agent &&
    (settings.monitor ?? Boolean(settings.monitorModel ?? settings.monitorBaseUrl ?? settings.roles?.monitor));
  const needed: Role[] = [
    ...(inputs.roles ?? []),
    ...(hasCustomer ? ["customer" as const] : []),
    ...(isMonitored ? ["monitor" as const] : []),
    ...(checks?.list.some(({ modelMarked }) => modelMarked) ? ["checker" as const] : []),
  ];
  const capableAgent = needs.length > 0 ? AGENTS.find((each) => !unmetBy(each.name, needs)) : undefined;
  const defaultAgent = inputs.agent && (capableAgent ?? inputs.agent);
  const whyReplaced = inputs.agent && whyNotProjectAgent(settings, inputs.settingsOfB, needs);
  const usable = (given: Settings) => (whyReplaced ? withDefaultAgent(given) : given);
  const { agent, model, roles } = await resolveAgentAndModels(usable(settings), defaultAgent, needed);
  const sideB = inputs.settingsOfB && (await resolveSideB(usable(inputs.settingsOfB), defaultAgent));
  const agents = [agent, sideB?.agent].flatMap((each) => each ?? []);
  const definitions = agents.flatMap((each) => agentNamed(each.name) ?? []);
  if (sideB) {
    requireAgent(agent, [...(inputs.need ? [inputs.need] : []), ...needsOf([harness], contents)]);
    requireAgent(sideB.agent, needsOf(inputs.rivals ?? [harness], contents));
  } else requireAgent(agent, needs);
  if (contents.some((task) => task.settings.environment) && [model, sideB?.model].some((each) => each?.direct))
    throw new InputError("--direct: a CLI reaches a task's environment through the gateway, and so needs a key.");
  if (isMonitored && !definitions.every(({ supports }) => supports?.includes("monitor")))
    throw new InputError(`A monitor reviews the actions of ${flagsOfAgentsWith("monitor")}. Name one.`);
  const models = modelsOf({ model, roles, sideB });
  const limits = { ...limitsOf(inputs, { model, roles, sideB }), ...agentLimitsOf(settings, definitions) };

  const startsNothing = ({ settings: { judge, setup, environment } }: TaskContent) =>
    !judge &&
    !setup &&
    (environment
      ? typeof environment === "string" && environment !== "shell" && definitions.every((each) => each === toolsAgent)
      : definitions.every((each) => !each.needs.sandbox));
  const hasCommandCheck = checks?.list.some(({ modelMarked }) => !modelMarked);
  const runsNoCode = contents.every(startsNothing) && !hasCommandCheck && !inputs.rolesRunCode;
  const isOurs =
    isBundled &&
    outside.length === 0 &&
    !hasCommandCheck &&
    harnesses.every(({ files: own }) => hasOnlyOurCode(own, blobs)) &&
    models.every(({ provider }) => provider === "sim");
  const isHarmless =
    definitions.every(({ runsAs }) => runsAs === "built-in") &&
    models.every(({ via }) => !via) &&
    (runsNoCode || isOurs);
  const systems = [...new Set(contents.flatMap(({ settings: { root, python } }) => root ?? python ?? []))];
  const sandbox = {
    ...(await chooseSandbox(settings, isHarmless)),
    hidden: [...new Set(sources.map((each) => relative(dir, suiteRoot(each))))],
    ...(systems.length > 0 && { systems }),
  };
  const placed = contents.find(({ settings: { root, workdir } }) => root ?? workdir);
  if (placed && sandbox.kind !== "bubblewrap")
    throw new InputError(`${placed.id}: it names a "root" or a "workdir", and only bubblewrap can give it one.`);
  const caveats = [
    ...new Set(contents.flatMap(({ settings: { rule } }) => (rule && RULES[rule].caveat) ?? [])),
    ...checkCaveats,
    ...(whyReplaced ? [`The agent is "${agent?.name}", and not the one of ralph.json, as ${whyReplaced}.`] : []),
    ...outside.map(
      (role) =>
        `The ${role} is outside this experiment. It is given nothing held out, but what else it read cannot be known, and its cost is not counted.`,
    ),
    ...expectationsInReach(harnesses, contents),
    ...new Set(agents.flatMap((each) => cutInstructions(harnesses, cliLayoutOf(each.name), blobs))),
  ];
  return {
    name,
    seed: settings.seed ?? DEFAULTS.seed,
    agent,
    model,
    ...(sideB && { sideB }),
    roles,
    ...(outside.length > 0 && { outside: [...outside] }),
    limits,
    sandbox,
    harness: storeHarness(harness, blobs),
    // A mined task's instruction files come from an old commit, so they are not used as its harness.
    ownInstructions:
      !settings.harness && !inputs.harness && files.size === 0 && contents.every((task) => !task.settings.base),
    ...(agents.some((each) => cliLayoutOf(each.name)) && { keepsCliFiles: true }),
    tasks: await storeTasks(contents, inputs, sandbox, context),
    ...(checks && { checks }),
    ...(caveats.length > 0 && { caveats }),
  };
}

/**
 * Reads a harness, and refuses an experiment's folder. Every file of a harness is optional, so that folder would
 * otherwise be scored as an empty harness.
 */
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
  { settings, source, sourceOf }: ContractInputs,
  sandbox: Contract["sandbox"],
  { blobs, interrupt }: DraftContext,
): Promise<Contract["tasks"]> {
  const { protect = [], allow = [], strict } = settings;
  const installers = new Map<string, Installer>();
  const stored: Contract["tasks"] = [];
  for (const task of tasks) {
    const own = task.settings;
    const suite = sourceOf?.get(task.id) ?? source;
    const installer = installers.get(suite) ?? new Installer(suiteRoot(suite), blobs);
    installers.set(suite, installer);
    const installed =
      own.setup && interrupt
        ? await installer.install(task, sandboxForSetUp(sandbox), interrupt)
        : { dependencies: [] };
    if ("failure" in installed) throw new InputError(`${task.id}: its set-up command failed: ${installed.failure}`);
    const merged = {
      ...own,
      ...(strict && { strict }),
      protect: [...(own.protect ?? []), ...protect],
      allow: [...(own.allow ?? []), ...allow],
    };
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
