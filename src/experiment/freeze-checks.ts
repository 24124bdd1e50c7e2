import type { Harness } from "../harness/harness.js";
import { didYouMean, InputError } from "../input/error.js";
import { ALL_CHECKS, type ContractChecks, isCheckMetric } from "../record/checks.js";
import { listed } from "../record/words.js";
import { type Checks, hasOnlyChecks } from "../tasks/checks.js";
import type { TaskContent } from "../tasks/task.js";

/** What a method does with checks. */
export interface CheckUse {
  /** What it compares, as --metric names it. */
  readonly metric?: string | undefined;
  /** It reports rates and decides nothing by greens, so a task needs no judge. */
  readonly onlyReports?: boolean;
}

/** The tasks with the project's checks, and the checks that the experiment makes. */
export function freezeChecks(
  tasks: readonly TaskContent[],
  project: Checks | undefined,
  { metric, onlyReports }: CheckUse,
  hasAgent: boolean,
): { contents: readonly TaskContent[]; checks?: ContractChecks | undefined; checkCaveats: string[] } {
  if (!hasAgent && !onlyReports) {
    requireJudges(tasks);
    return { contents: tasks, checkCaveats: [] };
  }
  const contents = tasks.map((task) => withChecks(task, project));
  const all = listOf(contents);
  if (isCheckMetric(metric))
    requireOnEveryTask(
      metric,
      contents,
      all.map(({ name }) => name),
    );
  else if (!onlyReports) requireJudges(contents);
  const list = all.filter(({ modelMarked }) => hasAgent || !modelMarked);
  return {
    contents,
    checks: list.length > 0 ? { list, ...(isCheckMetric(metric) && { metric }) } : undefined,
    checkCaveats: list.length < all.length ? ["The checks that are questions were not asked, as no agent ran."] : [],
  };
}

/** A skill is given to the agent whole, so its evals.json tells the agent what the checker will ask. */
export function expectationsInReach(harnesses: readonly Harness[], tasks: readonly TaskContent[]): string[] {
  const path = harnesses.flatMap(({ files }) => [...files.keys()]).find((each) => each.endsWith("/evals.json"));
  return path && tasks.some(({ settings }) => hasOnlyChecks(settings))
    ? [
        `Warning: a harness holds ${JSON.stringify(path)}, so the agent could read what is expected of it. Use a copy of the skill without that file.`,
      ]
    : [];
}

/** A task with the project's checks added. Its own check wins over one of the same name. */
function withChecks(task: TaskContent, project: Checks = {}): TaskContent {
  const { judge, rule, checks } = task.settings;
  // A task that has neither a judge nor checks is only ever worked on, as in label-free evolution.
  if (Object.keys(project).length === 0 || !(judge || rule || checks)) return task;
  return { ...task, settings: { ...task.settings, checks: { ...project, ...checks } } };
}

function listOf(tasks: readonly TaskContent[]): ContractChecks["list"] {
  const kinds = new Map<string, { task: string; modelMarked: boolean }>();
  for (const { id, settings } of tasks)
    for (const [name, { question }] of Object.entries(settings.checks ?? {})) {
      const first = kinds.get(name) ?? { task: id, modelMarked: question !== undefined };
      if (first.modelMarked !== (question !== undefined))
        throw new InputError(
          `The check "${name}" is a command in one of ${first.task} and ${id}, and a question in the other. They would share a rate, so rename one.`,
        );
      kinds.set(name, first);
    }
  return [...kinds].map(([name, { modelMarked }]) => ({ name, modelMarked }));
}

function requireJudges(tasks: readonly TaskContent[]): void {
  const unjudged = tasks.find(({ settings }) => hasOnlyChecks(settings));
  if (unjudged)
    throw new InputError(
      `${unjudged.id}: it has checks and no judge, so no run of it is green. Use it in ralph eval, or in compare, ablate or evolve with --metric ${ALL_CHECKS}.`,
    );
}

function requireOnEveryTask(metric: string, tasks: readonly TaskContent[], names: readonly string[]): void {
  if (metric !== ALL_CHECKS && !names.includes(metric)) {
    const metrics = ["green", "score", ...(names.length > 0 ? [ALL_CHECKS, ...names] : [])];
    throw new InputError(
      `--metric: expected one of ${listed(metrics, 12)}, but got ${JSON.stringify(metric)}, and no check has that name.${didYouMean(metric, metrics)}`,
    );
  }
  const lacking = tasks.filter(({ settings: { checks = {} } }) =>
    metric === ALL_CHECKS ? Object.keys(checks).length === 0 : !Object.hasOwn(checks, metric),
  );
  if (lacking.length > 0)
    throw new InputError(
      `--metric ${metric}: every task needs ${metric === ALL_CHECKS ? "a" : "that"} check, and these lack it: ${listed(lacking.map(({ id }) => id))}. Add it to them, or to ralph.json.`,
    );
}
