import { resolve } from "node:path";
import * as z from "zod";
import type { DocRef } from "../../../spine/blobs.js";
import { Mutation, readCatalog } from "../../harness/mutations.js";
import { InputError } from "../../input/error.js";
import { bundled } from "../../input/files.js";
import type { Algorithm, Lab } from "../../lab/lab.js";
import { tally } from "../../record/outcome.js";
import { Draws } from "../../stats/draws.js";
import type { Task } from "../../tasks/task.js";
import type { CohortContract } from "./contract.js";
import { CatalogRead } from "./decisions.js";
import { type Lineage, newLineage } from "./lineage.js";
import { cohortPlace } from "./places.js";
import { takeTurn } from "./turn.js";

/**
 * Lineages under different inheritance rules, generation by generation. Lineage N of every arm meets the same tasks
 * in the same seeded order, so arms differ only in what they inherit.
 */
export const cohort: Algorithm<CohortContract> = async (contract, lab) => {
  const tasks = contract.tasks.map(({ id }) => lab.task(id));
  let lineages: Lineage[] = contract.arms.flatMap((arm) =>
    Array.from({ length: contract.lineages }, (_, index) => newLineage(arm, index)),
  );
  let stored: DocRef | undefined;
  let orders: Task[][] = [];

  for (let generation = 0; generation < contract.generations; generation += 1) {
    stored = await currentCatalog(contract, lab.at("cohort", generation), stored);
    const catalog = lab.blobs.getDoc(stored, z.array(Mutation));
    if (generation % tasks.length === 0)
      orders = Array.from({ length: contract.lineages }, (_, index) =>
        new Draws(contract.seed, "tasks", index, generation / tasks.length).shuffled(tasks),
      );
    const placeOf = ({ arm, index }: Lineage) => lab.at(cohortPlace({ arm, lineage: index, generation }));

    const turns = await lab.wave(lineages, (lineage) => {
      const task = orders[lineage.index]?.[generation % tasks.length];
      if (!task) throw new Error("A suite has at least one task.");
      return takeTurn({ contract, lab: placeOf(lineage), generation, task, catalog }, lineage);
    });
    await lab.wave(turns, ({ next, turn }) => placeOf(next).record(turn));
    lineages = turns.map(({ next }) => next);

    if (tally(turns.map(({ turn }) => turn)).passed === 0) {
      const stop = contract.onAllRed === "stop";
      await lab.at("cohort", generation).record({ kind: "all-red", generation, stop });
      if (stop) return;
    }
  }
};

/** The catalog is input from outside, so reading it is a step. An edit that breaks it is recorded and has no effect. */
async function currentCatalog({ catalog }: CohortContract, lab: Lab, before: DocRef | undefined): Promise<DocRef> {
  const read = await lab.step(CatalogRead, async () => {
    try {
      return {
        catalog: lab.blobs.putDoc(readCatalog(catalog === null ? bundled("mutations") : resolve(lab.dir, catalog))),
      };
    } catch (error) {
      if (!(error instanceof InputError) || !before) throw error;
      return { catalog: before, refused: error.message };
    }
  });
  return read.catalog;
}
