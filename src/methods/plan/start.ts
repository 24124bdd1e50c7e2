import { failuresIn, namesOf } from "../../../shell/reports/result.js";
import { MAX_NAMES } from "../../../shell/verdict.js";
import { InputError } from "../../input/error.js";
import type { Lab } from "../../lab/lab.js";
import { outputTail } from "../../record/words.js";
import { withSettings } from "../../tasks/task.js";
import type { FrozenPlan, PlanContract } from "./contract.js";
import { describeSilence, readAsIs, type Tip, verdictOfReading } from "./tip.js";

/** Finds what passes before any work. A project's judge that cannot serve is bad input. */
export async function startingTip(lab: Lab, { base }: PlanContract, plan: FrozenPlan): Promise<Tip> {
  const task = lab.task("repository");
  const read = (place: string | number, judge: string) =>
    readAsIs(lab.at("start", place), withSettings(task, { judge }, lab));
  const ticked = await lab.wave(
    plan.stories.filter(({ isTicked, judge }) => isTicked && judge),
    async (story) => (verdictOfReading(await read(story.number, story.judge ?? ""))?.green ? story : []),
  );
  const tip = { commit: base, task, held: ticked.flat(), heldTests: [], committed: [] };
  const { judge } = plan;
  if (!judge) return { ...tip, project: undefined };

  const reading = await read("project", judge);
  const verdict = verdictOfReading(reading);
  if (!verdict)
    throw new InputError(
      `The judge gives no verdict on your last commit, as ${describeSilence(reading, lab)}. "ralph doctor" may say why.`,
    );
  if (verdict.green) return { ...tip, project: { judge, red: undefined } };
  const names = namesOf(failuresIn(reading));
  if (names.length === 0 && plan.stories.some((story) => !story.isTicked && !story.judge))
    throw new InputError(
      `The judge is red on your last commit and names no failed test, so a drafted test's failure would prove nothing. Get it green, or give each story a judge. Its output ends: ${outputTail(lab.blobs.text(reading.output))}`,
    );
  await lab
    .at("start")
    .record({ kind: "judge-red", names: names.slice(0, MAX_NAMES).map((name) => name.slice(0, 200)) });
  return { ...tip, project: { judge, red: reading } };
}
