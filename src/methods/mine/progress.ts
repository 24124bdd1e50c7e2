import { decisionIn, resultIn } from "../../record/method-steps.js";
import type { ProgressState, ProgressView } from "../../report/method.js";
import { withStatus } from "../../report/progress.js";
import { count } from "../../report/text.js";
import type { MineContract } from "./contract.js";
import { CandidateChecked, CandidateRead, describeDrop } from "./decisions.js";

/** After so many drops for one reason, the judge's own words are shown, and later ones only count towards the status. */
const DROPS_TO_EXPLAIN = 3;

export function miningProgress({ wanted, repeats }: MineContract, state: ProgressState): ProgressView {
  let tried = 0;
  let kept = 0;
  /** The work on the candidates of this wave, which are settled together. */
  const open = { read: 0, judgings: 0 };
  const drops = new Map<string, number>();
  /** The time that all passes have worked. */
  let workedMs = 0;
  /** A wave's candidates are all settled at its end, so the pace is taken only when the next one has begun. */
  let pace = { kept: 0, workedMs: 0 };
  let settledMs = 0;
  let hasWarnedOfSetUp = false;
  let lastAt: number | undefined;
  const timeLeft = () => {
    const minutes = Math.ceil(((wanted * pace.workedMs) / pace.kept - workedMs) / 60_000);
    return pace.kept > 0 && kept < wanted ? `, about ${Math.max(1, minutes)} min left` : "";
  };
  return {
    status() {
      // A sound candidate is judged once to choose its tests, and then `repeats` times each way.
      const most = Math.max(open.judgings, open.read * (2 * repeats + 1));
      const underWay =
        open.read > 0
          ? `${open.read} under way (${open.judgings} of about ${most} judgings)`
          : `${count(open.judgings, "judging")} since`;
      return `${kept} of at most ${count(wanted, "task")} kept, ${tried} tried${open.read + open.judgings > 0 ? `, ${underWay}` : ""}${timeLeft()}`;
    },
    line(event) {
      const at = Date.parse(event.at);
      if (event.type !== "experiment.resumed") workedMs += at - (lastAt ?? at);
      lastAt = at;
      if (event.type === "tree.read") pace = { kept, workedMs: settledMs };
      const read = resultIn(event, CandidateRead);
      if (read && !event.key?.includes("/locked/")) open.read += 1;
      if (["tree.read", "tree.judged", "baseline.judged"].includes(event.type)) open.judgings += 1;
      if (read?.dropped?.code === "setup-failed" && read.hasLockedSetUp && !hasWarnedOfSetUp) {
        hasWarnedOfSetUp = true;
        return `Warning: your set-up failed on a commit, which is now set up from its own lock file or manifest. It said: ${read.detail}`;
      }
      const checked = decisionIn(event, CandidateChecked);
      if (!checked) return undefined;
      tried += 1;
      Object.assign(open, { read: 0, judgings: 0 });
      settledMs = workedMs;
      kept += Number(!checked.dropped);
      if (!checked.dropped) return withStatus(`${checked.id}: kept`, state);
      const { kind, detail } = describeDrop(checked.dropped);
      const times = (drops.get(kind) ?? 0) + 1;
      drops.set(kind, times);
      if (times > DROPS_TO_EXPLAIN && detail) return undefined;
      return times === DROPS_TO_EXPLAIN && detail
        ? `Warning: ${times} commits have been dropped as ${kind}. For ${checked.id} the cause was: ${detail}`
        : withStatus(`${checked.id}: dropped, as ${kind}`, state);
    },
  };
}
