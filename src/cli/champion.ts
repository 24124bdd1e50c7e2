import { findExperimentFolder, methodNameIn } from "../experiment/folder.js";
import { type Champion, championOf, withMethod } from "../experiment/method.js";
import { readVerified } from "../experiment/stored.js";
import { readUpToDamage } from "../experiment/verify.js";
import { InputError } from "../input/error.js";
import { METHODS } from "../methods/registry.js";
import { type ExperimentRecord, requireOwnRuns } from "../record/record.js";

/** The experiment that a command about a champion names, or else the newest here that has one. */
export function findChampion(given: string | undefined): { record: ExperimentRecord; champion: Champion } {
  const dir = findExperimentFolder(given, { label: '"ralph evolve"', test: hasChampion });
  const record = requireOwnRuns(readVerified(dir, METHODS));
  const { method, own } = withMethod(METHODS, record);
  const champion = method.policy?.champion?.(own);
  if (champion) return { record, champion };
  const why = method.policy?.whyNoChampion?.(own) ?? `expected an evolution, but its method is "${method.name}"`;
  throw new InputError(`${dir}: ${why}.`);
}

/** A damaged one counts, so that the command reports the damage and does not take an older experiment instead. */
function hasChampion(dir: string): boolean {
  if (!METHODS.some(({ name, policy }) => name === methodNameIn(dir) && policy?.champion)) return false;
  const { record, damage } = readUpToDamage(dir, METHODS);
  return damage !== undefined || championOf(METHODS, record) !== undefined;
}
