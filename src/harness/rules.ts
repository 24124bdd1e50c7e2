import * as z from "zod";
import { hasWords, phrasesIn, spacedWords } from "../input/phrases.js";

export const MAX_RULES = 6;
export const MAX_RULE_LENGTH = 200;

export const Rule = z.strictObject({
  text: z.string().min(1).max(MAX_RULE_LENGTH),
  /** The keys of the spine's events that earned it. */
  earnedBy: z.array(z.string()).default([]),
});
export type Rule = z.infer<typeof Rule>;

export const Rules = z.array(Rule).max(MAX_RULES);

/** An extractor's reply. The caps are only hints here and are applied rule by rule, so one long rule does not cost the others. */
export const ProposedRules = z.object({
  rules: z.array(z.string().meta({ maxLength: MAX_RULE_LENGTH })).meta({ maxItems: MAX_RULES }),
});

/** What a rule must not give away. */
export interface Answer {
  readonly taskId: string | undefined;
  /** The reference, the hidden files and the change that passed. */
  readonly secret: readonly string[];
  /** The prompt and the workspace: what stands there is no secret. */
  readonly open: readonly string[];
}

export interface Admission {
  readonly rules: Rule[];
  readonly rejected: { text: string; reason: { code: "too-long" | "too-many" | Leak } }[];
}

/**
 * Turns an extractor's list into the lineage's rules. The list replaces the old one, so leaving a rule out deletes
 * it. A rule that stays keeps its receipts.
 */
export function admit(
  current: readonly Rule[],
  proposed: readonly string[],
  earnedBy: readonly string[],
  answer: Answer,
): Admission {
  const admission: Admission = { rules: [], rejected: [] };
  for (const text of new Set(proposed.map((each) => each.replaceAll(/\s+/g, " ").trim()).filter(Boolean))) {
    const kept = current.find((rule) => rule.text === text);
    const code =
      (text.length > MAX_RULE_LENGTH && "too-long") ||
      (!kept && leak(text, answer)) ||
      (admission.rules.length === MAX_RULES && "too-many");
    if (code) admission.rejected.push({ text: text.slice(0, 2 * MAX_RULE_LENGTH), reason: { code } });
    else admission.rules.push(kept ?? { text, earnedBy: [...earnedBy] });
  }
  return admission;
}

const QUOTED_WORDS = 5;

export const givesAway = (text: string, answer: Answer): boolean => leak(text, answer) !== undefined;

type Leak = "names-task" | "quotes-answer";

function leak(text: string, { taskId, secret, open }: Answer): Leak | undefined {
  const said = spacedWords(text);
  const says = (phrase: string) => hasWords(phrase) && said.includes(spacedWords(phrase));
  if (taskId && says(taskId)) return "names-task";

  const isSecret = secrecy(secret, open);
  // An answer is often one short value: a string or a number in the code, or a whole small file. So is a test's name.
  const values = secret.flatMap((source) => [
    ...[...source.matchAll(/(["'`])([^\n"'`]{1,80})\1|\b(\d[\d.]+)\b/g)].map((match) => match[2] ?? match[3] ?? ""),
    ...(source.length <= 80 ? [source.trim()] : []),
  ]);
  const quotes = (value: string) =>
    spacedWords(value).trim().length > 1
      ? says(value) && isSecret(spacedWords(value))
      : value.trim() !== "" && [...`"'\``].some((quote) => text.includes(quote + value + quote));
  const isQuoted = phrasesIn(text, QUOTED_WORDS).some(isSecret) || [...new Set(values)].some(quotes);
  return isQuoted ? "quotes-answer" : undefined;
}

/** Whether `text` repeats `length` words in a row that stand in `secret` and not in `open`. */
export const quotesRun = (text: string, length: number, secret: readonly string[], open: readonly string[]): boolean =>
  phrasesIn(text, length).some(secrecy(secret, open));

function secrecy(secret: readonly string[], open: readonly string[]): (phrase: string) => boolean {
  const hidden = secret.map(spacedWords);
  const known = open.map(spacedWords);
  return (phrase) => hidden.some((each) => each.includes(phrase)) && !known.some((each) => each.includes(phrase));
}
