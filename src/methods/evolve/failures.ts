import type { Store } from "../../../shell/tree.js";
import type { Run } from "../../lab/results.js";
import { episodeOf } from "../../record/episode.js";
import { describeVerdict, WORK_ENDINGS } from "../../record/words.js";
import { feedbackOf } from "../../tasks/task.js";
import type { Candidate } from "./candidate.js";
import type { Profile } from "./contract.js";
import type { Training } from "./training.js";

/** Sorts failed runs into categories, using only what a proposer is allowed to see. */

/** A task is "never green" once this many harnesses have failed it. */
const HARNESSES_TO_GIVE_UP = 4;

export function failureCategoryOf(
  run: Run,
  champion: Candidate,
  training: Training,
  { rules, otherwise }: Profile,
  store: Store,
): string {
  const { task, last, outcome } = run;
  const results = training.historyOf(task.id);
  const isHopeless =
    !results.some(({ green }) => green) && new Set(results.map(({ harness }) => harness)).size >= HARNESSES_TO_GIVE_UP;
  const history = champion.rateOn(task.id) > 0 ? "sometimes-green" : isHopeless ? "never-green" : undefined;
  const among = (values: string[] | undefined, value: string | undefined) => !values || values.includes(value ?? "");
  const is = <T>(wanted: T | undefined, value: T | undefined) => wanted === undefined || wanted === value;
  const steps = episodeOf(run, store)?.steps ?? [];
  const rule = rules.find(
    (rule) =>
      among(rule.outcome, outcome) &&
      among(rule.reason, reasonOf(run)) &&
      among(rule.ending, last?.ending) &&
      is(rule.unchanged, run.changes.size === 0) &&
      is(
        rule.dropped,
        last?.dropped.some(({ reason }) => reason === "protected"),
      ) &&
      is(rule.history, history) &&
      (rule.uncalled?.every((tool) => !steps.some(({ call, error }) => call?.name === tool && !error)) ?? true) &&
      (rule.results?.some((text) => steps.some(({ result }) => result.includes(text))) ?? true) &&
      (rule.says?.some((text) => feedbackForProposer(run).includes(text)) ?? true) &&
      (rule.tags?.some((tag) => task.settings.tags?.includes(tag)) ?? true),
  );
  return rule?.layer ?? otherwise;
}

/** The verdict's reason. It is hidden for a task that gives no feedback, unless the judge never ran. */
const reasonOf = ({ task, last }: Run) =>
  feedbackOf(task) === "none" && last?.verdict.evidence !== "none" ? undefined : last?.verdict.reason;

export function symptomOf(run: Run): string {
  const { last, outcome } = run;
  if (run.unmetChecks.length > 0) return "a check that it must pass was not passed";
  if (last && last.ending !== "finished") return WORK_ENDINGS[last.ending];
  return last && reasonOf(run) ? describeVerdict({ ...last.verdict, total: 0 }, false) : outcome;
}

/** What the unmet checks of the metric ask, and what they found. A command's output could quote a hidden file. */
export function describeUnmetChecks({ task, unmetChecks }: Run, store: Store): string {
  return unmetChecks
    .map(({ name, output }) => {
      const { command, question } = task.settings.checks?.[name] ?? {};
      const isShown = output && (question !== undefined || (task.hidden.size === 0 && feedbackOf(task) === "full"));
      const asked = question ?? `This command must exit with 0: ${command}`;
      return `${asked}\n${isShown ? store.get(output).toString().trim() : ""}`;
    })
    .join("\n\n");
}

/** Where the feedback could quote a hidden test, only its counts are kept, although the agent was told more. */
export function feedbackForProposer({ task, feedback, last }: Run): string {
  if (task.hidden.size === 0 || feedbackOf(task) !== "full") return feedback.at(-1) ?? "";
  return last ? `In the end: ${describeVerdict(last.verdict, false)}.` : "";
}
