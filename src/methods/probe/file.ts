import * as z from "zod";
import { displacedBy, Settings } from "../../experiment/settings.js";
import { CohortTerms } from "../cohort/file.js";
import { ArmRole, MEASURES, Prediction } from "./predictions.js";

/** What an arm runs. Whatever it leaves out comes from the top of the file. */
const Work = Settings.extend({
  tasks: z.string().min(1).optional(),
  ids: z.array(z.string().min(1)).optional(),
  tag: z.array(z.string().min(1)).optional(),
  trials: z.int().min(1).max(10_000).optional(),
  authorTools: z.boolean().optional(),
  cohort: CohortTerms.optional(),
});

const MAX_ARMS = 20;

export const ProbeFile = Work.extend({
  $schema: z.string().optional(),
  name: z.string().min(1).optional(),
  question: z.string().trim().min(1),
  channels: z.array(z.string().trim().min(1)).min(1),
  arms: z.record(
    z.string().regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "expected a name of lower-case letters, digits and hyphens"),
    Work.extend({ role: ArmRole.default("treatment") }),
  ),
  predictions: z.array(Prediction).min(1).max(200),
});
export type ProbeFile = z.infer<typeof ProbeFile>;

export const armsOf = ({ arms, ...shared }: ProbeFile) =>
  Object.entries(arms).map(([name, own]) => {
    const inherited = { ...shared };
    for (const field of displacedBy(own, shared)) delete inherited[field];
    return { ...inherited, ...own, name };
  });

/** Why a probe could not fail, or could not be read out. */
export function flawOf(file: ProbeFile): string | undefined {
  const arms = armsOf(file);
  const { predictions } = file;
  if (arms.length > MAX_ARMS) return `it has ${arms.length} arms, and the limit is ${MAX_ARMS}`;
  const missing = (["control", "falsifier"] as const).find((role) => !arms.some((arm) => arm.role === role));
  if (missing) return `it has no ${missing}. Give an arm "role": "${missing}", ${NEEDS[missing]}`;
  for (const [index, { measure, arm, minus, atLeast, atMost }] of predictions.entries()) {
    const where = `"predictions[${index}]"`;
    const least = minus === undefined ? 0 : -1;
    if (((atLeast ?? least) <= least && (atMost ?? 1) >= 1) || arm === minus)
      return `${where} can't be wrong. Give it an "atLeast" or "atMost" that a result could miss`;
    if (Math.max(atLeast ?? least, least) > (atMost ?? 1))
      return `${where} can't hold, as no value lies within its bounds`;
    for (const name of minus === undefined ? [arm] : [arm, minus]) {
      const own = arms.find((each) => each.name === name);
      if (!own) return `${where} names the arm "${name}", and the arms are ${arms.map((each) => each.name).join(", ")}`;
      const offered: readonly string[] = [
        ...MEASURES.any,
        ...(own.cohort ? MEASURES.cohort : []),
        ...(own.authorTools ? MEASURES.authored : []),
      ];
      if (!offered.includes(measure))
        return `${where}: the arm "${name}" has no measure "${measure}". It has ${offered.join(", ")}`;
    }
  }
  for (const { name, role, tasks, cohort, ...rest } of arms) {
    const about = predictions.filter(({ arm, minus }) =>
      role === "control" ? arm === name && !minus : [arm, minus].includes(name),
    );
    if (role !== "treatment" && about.length === 0)
      return `the ${role} "${name}" checks nothing. Add a prediction about it${role === "control" ? " alone" : ""}`;
    if (!tasks) return `the arm "${name}" has no "tasks"`;
    const stray = cohort && (["ids", "tag", "trials", "authorTools"] as const).find((field) => rest[field]);
    if (stray) return `the arm "${name}" is a cohort, which takes no "${stray}"`;
  }
  return undefined;
}

const NEEDS = {
  control: "whose result you know if the set-up works",
  falsifier: "in which the effect must be absent if your explanation is right",
};
