import { describeForm, formWithin, KNOBS, type Knobs, RevisionForm } from "../../harness/form.js";
import { MAX_RULE_LENGTH, MAX_RULES, ProposedRules, type Rule } from "../../harness/rules.js";
import type { Question, Reviser } from "../../lab/questions.js";
import type { Task } from "../../tasks/task.js";
import { ruleList } from "../shared/rule-extraction.js";
import { attribution, describeCredit } from "./attribution.js";
import type { Pair } from "./decisions.js";

/** What the cohort asks of its three roles. None is told the arm or the generation, or shown a note or a hidden file. */

export function author(task: Task, rules: readonly Rule[], attempts: number): Question<Knobs> {
  const schema = formWithin(attempts);
  const prompt = `You set up the harness for a coding agent. The agent cannot search the project's notes: it sees only \
those that the harness recalls. A harness should pass the task, and then cost little.

The agent's task:
${task.prompt}

The harness form:
${describeForm(schema)}
${rules.length > 0 ? `\nRules learned from earlier harnesses that passed:\n${ruleList(rules)}\n` : ""}
Reply with the form filled in, as one JSON object.`;
  return { role: "author", prompt, schema };
}

export const reviser =
  (task: Task): Reviser =>
  ({ attempts: _, ...knobs }, feedback) => ({
    role: "reviser",
    schema: RevisionForm,
    prompt: `A coding agent keeps failing its task. You may change its harness before the next attempt. The agent cannot \
search the project's notes: it sees only those that the harness recalls.

The agent's task:
${task.prompt}

What the judge told it:
${feedback.slice(-2).join("\n")}

The harness form:
${describeForm(RevisionForm)}

The harness now:
${JSON.stringify(knobs)}

Reply with the revised form, as one JSON object.`,
  });

export function extractor(
  knobs: Knobs,
  attempts: number,
  rules: readonly Rule[],
  pairs: readonly Pair[],
): Question<{ rules: string[] }> {
  const credit = attribution(pairs);
  const prompt = `A coding agent passed its task at attempt ${attempts} with this harness:
${JSON.stringify(knobs)}

Evidence from pairs of runs on one task that differed in a single knob. A knob that is unproven may have done nothing:
${KNOBS.map((knob) => `- ${knob}: ${describeCredit(credit[knob])}`).join("\n")}
${rules.length > 0 ? `\nThe rules so far:\n${ruleList(rules)}\n` : ""}
Write the rules for whoever fills in the harness form for the next task: at most ${MAX_RULES}, each one sentence of at \
most ${MAX_RULE_LENGTH} characters about how to set knobs. Your list replaces the old one, so repeat a rule to keep it. \
Reply with one JSON object: {"rules": [...]}.`;
  return { role: "extractor", prompt, schema: ProposedRules };
}
