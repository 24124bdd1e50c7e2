import { decisionsOf } from "../../record/method-steps.js";
import { MINED } from "../../record/origins.js";
import { codeOfReason } from "../../record/reasons.js";
import type { RecordOf } from "../../record/record.js";
import { withCode, withFactRows } from "../../report/document.js";
import type { Finding } from "../../report/method.js";
import { count, typed } from "../../report/text.js";
import { SOUNDNESS_LIMITS } from "../check/report.js";
import type { MineContract } from "./contract.js";
import { CandidateChecked } from "./decisions.js";
import { excludedWarnings } from "./excluded.js";
import type { mineSummary } from "./summary.js";

export function reportMining(summary: ReturnType<typeof mineSummary>, record: RecordOf<MineContract>): Finding {
  const { events, contract, ending } = record;
  const { suite, kept, total, tried, untried, dropped, examples, made } = summary;
  const reasons = Object.entries(dropped).sort(([, a], [, b]) => b - a);
  const checked = decisionsOf(events, CandidateChecked);
  const failedSetUps = checked.filter(({ dropped: reason }) => reason?.code === "setup-failed").length;
  const hasRedReference = checked.some(
    ({ dropped: reason }) => reason?.code === "reference-fails" || codeOfReason(reason) === "reference-red",
  );
  return {
    found: `${count(kept, "task")} kept of ${tried} tried. ${typed(suite)} holds ${total}.${untried > 0 && ending.status === "complete" ? ` A higher --limit goes on with ${count(untried, "more candidate")}.` : ""}`,
    details: describePower(summary),
    ...SOUNDNESS_LIMITS,
    warnings: excludedWarnings(record, summary.tasks),
    sections: [
      ...withFactRows(
        "Kept",
        Object.entries(made).map(([kind, times]) => [String(times), kind === MINED ? "mined" : `synthetic: ${kind}`]),
      ),
      ...withFactRows(
        "Dropped",
        reasons.map(([reason, times]) => [String(times), reason]),
      ),
      ...Object.entries(examples).flatMap(([reason, example]) => withCode(`An example of "${reason}"`, example)),
    ],
    next: [
      ...(failedSetUps > kept
        ? [
            `The set-up failed on ${count(failedSetUps, "commit")}. Mine again with a --setup that works on older commits too.`,
          ]
        : []),
      ...(hasRedReference
        ? ["Where references are red, check that --setup and --judge make that commit's tests pass."]
        : []),
      ...(made[MINED] && !contract.issues
        ? [`Read some of the prompts. Where they say too little: ralph tasks rewrite ${typed(suite)} --issues gh`]
        : []),
      ...(untried === 0 && !contract.synthesis && kept < contract.wanted && failedSetUps <= kept
        ? ["History has no more. --fill synthesizes the rest."]
        : []),
    ],
  };
}

function describePower({ total, groups, detects }: ReturnType<typeof mineSummary>): string[] {
  if (!groups || !detects) return [];
  const counted = `The ${count(total, "task")} ${total === 1 ? "counts" : "count"} as ${count(groups, "group")}.`;
  const points = (gain: number) => `${Math.round(100 * gain)} points`;
  if (!detects.compare) return [`${counted} That is too few to detect any gain reliably.`];
  return [
    `${counted} With one run a side on each, ralph compare would detect a gain of ${points(detects.compare)} four times in five.`,
    detects.evolve
      ? `An evolution tests on half of them, and with three runs a side would detect ${points(detects.evolve)}.`
      : "They are too few for an evolution, which tests on half of them.",
  ];
}
