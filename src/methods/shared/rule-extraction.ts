import { type Admission, admit, type Rule } from "../../harness/rules.js";
import type { Checked } from "../../input/json.js";

/** What a cohort's extractor and that of `--learn` share. */

export const ruleList = (rules: readonly Rule[]): string => rules.map(({ text }) => `- ${text}`).join("\n");

/** The rules after an extractor's reply. One that does not fit its form leaves them as they were. */
export const rulesAfter = (
  rules: readonly Rule[],
  reply: Checked<{ rules: string[] }>,
  receipt: string,
  answer: Parameters<typeof admit>[3],
): Admission =>
  reply.ok
    ? admit(rules, reply.value.rules, [receipt], answer)
    : { rules: [...rules], rejected: [{ text: "", reason: reply.error }] };
