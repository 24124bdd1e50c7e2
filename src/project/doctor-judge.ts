import { EMPTY } from "../../shell/tree.js";
import { verdictOf } from "../../shell/verdict.js";
import { InputError } from "../input/error.js";
import type { Settings } from "../lab/settings.js";
import { type Goal, proposeRun } from "../methods/run/propose.js";
import { describeVerdict, outputTail } from "../record/words.js";
import { loadTask } from "../tasks/task.js";
import { runThrowaway } from "./throwaway.js";

export type Request = Omit<Goal, "judge"> & { judge?: string | undefined };

export async function tryJudge(
  goal: Request,
  { sandbox, mount, judgeTimeout, judgeNetwork }: Settings,
  interrupt: AbortSignal,
): Promise<string> {
  if (!goal.judge) throw new InputError('There is no judge. Run "ralph init", or pass --judge "COMMAND".');
  let found: string | InputError = "";
  const proposal = await proposeRun(
    { ...goal, judge: goal.judge },
    { sandbox, mount, judgeTimeout, judgeNetwork, agentCmd: "true" },
  );
  const { reason } = await runThrowaway(proposal, interrupt, async ({ tasks }, lab) => {
    for (const { task } of tasks) {
      const reading = await lab.read({ task: loadTask(task, lab.blobs), changes: EMPTY });
      const verdict = verdictOf(reading, reading);
      const output = outputTail(lab.blobs.text(reading.output));
      const ranNoTest = !verdict.green && !reading.report?.results.length;
      found =
        reading.silence || ranNoTest
          ? new InputError(
              `In the sandbox, "${goal.judge}" ${reading.silence ?? "fails and names no test"}: ${JSON.stringify(output)}. Check the command, and that your dependencies are installed. The sandbox has no network and no ignored files but dependency folders; see --mount, --include, --judge-network and --judge-timeout.`,
            )
          : `"${goal.judge}" is ${verdict.green ? "green" : "red"}: ${describeVerdict(verdict, true)}`;
    }
  });
  if (reason) throw new InputError(reason);
  if (typeof found !== "string") throw found;
  return found;
}
