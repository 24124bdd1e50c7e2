import { relative } from "node:path";
import { storeHarness } from "../../harness/harness.js";
import { saveLineage } from "../../harness/lineage.js";
import { MAX_RULE_LENGTH, MAX_RULES, ProposedRules, type Rule } from "../../harness/rules.js";
import type { Lab } from "../../lab/lab.js";
import type { Question } from "../../lab/questions.js";
import type { Run } from "../../lab/results.js";
import { listed } from "../../record/words.js";
import { answerOf } from "../../tasks/task.js";
import { RULE_REASONS, ruleList, rulesAfter } from "../shared/rule-extraction.js";
import { LineageSaved } from "./steps.js";

/** After a green, and only then, the harness as executed and its rewritten rules become the repository's lineage. */
export async function learn(lab: Lab, root: string, run: Run): Promise<void> {
  const { executed, task, changes, key } = run;
  if (!executed) return;
  const answer = await lab.askRole(extractor(run, executed.rules));
  await lab.step(LineageSaved, async () => {
    const receipt = `${relative(root, lab.dir)}#${key}`;
    const { rules, rejected } = rulesAfter(executed.rules, answer, receipt, answerOf(task, changes, lab.blobs));
    saveLineage(root, { ...executed, rules }, lab.blobs);
    return {
      harness: storeHarness({ ...executed, rules }, lab.blobs),
      rejected: rejected.map(({ text, reason }) => ({ text, reason: RULE_REASONS.describe(reason) })),
    };
  });
}

function extractor({ task, changes, attempts, feedback }: Run, rules: readonly Rule[]): Question<{ rules: string[] }> {
  const prompt = `A coding agent has just met this goal in a repository, at attempt ${attempts}, by changing ${listed([...changes.keys()], 20)}:
${task.prompt}
${feedback.length > 0 ? `\nWhat the judge told it on the way:\n${feedback.slice(-3).join("\n\n")}\n` : ""}
The rules that it was given:
${ruleList(rules) || "(none)"}

Write the rules for the next agent in this repository, who will have another goal: at most ${MAX_RULES}, each one sentence \
of at most ${MAX_RULE_LENGTH} characters. Add one only if this run showed something that would have saved an attempt and \
will hold again. Your list replaces the old one, so repeat a rule to keep it. Reply with one JSON object: {"rules": [...]}.`;
  return { role: "extractor", prompt, schema: ProposedRules };
}
