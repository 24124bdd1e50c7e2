import { guard } from "../../shell/guard.js";
import { DEFAULT_RESOURCES, type Resources } from "../../shell/resources.js";
import { Blobs, type DocRef } from "../../spine/blobs.js";
import { layerCodeOf, retrievesSkills } from "../agents/layers.js";
import { loadHarness, NO_HARNESS, storeHarness } from "../harness/harness.js";
import { describeForecast } from "../methods/shared/forecast-text.js";
import { modelName, wireOf } from "../models/providers.js";
import { WIRES } from "../models/wires.js";
import { type Contract, isSimulated, type Model, trialsOf } from "../record/contract.js";
import { type Origin, SPLITS } from "../record/design.js";
import { listed } from "../record/words.js";
import { total } from "../stats/sums.js";
import { loadTask, protectionsOf } from "../tasks/task.js";
import { limitRows } from "./limits.js";
import { count, DIRECT, MAX_ROWS, SIMULATED, table } from "./text.js";

/** The most runs that an experiment can make. A user's own method does not say, and counts as none. */
export function plannedRuns(contract: Contract): number {
  switch (contract.method) {
    case "ask":
    case "run":
      return 1;
    case "label-free":
      return (
        contract.batches.flat().length *
        (1 + contract.branches * contract.rounds + (contract.closing ? 0 : contract.maxSamples))
      );
    case "eval":
      return total(trialsOf(contract));
    case "custom":
    case "check":
    case "mine":
      return 0;
    case "compare":
      return 2 * contract.tasks.length * contract.trials;
    case "evolve":
      return contract.limits.maxRuns ?? 0;
    case "probe":
      return total(contract.arms.map(({ runs }) => runs));
    case "matrix":
      return contract.cells.length * contract.runsPerCell;
    case "cohort": {
      const { arms, lineages, generations } = contract;
      const contrasts = {
        fixed: 0,
        fresh: 0,
        ungated: generations - 1,
        "gated-verbatim": generations - 1,
        "gated-rules": generations,
      };
      return lineages * arms.reduce((runs, arm) => runs + generations + contrasts[arm], 0);
    }
  }
}

/** What an experiment will do, under which limits. It is printed before anything is spent. */
export function describePlan(contract: Contract, blobs: Blobs, isResumed = false): string[] {
  const { agent, model, roles, sandbox } = contract;
  const otherRoles = Object.entries(roles).filter(([, own]) => JSON.stringify(own) !== JSON.stringify(model));
  const rows = [
    ["work", describeWork(contract)],
    ...groupRows(contract),
    ...(agent ? [["agent", agent.command ?? agent.name]] : []),
    ...(model ? [["model", describeModel(model)]] : []),
    ...otherRoles.map(([role, own]) => [role, describeModel(own)]),
    ...limitRows(contract, blobs),
    ...harnessRows(contract, blobs),
    ["sandbox", describeSandbox(contract)],
    ["machine", describeResources(sandbox.resources ?? DEFAULT_RESOURCES)],
    ...(sandbox.mounts.length > 0 ? [["mounted", sandbox.mounts.join(", ")]] : []),
    ...(sandbox.systems ? [["systems", listed(sandbox.systems, 3)]] : []),
    ...repositoryRows(contract, blobs),
    ...(contract.method === "probe"
      ? contract.arms.map(({ name, role, model: own }) => [role, `${name}, ${own}`])
      : []),
    ...(contract.method === "matrix"
      ? contract.cells.slice(0, MAX_ROWS).map(({ name, suite, model: own }) => ["cell", `${name}: ${suite}, ${own}`])
      : []),
  ];
  const ahead =
    !isResumed && (contract.method === "compare" || contract.method === "evolve")
      ? describeForecast(contract)
      : { rows: [], warnings: [] };
  return [
    ...table([...rows, ...ahead.rows]),
    ...[...ahead.warnings, ...idleSkills(contract, blobs)].map((warning) => `Warning: ${warning}`),
    ...(contract.method === "probe" ? (contract.caveats ?? []) : []),
    ...(isSimulated(contract) ? [SIMULATED] : []),
  ];
}

function groupRows(contract: Contract): string[][] {
  const units =
    contract.method === "compare"
      ? contract.units
      : contract.method === "evolve"
        ? Object.values(contract.splits).flat()
        : [];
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

function describeWork(contract: Contract): string {
  const tasks = count(contract.tasks.length, "task");
  switch (contract.method) {
    case "run":
      return `one run in ${contract.repository}${contract.writeTests ? ", on tests that it drafts first" : ""}${contract.learn ? ", learning from a green" : ""}`;
    case "ask":
      return "one question, with no judge";
    case "label-free":
      return `${count(contract.batches.flat().length, "task")} in ${contract.batches.length} ${contract.batches.length === 1 ? "batch" : "batches"}, each with ${count(contract.rounds, "round")} of ${contract.branches} proposals, and no verdict before its commit`;
    case "mine":
      return `up to ${count(contract.wanted, "task")} for ${contract.suite}, from ${count(contract.candidates.length, "candidate")}`;
    case "eval":
      return `${tasks}${contract.answers ? ", on answers made elsewhere" : ` x ${count(contract.trials, "trial")}`}: ${count(plannedRuns(contract), "run")}`;
    case "check":
      return `${tasks}, each judged ${contract.repeats} times untouched and with its reference`;
    case "compare": {
      const leftOut =
        contract.leftOut > 0
          ? `; ${contract.leftOut} more are left out, as a champion was trained on them or has them sealed`
          : "";
      return `${tasks} x ${count(contract.trials, "pair")}: at most ${count(plannedRuns(contract), "run")}${leftOut}`;
    }
    case "custom":
      return `the method ${contract.own.name} on ${tasks}, with ${JSON.stringify(contract.params)}`;
    case "probe":
      return `${count(contract.arms.length, "arm")} and ${count(contract.predictions.length, "prediction")}: at most ${count(plannedRuns(contract), "run")}`;
    case "matrix":
      return `${count(contract.cells.length, "evolution")}, each of at most ${count(contract.runsPerCell, "run")} and then its scorecard`;
    case "evolve": {
      const { splits, limits, goal, surfaces } = contract;
      const sizes = SPLITS.map((split) => `${splits[split].length} ${split}`).join(", ");
      return `a ${goal} harness${goal === "better" ? ` at up to ${contract.maxCostRatio} times the seed's cost` : ""}, by edits to its ${surfaces.join(", ")}${contract.pooling ? `, chosen by a ${contract.pooling.selector}` : ""}; ${sizes}; at most ${count(plannedRuns(contract), "run")} and ${count(limits.rounds ?? 0, "proposal")}`;
    }
    case "cohort": {
      const size = `${count(contract.arms.length, "arm")} x ${count(contract.lineages, "lineage")} x ${count(contract.generations, "generation")}`;
      return `${size} on ${tasks}: at most ${count(plannedRuns(contract), "run")} with contrasts; revision ${contract.revision ? `on, inherited as ${contract.inherit}` : "off"}`;
    }
  }
}

function harnessRows(contract: Contract, blobs: Blobs): string[][] {
  const named = (title: string, { label, kind, ancestor }: Origin, harness: DocRef) => {
    const isEmpty = kind !== "none" && harness.doc === storeHarness(NO_HARNESS, new Blobs("", "read")).doc;
    const note = isEmpty
      ? ", EMPTY: no harness file was found there"
      : ancestor
        ? `, the champion of the evolution ${ancestor.head.slice(0, 12)}`
        : "";
    return [title, `${label}: ${describeHarness({ harness }, blobs)}${note}`];
  };
  if (contract.method === "compare")
    return [named("A", contract.origins.a, contract.harness), named("B", contract.origins.b, contract.challenger)];
  if (contract.method === "custom")
    return contract.harnesses.map((each) => ["harness", `${each.name}: ${describeHarness(each, blobs)}`]);
  if (contract.method === "evolve") return [named("seed", contract.origin, contract.harness)];
  return contract.agent && contract.method !== "cohort" ? [["harness", describeHarness(contract, blobs)]] : [];
}

function describeHarness(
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

function describeModel(model: Model): string {
  const [rates] = model.price ?? [];
  const cached = rates && rates.cacheRead !== rates.input ? ` ($${rates.cacheRead} cached)` : "";
  const price = rates ? `$${rates.input} in${cached} and $${rates.output} out per million tokens` : "no price";
  if (model.direct) return `${modelName(model)}, ${price}; ${DIRECT}`;
  return `${modelName(model)}${model.via ? ` through ${model.via}` : ""}${model.providerTools ? ` with its own ${model.providerTools.join(", ")}` : ""}${model.baseUrl && ` at ${model.baseUrl}${WIRES[wireOf(model)].path}`}${model.headers ? ` with the headers ${model.headers.join(", ")}` : ""}, ${price}, ${count(model.maxOutputTokens, "token")} a reply`;
}

function repositoryRows(contract: Contract, blobs: Blobs): string[][] {
  if (contract.method !== "run") return [];
  return contract.tasks.flatMap(({ task: ref }) => {
    const task = loadTask(ref, blobs);
    const { launched } = guard(protectionsOf(task), task.workspace, task.hidden, blobs);
    const rows = [
      ["judge", task.settings.judge ?? ""],
      [
        "protected",
        `tests, runner configuration, dependencies${launched.length > 0 ? `, and what the judge runs: ${listed(launched)}` : ""}`,
      ],
      ["allowed", listed(task.settings.allow ?? [])],
      ["lent", listed(task.dependencies.map(({ path }) => path))],
      ["withheld", listed(contract.withheld)],
    ];
    return rows.filter(([, value]) => value);
  });
}
