import * as z from "zod";
import { admit, MAX_RULE_LENGTH, MAX_RULES, Rule } from "../../harness/rules.js";
import type { Checked } from "../../input/json.js";
import { defineReasons, quoting } from "../../record/reasons.js";

/** What a cohort's extractor and that of `--learn` share. */

export const ruleList = (rules: readonly Rule[]): string => rules.map(({ text }) => `- ${text}`).join("\n");

export const RULE_REASONS = defineReasons({
  "too-long": `it is longer than ${MAX_RULE_LENGTH} characters`,
  "too-many": `there are already ${MAX_RULES} rules`,
  "names-task": "it names the task",
  "quotes-answer": "it quotes the task's answer",
  "bad-reply": quoting(),
});

export const Admitted = z.object({
  rules: z.array(Rule),
  rejected: z.array(z.object({ text: z.string(), reason: RULE_REASONS.schema })),
});

/** The rules after an extractor's reply. One that does not fit its form leaves them as they were. */
export const rulesAfter = (
  rules: readonly Rule[],
  reply: Checked<{ rules: string[] }>,
  receipt: string,
  answer: Parameters<typeof admit>[3],
): z.infer<typeof Admitted> =>
  reply.ok
    ? admit(rules, reply.value.rules, [receipt], answer)
    : { rules: [...rules], rejected: [{ text: "", reason: { code: "bad-reply", text: reply.error } }] };
