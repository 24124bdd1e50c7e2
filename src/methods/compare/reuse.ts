import { resolve } from "node:path";
import { auditOf } from "../../experiment/audit.js";
import type { DraftContext } from "../../experiment/draft.js";
import { readVerified } from "../../experiment/stored.js";
import { InputError } from "../../input/error.js";
import type { Drafted } from "../../record/contract.js";
import { dataOf } from "../../record/events.js";
import type { ExperimentRecord } from "../../record/record.js";
import type { Reused } from "../../record/reused.js";
import { contractOfSide } from "../../record/sides.js";
import { listed } from "../../record/words.js";
import { JUDGE_VERSION } from "../../tasks/judge-rules.js";
import { changesIn } from "../shared/terms.js";
import { matchTasks } from "./matching-tasks.js";
import { runTerms, sidesOf, taskRunTerms, tasksOf } from "./stored-sides.js";

/**
 * The runs of an earlier experiment that can stand for A's. They are taken whatever their outcome, as making one again
 * would give A a second chance. Throws unless they were made on the terms on which A's would be.
 */
export async function runsToReuse(
  label: string,
  drafted: Omit<Drafted, "method">,
  trials: number,
  { blobs, methods }: DraftContext,
): Promise<Reused> {
  const refusal = (why: string) => new InputError(`--reuse ${label}: ${why}`);
  const source = readVerified(resolve(label), methods);
  const wanted = runTerms({ ...contractOfSide(drafted, "a"), judgeVersion: JUDGE_VERSION }, blobs);
  const [nearest] = sidesOf(source)
    .map((side) => ({ side, changes: changesIn(runTerms(side.contract, source.blobs), wanted, []) }))
    .sort((a, b) => a.changes.length - b.changes.length);
  if (!nearest) throw refusal(`expected a comparison or an eval, but its method is "${source.contract.method}".`);

  const { pairs, unmatched } = matchTasks(tasksOf(source.contract, source.blobs), tasksOf(drafted, blobs));
  const changes = [
    ...nearest.changes,
    ...unmatched.changed.map((id) => `tasks.${id}.content differs`),
    ...pairs.flatMap(({ a, b }) => changesIn(taskRunTerms(a), taskRunTerms(b), ["tasks", b.id])),
  ];
  if (changes.length > 0)
    throw refusal(
      `its runs were made on other terms than A's would be: ${listed(changes, 6)}. Use the same terms, or leave --reuse out.`,
    );

  const runs = pairs.flatMap(({ a, b }) =>
    (nearest.side.runs.get(a.id) ?? []).filter(({ trial }) => trial < trials).map((run) => ({ ...run, task: b.id })),
  );
  if (runs.length === 0) throw refusal("it has finished no run on any of these tasks.");
  // The judge's output stays behind, so this is the last chance to check the verdicts against it.
  const [disagreement] = (await auditOf(source, { methods })).disagreements;
  if (disagreement) throw refusal(`it fails its audit at line ${disagreement.line}: ${disagreement.problem}.`);

  const served = [...servedAt(source, new Set(runs.map(({ from }) => from)))];
  for (const [role, names] of served)
    if (names.size > 1) throw refusal(`the ${role}'s model changed its identity midway: ${listed([...names])}.`);
  return {
    label,
    head: source.head,
    served: Object.fromEntries(served.map(([role, [name = ""]]) => [role, name])),
    runs,
  };
}

/** By role: the models that answered in the runs at these places, some of which the source may have reused itself. */
function servedAt({ events, contract }: ExperimentRecord, places: ReadonlySet<string>): Map<string, Set<string>> {
  const served = new Map<string, Set<string>>();
  const add = (role: string, name: string) => served.set(role, (served.get(role) ?? new Set<string>()).add(name));
  const roles = new Map(dataOf(events, "call.started").map(({ call, role }) => [call, role]));
  for (const { place, call, result, served: name } of dataOf(events, "call.ended"))
    if (name && result === "answered" && places.has(place)) add(roles.get(call) ?? "agent", name);
  const ownPlaces = new Set(dataOf(events, "run.ended").map(({ place }) => place));
  if ([...places].some((place) => !ownPlaces.has(place)))
    for (const [role, name] of Object.entries(contract.policy.served ?? {})) add(role, name);
  return served;
}
