import { decisionIn } from "../../record/method-steps.js";
import type { ProgressState, ProgressView } from "../../report/method.js";
import { withStatus } from "../../report/progress.js";
import { count } from "../../report/text.js";
import type { MineContract } from "./contract.js";
import { CandidateChecked, describeDrop } from "./decisions.js";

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
