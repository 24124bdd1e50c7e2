import { basename, dirname } from "node:path";
import { InputError } from "../../input/error.js";
import type { Proposal } from "../../lab/experiment.js";
import { freeze } from "../../lab/freeze.js";
import { harnessNamed } from "../../lab/origin.js";
import { overridden } from "../../lab/settings.js";
import type { Unit } from "../../record/design.js";
import { DEFAULT_SHARES, splitsOf, unitsOf } from "../../tasks/splits.js";
import { readSuite } from "../../tasks/suite.js";

import { testOf } from "../compare/test.js";
import { type Asked, DEFAULT_RUNS, type EvolveFile, type InMatrix, suiteNamed } from "../evolve/file.js";
import { SIZES } from "../evolve/recipe.js";

const MAX_ROUNDS = 20;

const OF_SEARCH = [
  "goal",
  "gate",
  "selector",
  "surfaces",
  "candidates",
  "maxCostRatio",
  "maxTimeRatio",
  "profile",
  "horizon",
  "splits",
  "maxRuns",
  "alpha",
  "gain",
  "margin",
  "wave",
  "metric",
] as const;

export function proposeLabelFree(command: Asked, file: EvolveFile, matrix?: InMatrix): Proposal {
  const { file: path, flags, settings: given, out } = command;
  const [folder, asked] = [dirname(path ?? "."), { ...file, ...flags }];
  const { batch = 10, branches = 3, rounds = 3, maxRuns = DEFAULT_RUNS } = asked;
  const stray = !matrix && OF_SEARCH.find((key) => asked[key] !== undefined);
  if (stray)
    throw new InputError(`"${stray}" means nothing to the method "label-free", which has no verdicts to go by.`);
  if (rounds > MAX_ROUNDS)
    throw new InputError(
      `"rounds": the method "label-free" takes at most ${MAX_ROUNDS} for each batch, but got ${rounds}.`,
    );
  const source = suiteNamed(command, file);
  const name = file.name ?? (path ? basename(path).replace(/\.json$/i, "") : `label-free-${basename(source)}`);
  // In a matrix, the file's agent is that of the other methods.
  const settings = overridden(file, folder, matrix ? { ...given, agent: "program" } : given);
  if (settings.attempts !== undefined && !matrix)
    throw new InputError('"attempts": a label-free run has no verdict to try again on.');

  return {
    name,
    async draw(site) {
      const { harness, origin } = await harnessNamed(
        given.harness ?? file.harness ?? "bare",
        given.harness ? "." : folder,
        site,
        out,
      );
      const tasks = [...readSuite(source, site.blobs, undefined, !matrix)];
      const need = { agent: "program", why: 'the method "label-free" evolves its program' } as const;
      const common = await freeze(
        {
          name,
          settings,
          agent: "program",
          attempts: 1,
          roles: ["proposer", "selector"],
          source,
          tasks,
          harness,
          need,
        },
        site,
      );
      const own = {
        method: "label-free",
        ...common,
        origin,
        branches,
        rounds,
        maxSamples: file.maxSamples ?? 16,
        maxProgram: file.sizes?.harness ?? SIZES.harness,
      } as const;
      if (!matrix) return { ...own, batches: batchesOf(unitsOf(tasks, common.seed), batch) };

      const { train, scorecard } = splitsOf(tasks, file.splits ?? DEFAULT_SHARES, matrix.splitSeed);
      const batches = batchesOf(train, batch);
      const first = (batches[0]?.length ?? 0) * (1 + branches * rounds);
      if (first === 0 || scorecard.length === 0)
        throw new InputError(`${basename(source)}: no task is left for the train or the scorecard split. Add tasks.`);
      if (first > maxRuns)
        throw new InputError(
          `One label-free batch takes ${first} runs, and --max-runs is ${maxRuns}. Raise it, or lower "batch".`,
        );
      return {
        ...own,
        batches,
        limits: { ...common.limits, maxRuns },
        closing: { units: scorecard, trials: matrix.trials, test: testOf(asked) },
      };
    },
  };
}

/** A group stays in one batch, so that the next batch's tasks are truly unseen. */
function batchesOf(units: readonly Unit[], size: number): string[][] {
  const batches: string[][] = [];
  for (const { tasks } of units) {
    const last = batches.at(-1);
    if (last && last.length + tasks.length <= size) last.push(...tasks);
    else batches.push([...tasks]);
  }
  return batches;
}
