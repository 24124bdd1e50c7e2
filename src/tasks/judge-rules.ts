import { judgeAndConfirm } from "../../shell/confirm.js";
import { fullVerdictOf } from "../../shell/expected-tests.js";
import { judge } from "../../shell/judge.js";
import { reportOf, silenceOf, takeReading } from "../../shell/reading.js";
import { verdictOf } from "../../shell/verdict.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import { graderOf } from "./grader.js";
import { guardOf } from "./guards.js";
import { RULES_V1 } from "./rules/version-1.js";

/** All that turns a task, a change and a judge's output into a verdict. */
export interface JudgeRules {
  readonly guardOf: typeof guardOf;
  readonly graderOf: typeof graderOf;
  readonly takeReading: typeof takeReading;
  /** These two read a judge's stored output again, in an audit. */
  readonly reportOf: typeof reportOf;
  readonly silenceOf: typeof silenceOf;
  readonly verdictOf: typeof verdictOf;
  readonly judge: typeof judgeAndConfirm;
}

/**
 * By version, from 1. A change that could alter a verdict, such as a new protected glob or a better parser, is a new
 * entry. The old ones stay as they are, as stored experiments are resumed and audited by the rules that they began under.
 */
const VERSIONS: readonly JudgeRules[] = [
  {
    guardOf: (task, store, wrote) => guardOf(task, store, wrote, 1),
    graderOf: (task, store) => graderOf(task, store, RULES_V1),
    takeReading: (setup, tree) => takeReading({ ...setup, version: 1 }, tree),
    reportOf: (setup, ...read) => reportOf({ ...setup, version: 1 }, ...read),
    silenceOf,
    verdictOf,
    judge: (baseline, read) => judge(baseline, read),
  },
  { guardOf, graderOf, takeReading, reportOf, silenceOf, verdictOf: fullVerdictOf, judge: judgeAndConfirm },
];

export const JUDGE_VERSION = VERSIONS.length;

export function judgeRulesOf({ judgeVersion }: Pick<Contract, "judgeVersion">): JudgeRules {
  const rules = VERSIONS[judgeVersion - 1];
  if (rules) return rules;
  throw new InputError(
    `This experiment was judged by version ${judgeVersion} of the rules, and the latest here is ${JUDGE_VERSION}. Upgrade ralph-spine.`,
  );
}
