import { Stop } from "../../../shell/stop.js";
import { type Harness, loadHarness } from "../../harness/harness.js";
import { loadChanges } from "../../record/changes.js";
import type { Mark } from "../../record/checks.js";
import type { Events } from "../../record/events.js";
import { NOTHING, sum } from "../../record/spend.js";
import type { Check } from "../../tasks/checks.js";
import type { Task } from "../../tasks/task.js";
import { ask } from "../ask.js";
import type { Context } from "../context.js";
import type { Transcripts } from "../transcripts.js";
import { type BlindWork, blindWork } from "./blind-work.js";
import { markOfReading, runCommand } from "./command.js";
import { checkerQuestion, MAX_WORK_LENGTH } from "./question.js";

type Ended = Events["run.ended"];
type Marking = Omit<Events["check.marked"], "place" | "name">;

interface FinishedRun {
  readonly key: string;
  readonly task: Task;
  readonly harness: Harness;
  readonly ended: Ended;
  readonly transcripts: Transcripts;
}

/** The checker's calls have a place of their own, so that they are no part of the run's cost or of its own cap. */
export const checkPlace = (place: string, name: string): string => `${place}/check/${name}`;

/** Makes each of a task's checks on a run whose outcome is settled, and adds their marks to its `run.ended` event. */
export async function withMarks(context: Context, run: FinishedRun): Promise<Ended> {
  const { contract, journal, blobs } = context;
  const { task, ended } = run;
  const checks = Object.entries(task.settings.checks ?? {}).filter(([name]) =>
    contract.checks?.list.some((each) => each.name === name),
  );
  if (checks.length === 0) return ended;
  const { place } = ended;
  const changes = loadChanges(ended.changes, blobs);
  let work: BlindWork | undefined;
  const workSeen = () => {
    const harness = ended.executed ? loadHarness(ended.executed, blobs) : run.harness;
    work ??= blindWork({ task, harness, changes }, run.transcripts.at(place), blobs);
    return work;
  };

  const mark = async (key: string, name: string, { command, question = "" }: Check): Promise<Marking> => {
    // No judge fails an agent that does nothing here, and it would pass every check for something to avoid.
    if (ended.outcome === "unjudged" && changes.size === 0 && workSeen().transcript.trim() === "")
      return { passed: false, cause: "idle" };
    if (command !== undefined) {
      const reading = await runCommand(context, task, command, changes);
      return { ...markOfReading(reading), reading: blobs.putDoc(reading) };
    }
    const { transcript, diff } = workSeen();
    if (transcript.length + diff.length > MAX_WORK_LENGTH) return { passed: null, cause: "too-long" };
    const asked = checkerQuestion(question, task.prompt, { transcript, diff });
    const answer = await ask(context, checkPlace(place, name), `${key}/checker`, asked);
    return answer.ok
      ? { passed: answer.value.answer === "yes", output: blobs.put(answer.value.reason), spend: answer.spend }
      : { passed: null, cause: "no-answer", output: blobs.put(answer.error), spend: answer.spend };
  };

  const marked: Events["check.marked"][] = [];
  for (const [name, check] of checks) {
    // A single run goes on after a raised limit, and its checks are then made again.
    const key = `${run.key}/${ended.attempts}/check/${name}`;
    const effect = () => mark(key, name, check).catch((error) => withoutResult(context, error, check));
    marked.push(await journal.step("check.marked", key, async () => ({ place, name, ...(await effect()) })));
  }
  return { ...ended, checks: marked.map(markIn), checkSpend: sum(marked.map(({ spend = NOTHING }) => spend)) };
}

const markIn = ({ name, passed, cause, output }: Events["check.marked"]): Mark => ({ name, passed, cause, output });

/** In a suite, a cap or a provider's fault stops the pass, and a resume asks again. A single run's green is not held up. */
function withoutResult({ contract, blobs }: Context, error: unknown, { command }: Check): Marking {
  const final = contract.policy.isSingleRun ? ["judge-fault", "provider-fault", "budget"] : ["judge-fault"];
  if (!(error instanceof Stop && final.includes(error.kind))) throw error;
  return {
    passed: null,
    cause: command === undefined ? "no-answer" : "cannot-start",
    output: blobs.put(error.message),
  };
}
