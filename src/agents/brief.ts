import * as z from "zod";
import { fenced } from "./excerpt.js";

export const Brief = z.object({
  task: z.string(),
  rules: z.array(z.object({ text: z.string() })).readonly(),
  notes: z.array(z.object({ path: z.string(), text: z.string() })),
  /** How many notes the recall left out, where the harness says so. */
  unshown: z.number().optional(),
  /** Earlier attempts that were stashed, oldest first. */
  stash: z.array(z.object({ attempt: z.number(), diff: z.string(), feedback: z.string() })),
  /** What the judge last said, if it has spoken. */
  feedback: z.string().optional(),
});
export type Brief = z.infer<typeof Brief>;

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
