import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Blobs } from "../../../spine/blobs.js";
import type { Raises } from "../../experiment/amend.js";
import { type DraftContext, dryRun, type ExperimentDraft } from "../../experiment/draft.js";
import { DEFAULTS } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { isObject } from "../../input/json.js";
import { usualWire, wireOf } from "../../models/providers.js";
import { CELLS_FOLDER, type Contract, NO_TOKEN_CAP } from "../../record/contract.js";
import { idsOf, SPLITS } from "../../record/design.js";
import { dataOf } from "../../record/events.js";
import { ExperimentRecord } from "../../record/record.js";
import { listed } from "../../record/words.js";
import { loadTask } from "../../tasks/task.js";
import { LabelFreeContract } from "../label-free/contract.js";
import { MatrixContract } from "../matrix/contract.js";
import { asStored, changesIn, limitTerms, sandboxTerms, taskTerms } from "../shared/terms.js";
import { EvolveContract } from "./contract.js";
import { PROFILE } from "./recipe.js";

/**
 * Compares a repeated command with the evolution already in its folder, and returns the limits that it raises. Any
 * other change is refused.
 */
export async function raisesAgainst(
  dir: string,
  draft: ExperimentDraft,
  options: Pick<DraftContext, "methods" | "isQueued">,
  namesGate: boolean,
): Promise<Raises> {
  const { contract, blobs, events } = ExperimentRecord.read(dir);
  const asked = await dryRun(draft, options, (drafted, own, scratch) => ({
    limits: drafted.limits,
    terms: termsOf(drafted, own, scratch),
  }));
  const stored = termsOf(contract, blobs, dir);
  const changes = changesIn(stored, withDefaultsOf(stored, asked.terms, namesGate), []);
  if (changes.length > 0)
    throw new InputError(
      `${dir} holds an experiment whose contract is frozen, and this would change it: ${listed(changes, 6)}. Undo that, name a new folder, or go on under the frozen contract with "spine replay ${dir} --resume".`,
    );
  // If the command repeats a limit that has since been raised, ignore it, so that it does not undo the amendment.
  const earlier = dataOf(events, "experiment.amended").map(({ from }) => from);
  const raised = (limit: "maxUsd" | "maxTokens" | "retryS" | "maxRuns" | "rounds") =>
    earlier.some((limits) => limits[limit] === asked.limits[limit]) ? undefined : (asked.limits[limit] ?? undefined);
  return {
    maxUsd: raised("maxUsd"),
    // Older versions had a numeric default token cap. Repeating the same command must not count as raising it.
    maxTokens: asked.limits.maxTokens === NO_TOKEN_CAP ? undefined : raised("maxTokens"),
    retryFor: raised("retryS"),
    maxRuns: raised("maxRuns"),
    rounds: raised("rounds"),
  };
}

const OfEvolveCommand = z.discriminatedUnion("method", [EvolveContract, LabelFreeContract, MatrixContract]);

/** The contract in the words of the experiment file, without what may be amended and what no user chooses. */
function termsOf(given: Contract, blobs: Blobs, dir: string): object {
  const contract = OfEvolveCommand.safeParse(given).data;
  if (!contract) return { method: given.method };
  if (contract.method === "matrix") {
    const cells = contract.cells.map(({ name }) => [name, cellTerms(join(dir, CELLS_FOLDER, name))]);
    return { method: contract.method, maxRuns: contract.runsPerCell, cells: Object.fromEntries(cells) };
  }

  const { method, seed, agent, model, roles, outside, sandbox } = contract;
  return asStored({
    method,
    seed,
    agent,
    model,
    ...(contract.method === "evolve" ? searchTerms(contract) : streamTerms(contract)),
    ...limitTerms(contract.limits),
    roles,
    outside,
    harness: contract.harness.doc.slice(0, 12),
    trials: contract.closing?.trials,
    sandbox: sandboxTerms(sandbox),
    tasks: Object.fromEntries(contract.tasks.map(({ id, task }) => [id, taskTerms(loadTask(task, blobs))])),
  });
}

/**
 * A matrix cell's terms. They include its rounds, which cannot be amended because all cells must have equal budgets.
 */
function cellTerms(dir: string): object {
  const { contract, blobs, events } = ExperimentRecord.read(dir);
  const { rounds } = dataOf(events, "experiment.amended")[0]?.from ?? contract.limits;
  return { rounds, ...termsOf(contract, blobs, dir) };
}

function searchTerms(contract: EvolveContract) {
  const {
    goal,
    gate,
    candidates,
    maxCostRatio,
    costPer,
    proposer = "call",
    maxTimeRatio,
    horizon,
    sizes,
    profile,
  } = contract;
  const { alpha, gain, margin, wave, metric = "green" } = contract.test;
  return {
    goal,
    gate,
    alpha: alpha * candidates,
    candidates,
    gain,
    margin,
    wave,
    metric,
    maxCostRatio,
    costPer,
    proposer,
    maxTimeRatio,
    horizon,
    sizes,
    profile,
    surfaces: contract.surfaces.join(),
    selector: contract.pooling?.selector ?? "race",
    splits: Object.fromEntries(SPLITS.map((split) => [split, idsOf(contract.splits[split])])),
  };
}

function streamTerms({ batches, branches, rounds, maxSamples, maxProgram, closing }: LabelFreeContract) {
  return { batches, branches, rounds, maxSamples, sizes: { harness: maxProgram }, closing };
}

/** An experiment that was stored before some defaults changed keeps its own, wherever the command sets nothing. */
function withDefaultsOf(was: unknown, now: unknown, namesGate: boolean): unknown {
  if (!isObject(was) || !isObject(now)) return now;
  if (now.requestVersion && was.provider && !was.requestVersion) {
    const { requestVersion: _, wire, minOutputTokens, ...kept } = now;
    const isUsualWire = wire === usualWire({ provider: String(now.provider), baseUrl: String(now.baseUrl) });
    const isSameWire = wire === wireOf({ provider: String(was.provider) });
    return {
      ...kept,
      ...(wire !== undefined && !isUsualWire && !isSameWire && { wire }),
      ...(minOutputTokens !== undefined && { maxOutputTokens: was.maxOutputTokens }),
    };
  }
  if (was.gate === "betting" && now.gate === "exact" && !namesGate)
    return withDefaultsOf(was, { ...now, gate: was.gate }, namesGate);
  // It was stored by version 2, which priced no green, edited no program and sorted failures by other rules.
  if (now.costPer && !was.costPer) {
    const { costPer: _, ...kept } = now;
    const surfaces = now.surfaces === `${was.surfaces},program` ? was.surfaces : now.surfaces;
    const profile = isDeepStrictEqual(now.profile, PROFILE) ? was.profile : now.profile;
    return withDefaultsOf(was, { ...kept, surfaces, profile }, namesGate);
  }
  const terms = Object.fromEntries(
    Object.entries(now).map(([key, value]) => [key, withDefaultsOf(was[key], value, namesGate)]),
  );
  const hadDefaultCap = now.runMaxTokens === null && was.runMaxTokens === DEFAULTS.runMaxTokens;
  return hadDefaultCap ? { ...terms, runMaxTokens: was.runMaxTokens } : terms;
}
