import * as z from "zod";
import { Script } from "../../shell/services.js";
import { ALL_CHECKS, isCheckMetric } from "../record/checks.js";

/** The `checks` of a task.json or of ralph.json. The built-in judge of that name is in rules/checks.ts. */

const EXPECTED = 'expected {"command": "..."} or {"question": "..."}';

const Check = z
  .strictObject(
    { command: Script.optional(), question: z.string().trim().min(1).max(10_000).optional() },
    { error: ({ code }) => (code === "invalid_type" ? EXPECTED : undefined) },
  )
  .refine(({ command, question }) => (command === undefined) !== (question === undefined), EXPECTED);
export type Check = z.infer<typeof Check>;

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.: -]{0,63}$/u;
const Named = z.looseObject({ name: z.string() });

/** Checks by name. A list of checks that each have a `name` is read as the same. */
export const Checks = z.preprocess(
  (given, { issues }) => {
    if (typeof given !== "object" || given === null) return given;
    const refuse = (message: string, input: unknown) => issues.push({ code: "custom", message, input });
    const entries: [string, unknown][] = Array.isArray(given) ? [] : Object.entries(given);
    for (const item of Array.isArray(given) ? given : []) {
      const { name, ...check } = Named.safeParse(item).data ?? {};
      if (name === undefined) refuse('expected each check in a list to have a "name"', item);
      else if (entries.some(([earlier]) => earlier === name)) refuse("expected each name once", name);
      else entries.push([name, check]);
    }
    for (const [name] of entries) {
      if (!NAME.test(name)) refuse("expected a name of at most 64 letters, digits, spaces and _.:-", name);
      else if (!isCheckMetric(name) || name === ALL_CHECKS)
        refuse(`expected a name other than green, score and ${ALL_CHECKS}, which are metrics`, name);
    }
    return Object.fromEntries(entries);
  },
  z.record(z.string(), Check, "expected checks by name, or a list of them"),
);
export type Checks = z.infer<typeof Checks>;

/** Whether a task has checks and no judge. Its runs are `unjudged`: neither green nor red. */
export const hasOnlyChecks = ({
  judge,
  rule,
  checks = {},
}: {
  judge?: unknown;
  rule?: unknown;
  checks?: Checks | undefined;
}): boolean => !judge && !rule && Object.keys(checks).length > 0;
