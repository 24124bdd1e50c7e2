import { namesOf, notPassing, testsOf } from "../../../shell/reports/result.js";
import { type Changes, EMPTY, overlay } from "../../../shell/tree.js";
import { MAX_NAMES } from "../../../shell/verdict.js";
import { failuresFirst } from "../../lab/failures-first.js";
import { MAX_FEEDBACK } from "../../lab/feedback.js";
import type { Lab } from "../../lab/lab.js";
import { type Task, withSettings } from "../../tasks/task.js";
import { STORY_REASONS, type StoryReason } from "./decisions.js";
import { brokeFeedback } from "./prompts.js";
import { projectTask, type Tip, verdictOfReading } from "./tip.js";

/** Why a green is withheld. Without `feedback`, the fault is a judge's, and another attempt would not help. */
export interface Objection {
  readonly reason: StoryReason;
  readonly feedback?: string;
}

/**
 * Checks that what passed at the tip passes with a story's change: the earlier stories' judges, and the project's. If it
 * does, this gives the project's judge as it then stands.
 */
export async function checkRegressions(
  lab: Lab,
  { held, heldTests, project }: Tip,
  task: Task,
  changes: Changes,
): Promise<Objection | Pick<Tip, "project">> {
  const judgedBy = (judge: string, hidden = task.hidden) =>
    withSettings({ ...task, hidden }, { judge, exclude: undefined, expect: undefined }, lab);
  const broke = async (
    judge: string,
    story: number | undefined,
    names: readonly string[],
    tests = EMPTY,
  ): Promise<Objection> => {
    const reason = { code: "broke", story, names: names.slice(0, MAX_NAMES) } as const;
    const { output } = await lab.at("output").read({ task: judgedBy(judge, tests), changes });
    const what = STORY_REASONS.describe(task.hidden.size > 0 ? { ...reason, names: [] } : reason);
    return { reason, feedback: brokeFeedback(what, judge, failuresFirst(lab.blobs.text(output), MAX_FEEDBACK)) };
  };

  const green = new Map<string, number | undefined>(held.map(({ judge = "", number }) => [judge, number]));
  if (project && !project.red && !green.has(project.judge)) green.set(project.judge, undefined);
  if (!task.settings.exclude) green.delete(task.settings.judge ?? "");
  const verdicts = await lab.wave([...green], async ([judge, story]) => ({
    judge,
    story,
    verdict: await lab.at(story ?? "project").verdict({ task: judgedBy(judge), changes }),
  }));
  for (const { judge, story, verdict } of verdicts) {
    if ("fault" in verdict) return { reason: { code: "no-verdict", text: verdict.fault } };
    if (!verdict.green) return broke(judge, story, verdict.names);
  }
  for (const { story, tests } of heldTests) {
    const judge = project?.judge ?? "";
    const tested = projectTask({ task: judgedBy(judge, overlay(task.hidden, tests)), project }, lab);
    const reading = await lab.at(story.number).read({ task: tested, changes });
    const verdict = verdictOfReading(reading);
    if (!verdict?.green) return broke(judge, story.number, verdict?.names ?? [], tests);
  }
  if (!project?.red) return { project };

  // A red judge has no verdict to keep. Its other failures may also change their names, as when a file starts to load.
  const reading = await lab.at("project").read({ task: judgedBy(project.judge), changes });
  const lost = namesOf(notPassing(testsOf(project.red, "pass"), reading));
  if (lost.length > 0 || reading.silence) return broke(project.judge, undefined, lost);
  return { project: { ...project, red: verdictOfReading(reading)?.green ? undefined : reading } };
}
