import { NamedValue } from "../../record/decisions.js";
import type { Event } from "../../record/events.js";
import { decisionsOf } from "../../record/method-steps.js";
import { tally } from "../../record/outcome.js";
import type { RecordOf } from "../../record/record.js";
import { sum } from "../../record/spend.js";
import { grouped } from "../../stats/grouped.js";
import { certifiedSummary } from "../shared/champion.js";
import type { CustomContract } from "./contract.js";

export const CUSTOM_PLACE = "custom";
/** The name of the decision that holds what the method returned. */
export const RESULT = "result";

/** What a user's own method did. It claims nothing, but for a champion that it has had certified. */
export function customSummary(record: RecordOf<CustomContract>) {
  const { events, contract } = record;
  const isComplete = record.ending.status === "complete";
  const all = decisionsOf(events, NamedValue).map(({ name, json }) => ({ name, value: parsed(json) }));

  const names = harnessNames(contract);
  const byHarness = grouped(runsWithHarnesses(events), ({ harness }) => harness);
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
    ...(contract.holdout && { certified: certifiedSummary(record, contract.holdout) }),
  };
}

export const harnessNames = ({ harnesses }: CustomContract): Map<string, string> =>
  new Map(harnesses.map(({ name, harness }) => [harness.doc, name]));

/** In a redacted copy it is blanked, and no longer JSON. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

export type CustomResult = ReturnType<typeof customSummary>;

/** Each finished run with its harness. They are matched by key, as two runs may share a place in format 1. */
function runsWithHarnesses(events: readonly Event[]) {
  const runKey = (key = "") => key.replace(/\/(started|ended)$/, "");
  const started = new Map(
    events.flatMap(({ type, data, key }) =>
      type === "run.started" ? [[runKey(key), data.harness?.doc] as const] : [],
    ),
  );
  return events.flatMap(({ type, data, key }) =>
    type === "run.ended" ? { ...data, harness: started.get(runKey(key)) ?? "" } : [],
  );
}
