import type { ContractOf } from "../../record/contract.js";
import { dataOf, decisionsOf, type Event } from "../../record/events.js";
import { tally } from "../../record/outcome.js";
import { sum } from "../../record/spend.js";
import { grouped } from "../../stats/grouped.js";

export const CUSTOM_PLACE = "custom";
/** The name of the decision that holds what the method returned. */
export const RESULT = "result";

/** What a user's own method did. It claims nothing: what the runs show is for the method to say. */
export function customSummary(events: readonly Event[], contract: ContractOf<"custom">, isComplete: boolean) {
  const all = decisionsOf(events, "custom").map(({ name, json }) => ({ name, value: parsed(json) }));
  const started = new Map(dataOf(events, "run.started").map(({ place, harness }) => [place, harness?.doc ?? ""]));
  const names = harnessNames(contract);
  const byHarness = grouped(dataOf(events, "run.ended"), ({ place }) => started.get(place) ?? "");
  return {
    name: contract.own.name,
    params: contract.params,
    result: isComplete ? (all.at(-1)?.value ?? null) : null,
    decisions: isComplete ? all.slice(0, -1) : all,
    harnesses: [...byHarness]
      .map(([hash, runs]) => ({
        name: names.get(hash) ?? hash.slice(0, 8),
        hash,
        ...tally(runs),
        spend: sum(runs.map(({ spend }) => spend)),
      }))
      .sort((a, b) => a.name.localeCompare(b.name)),
  };
}

export const harnessNames = ({ harnesses }: ContractOf<"custom">): Map<string, string> =>
  new Map(harnesses.map(({ name, harness }) => [harness.doc, name]));

/** In a redacted copy it is blanked, and no longer JSON. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
