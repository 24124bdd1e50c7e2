import { DEFAULT_RESOURCES, type Resources } from "../../shell/resources.js";
import { Blobs, type DocRef } from "../../spine/blobs.js";
import { cliNamed } from "../agents/clis/clis.js";
import { layerCodeOf, retrievesSkills } from "../agents/layers.js";
import { loadHarness, NO_HARNESS, storeHarness } from "../harness/harness.js";
import { modelName, wireOf } from "../models/providers.js";
import { WIRES } from "../models/wires.js";
import { type Contract, isSimulated, type Model } from "../record/contract.js";
import type { Origin, Unit } from "../record/design.js";
import { listed } from "../record/words.js";
import { total } from "../stats/sums.js";
import { loadTask } from "../tasks/task.js";
import { limitRows } from "./limits.js";
import type { Plan } from "./method.js";
import { checkLabel } from "./sections/checks.js";
import { count, DIRECT, SIMULATED, table } from "./text.js";

/** What an experiment will do, under which limits. It is printed before anything is spent. */
export function describePlan(contract: Contract, plan: Plan, blobs: Blobs, isResumed = false): string[] {
  const { agent, model, roles, sandbox, checks } = contract;
  const otherRoles = Object.entries(roles).filter(([, own]) => JSON.stringify(own) !== JSON.stringify(model));
  const rows = [
    ["work", plan.work],
    ...groupRows(plan.units ?? []),
    ...rowsBySide("agent", contract, (side) => side.agent && (side.agent.command ?? side.agent.name)),
    ...rowsBySide("model", contract, (side) => side.model && describeModel(side.model, side.agent?.name)),
    ...otherRoles.map(([role, own]) => [role, describeModel(own, own.via)]),
    ...(contract.outside ?? []).map((role) => [role, "outside: the experiment stops for each of its turns"]),
    ...(checks ? [["checks", listed(checks.list.map(({ name }) => checkLabel(contract, name)))]] : []),
    ...limitRows(contract, plan, blobs),
    ...(plan.harnesses ?? (agent ? [["harness", describeHarness(contract, blobs)]] : [])),
    ["sandbox", describeSandbox(contract)],
    ["machine", describeResources(sandbox.resources ?? DEFAULT_RESOURCES)],
    ...(sandbox.mounts.length > 0 ? [["mounted", sandbox.mounts.join(", ")]] : []),
    ...(sandbox.systems ? [["systems", listed(sandbox.systems, 3)]] : []),
    ...(plan.rows ?? []),
  ];
  const ahead = (isResumed ? undefined : plan.forecast?.()) ?? { rows: [], warnings: [] };
  return [
    ...table([...rows, ...ahead.rows]),
    ...[...ahead.warnings, ...idleSkills(contract, blobs)].map((warning) => `Warning: ${warning}`),
    ...new Set([...(plan.notes ?? []), ...(contract.caveats ?? [])]),
    ...(isSimulated(contract) ? [SIMULATED] : []),
  ];
}

/** One row, or one for each side where they differ. */
function rowsBySide(
  title: string,
  contract: Contract,
  describe: (side: Pick<Contract, "agent" | "model">) => string | null,
): string[][] {
  const a = describe(contract);
  const b = describe(contract.sideB ?? contract);
  if (a === b) return a ? [[title, a]] : [];
  return [
    [`${title} A`, a ?? "none"],
    [`${title} B`, b ?? "none"],
  ];
}

function groupRows(units: readonly Unit[]): string[][] {
  const tasks = total(units.map((unit) => unit.tasks.length));
  return tasks > units.length
    ? [
        [
          "groups",
          `the ${tasks} tasks count as ${units.length} here and in the result, as those of one group are not independent`,
        ],
      ]
    : [];
}

function idleSkills({ harness, tasks: [first] }: Contract, blobs: Blobs): string[] {
  const loaded = loadHarness(harness, blobs);
  const hasSkills = [...loaded.files.keys()].some((path) => path.startsWith("skills/"));
  const retrieves = retrievesSkills(layerCodeOf(loaded, blobs));
  return hasSkills && !retrieves && first && loadTask(first.task, blobs).settings.environment
    ? ["the harness's skills reach an environment only through the layer h5, which is not on."]
    : [];
}

/** A plan's row on a harness that the user named. */
export function harnessRow(title: string, { label, kind, ancestor }: Origin, harness: DocRef, blobs: Blobs): string[] {
  const isEmpty = kind !== "none" && harness.doc === storeHarness(NO_HARNESS, new Blobs("", "read")).doc;
  const note = isEmpty
    ? ", EMPTY: no harness file was found there"
    : ancestor
      ? `, the champion of the evolution ${ancestor.head.slice(0, 12)}`
      : "";
  return [title, `${label}: ${describeHarness({ harness }, blobs)}${note}`];
}

export function describeHarness(
  { harness, ownInstructions }: Pick<Contract, "harness" | "ownInstructions">,
  blobs: Blobs,
): string {
  const { files, rules } = loadHarness(harness, blobs);
  const parts = [
    ownInstructions && "the workspace's own instructions, if any",
    listed([...files.keys()], 3),
    rules.length > 0 && count(rules.length, "rule"),
  ];
  return [harness.doc.slice(0, 12), ...parts].filter(Boolean).join(", ");
}

const describeResources = ({ maxProcesses, maxMemoryMb, maxDiskMb, maxPrintedMb }: Resources): string =>
  `for each agent and judge: ${maxProcesses} processes, ${maxMemoryMb} MB of memory, ${maxDiskMb} MB of disk, ${maxPrintedMb} MB of output`;

function describeSandbox({ sandbox: { kind, judgeNetwork } }: Contract): string {
  if (kind === "off")
    return "off: the code under test can reach this machine (bubblewrap gives one: apt-get install bubblewrap)";
  return judgeNetwork ? `${kind}, with the network open to the judge` : kind;
}

function describeModel(model: Model, agent: string | undefined): string {
  // A CLI chooses its own API.
  const path = cliNamed(agent) ? "" : WIRES[wireOf(model)].path;
  const [rates] = model.price ?? [];
  const cached = rates && rates.cacheRead !== rates.input ? ` ($${rates.cacheRead} cached)` : "";
  const price = rates ? `$${rates.input} in${cached} and $${rates.output} out per million tokens` : "no price";
  if (model.direct) return `${modelName(model)}, ${price}; ${DIRECT}`;
  return `${modelName(model)}${model.via ? ` through ${model.via}` : ""}${model.providerTools ? ` with its own ${model.providerTools.join(", ")}` : ""}${model.baseUrl && ` at ${model.baseUrl}${path}`}${model.headers ? ` with the headers ${model.headers.join(", ")}` : ""}, ${price}, ${count(model.maxOutputTokens, "token")} a reply`;
}
