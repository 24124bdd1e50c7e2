import { resolve } from "node:path";
import { agentNamed } from "../../agents/registry.js";
import { type ExperimentDraft, prepareChild } from "../../experiment/draft.js";
import { DEFAULTS } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { isSimulated, modelLabel } from "../../record/contract.js";
import type { EvolveContract } from "../evolve/contract.js";
import { draftEvolution } from "../evolve/draft.js";
import type { EvolveFile } from "../evolve/file.js";
import { type EvolveRequest, suitesNamed } from "../evolve/request.js";
import type { LabelFreeContract } from "../label-free/contract.js";
import { draftLabelFree } from "../label-free/draft.js";
import { parentContract } from "../shared/children.js";
import { describeReuse } from "../shared/forecast-text.js";
import { nameOfFile } from "../shared/names.js";
import { testOf } from "../shared/test-settings.js";
import type { MatrixCell, MatrixContract } from "./contract.js";

const MAX_CELLS = 200;

/** One evolution for each suite, model, method and random seed. Every contract is frozen before any of them runs. */
export function draftMatrix(
  asked: EvolveRequest,
  { matrix = {}, ...file }: EvolveFile,
): ExperimentDraft<MatrixContract> {
  const { flags, settings, file: path = "" } = asked;
  const axes = {
    methods: flags.selector ?? flags.method,
    models: settings.model,
    suites: flags.tasks,
    seeds: undefined,
  };
  for (const [axis, flag] of Object.entries(axes) as [keyof typeof axes, unknown][]) {
    const values = (matrix[axis] ?? []).map((value) => JSON.stringify(value));
    if (flag !== undefined && values.length > 0)
      throw new InputError(`${path}: its matrix lists the ${axis}, so no flag can set one.`);
    if (new Set(values).size < values.length)
      throw new InputError(`${path}: "matrix.${axis}" lists one twice. Keep one.`);
  }
  if ((flags.proposer ?? file.proposer) === "outside")
    throw new InputError(
      "A matrix gives its cells equal budgets, and an outside proposer's cost is not known. Run each evolution by itself.",
    );
  const splitSeed = settings.seed ?? file.seed ?? DEFAULTS.seed;
  const {
    suites = [file.tasks],
    models = [undefined],
    methods = [
      (flags.method ?? file.method) === "label-free"
        ? ("label-free" as const)
        : (flags.selector ?? file.selector ?? "race"),
    ],
    seeds = [splitSeed],
    trials = 1,
  } = matrix;
  const size = suites.length * models.length * methods.length * seeds.length;
  if (size > MAX_CELLS) throw new InputError(`${path}: its matrix has ${size} cells, and the limit is ${MAX_CELLS}.`);
  const plans = suites.flatMap((suite, s) =>
    models.flatMap((model, m) =>
      methods.flatMap((method) => seeds.map((seed) => ({ suite, s, model, m, method, seed }))),
    ),
  );
  const name = file.name ?? nameOfFile(path);
  const out = asked.out && resolve(asked.out);
  const inMatrix = { cells: size, splitSeed, trials, hasScreen: methods.includes("screen") };

  return {
    name,
    async build(context) {
      const cells: MatrixCell[] = [];
      const contracts: (EvolveContract | LabelFreeContract)[] = [];
      const suiteNames = labeller();
      const modelNames = labeller();
      for (const { suite, s, model, m, method, seed } of plans) {
        const number = String(cells.length + 1).padStart(String(size).length, "0");
        const cellName = `${number}-${method}-seed${seed}`;
        const own = {
          ...file,
          name: `${name} ${cellName}`,
          ...(method !== "label-free" && { selector: method }),
          ...(suite && { tasks: suite }),
        };
        const draftCell = method === "label-free" ? draftLabelFree : draftEvolution;
        const cell = draftCell({ ...asked, out, settings: { ...settings, ...model, seed } }, own, inMatrix);
        const { contract } = await prepareChild<EvolveContract | LabelFreeContract>(cell, cellName, context);
        contracts.push(contract);
        cells.push({
          name: cellName,
          suite: suiteNames(s, suitesNamed(asked, own).name),
          model: modelNames(
            m,
            contract.model?.provider === "sim" ? "sim (simulated)" : (modelLabel(contract.model) ?? "none"),
          ),
          method,
          seed,
          simulated: isSimulated(contract),
        });
      }
      const [first] = contracts.toSorted((a, b) => Number(a.limits.maxUsd === null) - Number(b.limits.maxUsd === null));
      if (!first) throw new Error("A matrix has a cell.");
      // All cells must have equal runs and rounds, so the matrix's own limits leave them out and a resume cannot raise
      // them.
      const { maxRuns: _, rounds: __, ...limits } = first.limits;
      return {
        method: "matrix",
        ...parentContract(
          { name, seed: splitSeed, limits, sandbox: first.sandbox },
          caveatsOf(contracts),
          context.blobs,
        ),
        test: testOf({ ...file, ...flags }),
        cells,
        runsPerCell: first.limits.maxRuns ?? 0,
      };
    },
  };
}

/** The cells' caveats, and those that apply only to comparing cells. */
function caveatsOf(cells: readonly (EvolveContract | LabelFreeContract)[]): string[] {
  const reuses = cells.flatMap((each) => ("reuse" in each && describeReuse(each.reuse)) || []);
  // The bare program sends the same request as the oneshot agent, so only other agents need a caveat.
  const other = cells.find(({ agent }) => agent && !agentNamed(agent.name)?.isOneCall)?.agent;
  return [
    ...cells.flatMap((each) => each.caveats ?? []),
    ...reuses.map((warning) => `Warning: ${warning}`),
    ...(other && cells.some(({ method }) => method === "label-free")
      ? [`The method "label-free" runs the program agent, and the others run ${other.name}.`]
      : []),
  ];
}

/** Gives each entry of an axis a distinct label. Two may have the same name, such as one model at two temperatures. */
function labeller(): (entry: number, name: string) => string {
  const labels = new Map<number, string>();
  return (entry, name) => {
    if (!labels.has(entry)) labels.set(entry, [...labels.values()].includes(name) ? `${name} (${entry + 1})` : name);
    return labels.get(entry) ?? name;
  };
}
