import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import { needsOf } from "../../agents/requirements.js";
import { toolsAgent } from "../../agents/tools/agent.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import { SURFACES, type Surface } from "../../harness/edits.js";
import { PROGRAM_FILE } from "../../harness/guests.js";
import { LAYERS_FILE } from "../../harness/layers.js";
import { InputError } from "../../input/error.js";
import { bundled } from "../../input/files.js";
import { readJson } from "../../input/json.js";
import { isCheckMetric } from "../../record/checks.js";
import type { Drafted } from "../../record/contract.js";
import { idsOf, type Origin, SPLITS } from "../../record/design.js";
import { fromEarlierOnSplits, requireTasksIn, splitsWithInherited } from "../shared/inherited-splits.js";
import { testOf } from "../shared/test-settings.js";
import { type EvolveContract, Profile, worksInFolder } from "./contract.js";
import type { EvolveFile } from "./file.js";
import { heldBackOf } from "./forecast.js";
import { FOLDER_RECIPE, FOLDER_SIZES, POOLED_SIZES, POOLING, PROFILE, RECIPE, SIZES } from "./recipe.js";
import { DEFAULT_RUNS, type EvolveRequest, type InMatrix, resolveRequest } from "./request.js";

export function draftEvolution(
  command: EvolveRequest,
  file: EvolveFile,
  matrix?: InMatrix,
): ExperimentDraft<EvolveContract> {
  const { flags, out } = command;
  const asked = { ...file, ...flags };
  const { goal = "better", gate = "exact", selector = "race", alpha = 0.05, margin = 0.1 } = asked;
  const candidates = (asked.candidates ?? 1) * (matrix?.cells ?? 1);
  const proposer =
    asked.proposer === "outside" || asked.proposer === "call" ? asked.proposer : asked.proposer && "agent";
  const isInFolder = worksInFolder({ proposer });
  if (!matrix && (asked.batch ?? asked.branches ?? asked.maxSamples))
    throw new InputError('"batch", "branches" and "maxSamples" belong to the method "label-free".');
  if (goal === "cheaper" && selector !== "race")
    throw new InputError(`The selector "${selector}" counts greens, so the goal "cheaper" needs the selector "race".`);
  if (isCheckMetric(asked.metric) && (selector !== "race" || matrix))
    throw new InputError(
      `--metric ${asked.metric}: ${matrix ? "a matrix" : `the selector "${selector}"`} cannot search for a check. Use the selector "race", or the metric green or score.`,
    );
  if (selector === "screen" && asked.surfaces?.some((surface) => !SCREENED.includes(surface)))
    throw new InputError(
      'The selector "screen" changes one layer at a time, so its surfaces are "layers" and "skills".',
    );
  if (asked.surfaces?.includes("program") && asked.surfaces.includes("layers"))
    throw new InputError('No agent has both layers and a program. Leave "layers" or "program" out of the surfaces.');
  if (goal === "cheaper" && gate === "bootstrap")
    throw new InputError(
      'The goal "cheaper" needs the gate "exact" or "betting": the bootstrap cannot show that a harness is no worse.',
    );
  const { suites, name, folder, settings, readStartingHarness } = resolveRequest(command, file, "evolve");
  const profile = asked.profile ? profileNamed(asked.profile, flags.profile ? "." : folder) : PROFILE;

  return {
    name,
    async build(context) {
      const initial = await readStartingHarness(context);
      const { harness, origin } = initial;
      const pooled = suites.read(context.blobs, command.slice);
      const { tasks } = pooled;
      const need =
        selector === "screen" || matrix?.hasScreen || asked.surfaces?.includes("layers")
          ? ({ feature: LAYERS_FILE, why: "the search writes layers" } as const)
          : asked.surfaces?.includes("program")
            ? ({ feature: PROGRAM_FILE, why: "the search edits its program" } as const)
            : undefined;
      const common = await freeze(
        {
          name,
          settings,
          agent: oneshotAgent,
          attempts: 1,
          [proposer === "outside" ? "outside" : "roles"]: ["proposer"],
          rolesRunCode: proposer === "agent",
          ...pooled,
          harness,
          need,
          metric: asked.metric,
        },
        context,
      );
      if (goal === "cheaper" && !common.model)
        throw new InputError('The goal "cheaper" needs an agent whose model calls are metered. Add --model.');

      const splits = splitsWithInherited([initial], tasks, file.splits, matrix?.splitSeed ?? common.seed);
      requireTasksIn(splits, matrix ? SPLITS : ["train", "validation"], asked.tasks?.toString());

      const isLayered =
        need?.feature === LAYERS_FILE ||
        needsOf([harness], tasks).some(({ feature }) => toolsAgent.supports?.includes(feature));
      const surfaces =
        asked.surfaces ??
        (selector === "screen" ? SCREENED : surfacesOf(origin, isLayered, harness.files.has(PROGRAM_FILE)));
      const contract: Drafted<EvolveContract> = {
        method: "evolve",
        ...common,
        limits: { ...common.limits, maxRuns: asked.maxRuns ?? DEFAULT_RUNS, rounds: asked.rounds ?? 200 },
        origin,
        goal,
        splits,
        surfaces: SURFACES.filter((surface) => surfaces.includes(surface)),
        gate,
        test: testOf({ ...asked, alpha: alpha / candidates, margin }, gate),
        candidates,
        maxCostRatio: asked.maxCostRatio ?? 2,
        costPer: asked.costPer ?? (asked.maxCostRatio === undefined ? "green" : "run"),
        proposer: proposer ?? "call",
        maxTimeRatio: asked.maxTimeRatio ?? null,
        horizon: file.horizon ?? 1000,
        recipe: isInFolder ? FOLDER_RECIPE : RECIPE,
        sizes: {
          ...SIZES,
          ...(selector !== "race" && POOLED_SIZES[selector]),
          ...(isInFolder && FOLDER_SIZES),
          ...file.sizes,
        },
        profile,
        ...fromEarlierOnSplits(common, context, { splits, harnesses: [initial], out }),
        ...(selector !== "race" && { pooling: POOLING[selector] }),
        ...(matrix && { closing: { trials: matrix.trials } }),
      };
      requireOneRound(contract);
      return contract;
    },
  };
}

const SCREENED: readonly Surface[] = ["skills", "layers"];

/**
 * The default surfaces: those that can be written back to where the starting harness came from. They include layers if
 * layers or environments are in use, and the program if the harness has one.
 */
function surfacesOf({ kind, path = "" }: Origin, isLayered: boolean, hasProgram: boolean): readonly Surface[] {
  if (kind === "folder" || kind === "bundled")
    return SURFACES.filter((surface) => (surface === "layers" ? isLayered : surface !== "program" || hasProgram));
  if (/\.json$/i.test(path)) return ["knobs"];
  if (/\.m?js$/i.test(path)) return [hasProgram ? "program" : "layers"];
  if (kind === "file" || /\.md$/i.test(path)) return ["instructions"];
  return isLayered ? ["instructions", ...SCREENED] : ["instructions", "skills"];
}

function profileNamed(name: string, from: string): Profile {
  const own = resolve(from, name);
  return readJson(name === "finance" && !existsSync(own) ? bundled("poc/finance-profile.json") : own, Profile);
}

/**
 * Refuses a budget too small for a screen or frontier search to run the starting harness and fully evaluate one
 * candidate.
 */
function requireOneRound(contract: Drafted<EvolveContract>): void {
  const { pooling, splits, limits } = contract;
  const pool = idsOf(splits.train).length;
  const runs = limits.maxRuns ?? 0;
  const needed = pool * (pooling?.selector === "screen" ? 4 : 2);
  const spare = Math.floor(runs - heldBackOf(runs, contract));
  if (pooling && spare < needed)
    throw new InputError(
      `The selector "${pooling.selector}" needs ${needed} runs for one proposal on ${pool} train tasks, and --max-runs leaves ${spare} for the search. Raise it, or give train a smaller share in "splits".`,
    );
}
