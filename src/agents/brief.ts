import type { Note } from "../harness/notes.js";
import type { Rule } from "../harness/rules.js";
import { fenced } from "./excerpt.js";

export interface Brief {
  readonly task: string;
  readonly rules: readonly Rule[];
  readonly notes: readonly Note[];
  /** How many notes the recall left out, where the harness says so. */
  readonly unshown?: number;
  /** Earlier attempts that were stashed, oldest first. */
  readonly stash: readonly { attempt: number; diff: string; feedback: string }[];
  /** What the judge last said, if it has spoken. */
  readonly feedback: string | undefined;
}

export function promptOf({ task, rules, notes, unshown, stash, feedback }: Brief): string {
  return [
    task,
    ...section("Rules", rules.map(({ text }) => `- ${text}`).join("\n")),
    ...section(
      "Notes",
      [
        ...notes.map(({ text }) => text),
        ...(unshown ? [`[The recall was truncated. Notes not shown: ${unshown}.]`] : []),
      ].join("\n\n"),
    ),
    ...stash.flatMap((each) =>
      section(`Failed attempt ${each.attempt}`, `${fenced(each.diff || "(no change)", "diff")}\n\n${each.feedback}`),
    ),
    ...section("Where things stand", feedback ?? ""),
  ].join("\n\n");
}

export const askForPlan = (prompt: string): string =>
  `${prompt}\n\nWrite a short plan for this task. Do not carry it out yet.`;

export const withPlan = (prompt: string, plan: string): string =>
  [prompt, ...section("Your plan", plan.trim())].join("\n\n");

const section = (title: string, body: string): string[] => (body ? [`## ${title}\n\n${body}`] : []);
