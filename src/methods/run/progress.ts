import { describeDropped, describeVerdict, WORK_ENDINGS } from "../../record/words.js";
import type { ProgressState, ProgressView } from "../../report/method.js";
import { withSpend } from "../../report/progress.js";
import { RUN_PLACE } from "./contract.js";

/** One run is followed attempt by attempt. */
export function runProgress(state: ProgressState): ProgressView {
  let doing = "judging the untouched tree";
  return {
    status: () => withSpend(doing, state),
    line({ type, data }) {
      if (type === "run.started") doing = "attempt 1: the agent is working";
      if (type === "tool.used") doing = `attempt ${data.attempt}: the agent is working (${data.tool})`;
      if (type === "attempt.worked" && data.place !== RUN_PLACE) return `${data.place}: ${WORK_ENDINGS[data.ending]}`;
      if (type === "attempt.worked") {
        doing = `attempt ${data.attempt}: judging`;
        return data.dropped.length > 0
          ? `attempt ${data.attempt}: dropped ${describeDropped(data.dropped)}`
          : undefined;
      }
      if (type !== "attempt.judged") return undefined;
      doing = `attempt ${data.attempt + 1}: the agent is working`;
      return `attempt ${data.attempt}: ${data.verdict.green ? "green" : "red"}, ${describeVerdict(data.verdict, false)}${state.spent && ` [${state.spent}]`}`;
    },
  };
}
