import { sorted } from "../../shell/tree.js";
import type { Blobs } from "../../spine/blobs.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import { SPLITS, type Split, type Unit } from "../record/design.js";
import { Draws, fingerprint } from "../stats/draws.js";
import { loadTask, type TaskContent } from "./task.js";

/**
 * A suite's units of evidence (tasks or groups), in a seeded order. A unit's rank depends only on its name, so adding a
 * task reorders no others. A copy of a task is not new evidence, and joins the original's unit.
 */
export function unitsOf(tasks: readonly TaskContent[], seed: number, purpose = "order"): Unit[] {
  const units = new Map<string, Unit>();
  const identified = tasks.map((task) => ({ task, identity: identityOf(task) }));
  const originals = new Map<string, TaskContent>();
  for (const { task, identity } of [...identified.filter(({ task }) => task.settings.group), ...identified])
    if (!originals.has(identity)) originals.set(identity, task);
  for (const { task, identity } of identified) {
    const { id, settings } = task.settings.group ? task : (originals.get(identity) ?? task);
    const key = settings.group === undefined ? `task ${id}` : `group ${settings.group}`;
    const unit = units.get(key) ?? { name: settings.group ?? id, tasks: [] };
    unit.tasks.push(task.id);
    units.set(key, unit);
  }
  return [...units]
    .map(([key, unit]) => ({ unit, rank: new Draws(seed, purpose, key).next() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ unit }) => unit);
}

/** Validation gets the largest share, as its size limits what can be proven and the size of train does not. */
export const DEFAULT_SHARES = { train: 2, validation: 3, scorecard: 1 };

/** Assigns each unit to the split that its tasks name. The others are assigned at random, in these shares. */
export function splitsOf(
  tasks: readonly TaskContent[],
  shares: Readonly<Record<Split, number>>,
  seed: number,
): Record<Split, Unit[]> {
  const named = new Map(tasks.map(({ id, settings }) => [id, settings.split]));
  const splitOf = (unit: Unit): Split | undefined => {
    const [first, second] = new Set(unit.tasks.flatMap((id) => named.get(id) ?? []));
    if (second)
      throw new InputError(
        `The tasks of the group "${unit.name}" name two splits, ${first} and ${second}. A group, like a task with its copies, is one unit of evidence: give it one.`,
      );
    return first;
  };
  const open = unitsOf(tasks, seed, "split").filter((unit) => !splitOf(unit));
  const upTo = (share: number) =>
    Math.round((open.length * share) / (shares.train + shares.validation + shares.scorecard));
  const drawn = new Map(
    open.map(({ tasks }, rank): [string | undefined, Split] => [
      tasks[0],
      rank < upTo(shares.train) ? "train" : rank < upTo(shares.train + shares.validation) ? "validation" : "scorecard",
    ]),
  );
  const units = unitsOf(tasks, seed);
  const [train = [], validation = [], scorecard = []] = SPLITS.map((split) =>
    units.filter((unit) => (splitOf(unit) ?? drawn.get(unit.tasks[0])) === split),
  );
  return { train, validation, scorecard };
}

/** A fingerprint of a task's content, which does not depend on its name, the experiment or the machine. */
export const identityOf = ({ prompt, workspace, hidden, settings }: TaskContent): string =>
  fingerprint(
    prompt,
    settings.judge ?? settings.rule,
    sorted(workspace),
    sorted(hidden),
    ...(settings.environment ? [settings.environment, settings.customer] : []),
  );

/** The identities of an experiment's tasks: all of them, or those with these ids. */
export function identitiesIn({ tasks }: Pick<Contract, "tasks">, blobs: Blobs, ids?: readonly string[]): Set<string> {
  const wanted = ids && new Set(ids);
  return new Set(
    tasks.filter(({ id }) => wanted?.has(id) ?? true).map(({ task }) => identityOf(loadTask(task, blobs))),
  );
}
