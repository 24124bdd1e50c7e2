import { decisionsOf } from "../../record/method-steps.js";
import { codeOfReason } from "../../record/reasons.js";
import type { RecordOf } from "../../record/record.js";
import { withCode, withFactRows } from "../../report/document.js";
import type { Finding } from "../../report/method.js";
import { count, typed } from "../../report/text.js";
import { SOUNDNESS_LIMITS } from "../check/report.js";
import { CandidateChecked } from "./decisions.js";
import type { mineSummary } from "./summary.js";

export function reportMining(summary: ReturnType<typeof mineSummary>, { events }: RecordOf): Finding {
  const { suite, kept, total, tried, untried, dropped, examples } = summary;
  const reasons = Object.entries(dropped).sort(([, a], [, b]) => b - a);
  const hasRedReference = decisionsOf(events, CandidateChecked).some(
    ({ dropped: reason }) => reason?.code === "reference-fails" || codeOfReason(reason) === "reference-red",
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
