import { decisionsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import type { MineContract } from "./contract.js";
import { CandidateChecked, describeDrop } from "./decisions.js";

export function mineSummary({ events, contract }: RecordOf<MineContract>) {
  const { suite, passedOver, existing, candidates } = contract;
  const tried = decisionsOf(events, CandidateChecked);
  const dropped = { ...passedOver };
  const examples: Record<string, string> = {};
  for (const { id, dropped: reason } of tried) {
    if (!reason) continue;
    const { kind, detail } = describeDrop(reason);
    dropped[kind] = (dropped[kind] ?? 0) + 1;
    if (detail) examples[kind] ??= `${id}: ${detail}`;
  }
  const tasks = tried.filter((each) => !each.dropped).map(({ id }) => id);
  return {
    suite,
    kept: tasks.length,
    total: existing + tasks.length,
    tried: tried.length,
    untried: candidates.length - tried.length,
    dropped,
    examples,
    tasks,
  };
}
