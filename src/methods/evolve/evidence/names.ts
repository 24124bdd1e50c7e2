import type { Citations } from "../decisions.js";
import type { Training } from "../training.js";
import type { Turn } from "../turn.js";

/** What things are called in the evidence folder. */

export const HARNESS_FOLDER = "harness";
export const PROPOSAL_FILE = "proposal.json";

/** By each train task's id. A proposer is given no id, as one may hold the answer, and it could be copied. */
export const taskAliases = ({ all }: Training): ReadonlyMap<string, string> =>
  new Map(all.map(({ id }, index) => [id, `T${index + 1}`]));

/** By each harness's hash. */
export const harnessNames = ({ contract, earlier }: Turn): ReadonlyMap<string, string> =>
  new Map([
    [contract.harness.doc, "seed"],
    ...earlier.flatMap(({ round, harness }) => (harness ? [[harness.doc, `proposal${round}`] as const] : [])),
  ]);

/** A proposal's citations, from aliases to task ids. An alias that stands for no task is left out. */
export function citedTasks({ evidence, flips, risks }: Citations, idsByAlias: ReadonlyMap<string, string>): Citations {
  const ids = (aliases: readonly string[]) => [
    ...new Set(aliases.flatMap((alias) => idsByAlias.get(alias.trim().toUpperCase()) ?? [])),
  ];
  return { evidence: ids(evidence), flips: ids(flips), risks: ids(risks) };
}
