import { decisionIn, decisionsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { withCode, withFactRows } from "../../report/document.js";
import type { Finding, ProgressState, ProgressView } from "../../report/method.js";
import { withStatus } from "../../report/progress.js";
import { count, typed } from "../../report/text.js";
import { SOUNDNESS_LIMITS } from "../check/report.js";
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

export function reportMining(summary: ReturnType<typeof mineSummary>, { events }: RecordOf): Finding {
  const { suite, kept, total, tried, untried, dropped, examples } = summary;
  const reasons = Object.entries(dropped).sort(([, a], [, b]) => b - a);
  const hasRedReference = decisionsOf(events, CandidateChecked).some(
    ({ dropped: reason }) => reason?.code === "reference-fails" || reason?.code === "reference-red",
  );
  return {
    found: `${count(kept, "task")} kept of ${tried} tried. ${typed(suite)} holds ${total}.${untried > 0 ? ` A higher --limit goes on with ${count(untried, "more candidate")}.` : ""}`,
    ...SOUNDNESS_LIMITS,
    sections: [
      ...withFactRows(
        "Dropped",
        reasons.map(([reason, times]) => [String(times), reason]),
      ),
      ...Object.entries(examples).flatMap(([reason, example]) => withCode(`An example of "${reason}"`, example)),
    ],
    next: [
      ...(hasRedReference ? ["Where references are red, check that --setup and --judge fit the older commits."] : []),
      ...(kept > 0
        ? ["Read some of the prompts. Where commit messages say too little, mine into a new folder with --rewrite."]
        : []),
    ],
  };
}

export function miningProgress({ wanted }: MineContract, state: ProgressState): ProgressView {
  let tried = 0;
  let kept = 0;
  return {
    status: () =>
      `${kept} of at most ${count(wanted, "task")} kept, ${tried > 0 ? `${tried} tried` : "setting up and judging the first"}`,
    line(event) {
      const checked = decisionIn(event, CandidateChecked);
      if (!checked) return undefined;
      tried += 1;
      kept += Number(!checked.dropped);
      return withStatus(
        `${checked.id}: ${checked.dropped ? `dropped, as ${describeDrop(checked.dropped).kind}` : "kept"}`,
        state,
      );
    },
  };
}
