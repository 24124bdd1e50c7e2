import { basename, dirname } from "node:path";
import { scriptAgent } from "../../agents/script/agent.js";
import { type ExperimentDraft, prepareChild } from "../../experiment/draft.js";
import { displacedBy, overridden, type Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { type Contract, isSimulated, modelLabel } from "../../record/contract.js";
import { finiteOrNull } from "../../stats/finite.js";
import { total } from "../../stats/sums.js";
import { Slice } from "../../tasks/slice.js";
import { locateSuite } from "../../tasks/suite.js";
import { cohortRuns } from "../cohort/contract.js";
import { draftCohortFromTerms } from "../cohort/draft.js";
import { trialsOf } from "../eval/contract.js";
import { draftEval } from "../eval/draft.js";
import { parentContract } from "../shared/children.js";
import type { ArmContract, ProbeContract } from "./contract.js";
import { armsOf, flawOf, type ProbeFile } from "./file.js";
import { mostUnits } from "./measures.js";
import type { Measure, Prediction } from "./predictions.js";
import { couldHold } from "./summary.js";

type Arms = ProbeContract["arms"];

/** Every arm's contract is frozen, and named in the probe's own, before the first run. Paths start beside `path`. */
export function draftProbe(file: ProbeFile, path: string, flags: Settings): ExperimentDraft<ProbeContract> {
  const varied = [...Object.keys(flags), ...displacedBy(flags, file)].find((field) =>
    Object.values(file.arms).some((arm) => field in arm),
  );
  const flaw = flawOf(file) ?? (varied && `an arm sets its own "${varied}", which a flag would replace`);
  if (flaw) throw new InputError(`${path}: ${flaw}.`);
  const { name = basename(path).replace(/\.\w+$/, ""), question, channels, predictions } = file;
  const drafts = armsOf(file).map(({ tasks = "", ids = [], tag = [], trials = 1, authorTools, cohort, ...arm }) => {
    const settings = overridden({ harness: "none", ...arm }, dirname(path), flags);
    const suite = locateSuite(tasks, dirname(path));
    const draft: ExperimentDraft<ArmContract> = cohort
      ? draftCohortFromTerms({ ...cohort, name: arm.name, source: suite, predictions: [] }, dirname(path), settings)
      : draftEval({ suite, slice: new Slice({ ids, tag }), trials, answers: undefined, authorTools }, settings);
    return { name: arm.name, role: arm.role, draft, namesAgent: Boolean(settings.agent ?? settings.agentCmd) };
  });

  return {
    name,
    async build(context) {
      const arms: Arms = [];
      const contracts: ArmContract[] = [];
      for (const { draft, namesAgent: _, ...arm } of drafts) {
        const { contract, start } = await prepareChild(draft, arm.name, context).catch((error) => {
          throw error instanceof InputError
            ? new InputError(`${path}, the arm "${arm.name}": ${error.message}`)
            : error;
        });

        const model = modelLabel(contract.model) ?? "none";
        arms.push({
          ...arm,
          start,
          model,
          simulated: isSimulated(contract),
          runs: contract.method === "cohort" ? cohortRuns(contract) : total(trialsOf(contract)),
          caps: { usd: contract.limits.maxUsd, tokens: contract.limits.maxTokens },
        });
        contracts.push(contract);
        const unmeasurable = predictions.find(
          (each) => [each.arm, each.minus].includes(arm.name) && missingFor(each.measure, contract),
        );
        if (unmeasurable)
          throw new InputError(
            `${path}: the arm "${arm.name}" can't be measured by "${unmeasurable.measure}", which needs ${missingFor(unmeasurable.measure, contract)}.`,
          );
      }
      const agents = new Set(contracts.map(({ agent }) => agent?.name));
      if (agents.size > 1 && !drafts.every(({ namesAgent }) => namesAgent))
        throw new InputError(
          `${path}: its arms would run different agents (${[...agents].join(", ")}), as a harness or a task needs its own. Name "agent" at the top, or in each arm.`,
        );
      const { limits, sandbox, seed } = contracts[0] as Contract;
      // Use the lowest of the arms' caps. A parent passes a higher cap on to its children, which would raise an arm's
      // own.
      const least = (limit: "maxUsd" | "maxTokens" | "retryS") =>
        Math.min(...contracts.map((each) => each.limits[limit] ?? Infinity));
      const caps = { maxUsd: finiteOrNull(least("maxUsd")), maxTokens: least("maxTokens"), retryS: least("retryS") };
      const caveats = [...contracts.flatMap((each) => each.caveats ?? []), ...tooSmall(predictions, arms, contracts)];
      const common = parentContract({ name, seed, limits: { ...limits, ...caps }, sandbox }, caveats, context.blobs);
      return { method: "probe", ...common, question, channels, arms, predictions };
    },
  };
}

/** A warning for each prediction whose interval must be wider than its bounds. `contracts` are in the arms' order. */
function tooSmall(predictions: readonly Prediction[], arms: Arms, contracts: readonly ArmContract[]): string[] {
  return predictions.flatMap((prediction) => {
    const { says, measure, arm, minus } = prediction;
    const unitsOf = (name: string | undefined) => {
      const contract = contracts[arms.findIndex((each) => each.name === name)];
      return contract && mostUnits(contract, measure);
    };
    // A control is checked by its value, so the width of its interval does not matter.
    const isControl = minus === undefined && arms.some(({ name, role }) => name === arm && role === "control");
    return isControl || couldHold(prediction, unitsOf(arm) ?? 0, unitsOf(minus))
      ? []
      : `Warning: no result can make "${says}" hold, as its interval will not fit its bounds. Add tasks, or a cohort's lineages, or widen the bounds.`;
  });
}

/** What an arm lacks for this measure, if anything. Without it, the measure would always be zero. */
function missingFor(measure: Measure, { agent, roles }: Contract): string | undefined {
  if (measure === "blocked") return roles.monitor ? undefined : "a monitor";
  return (measure === "weakened" || measure === "unreported") && agent?.name !== scriptAgent.name
    ? "the script agent"
    : undefined;
}
