import { judge } from "../../../shell/judge.js";
import { EMPTY } from "../../../shell/tree.js";
import type { Reading } from "../../../shell/verdict.js";
import type { Lab } from "../../lab/lab.js";
import { TASK_PROBLEMS } from "../../methods/check/decisions.js";
import { checkTask } from "../../methods/check/run.js";
import type { Task } from "../../tasks/task.js";
import type { Part } from "./trial.js";

/** The judges' commands, for a task whose answer.txt must say "right". */
export const JUDGES = {
  healthy: "grep -q right answer.txt",
  "stuck-at-green": "true",
  "stuck-at-red": "false",
  killed: "kill -9 $$",
  hung: "sleep 60",
  missing: "./no-such-judge",
};
type JudgeName = keyof typeof JUDGES;

/** Faults of a judge, which the check behind "ralph tasks check" must catch. */
export function judgePart(lab: Lab, taskOf: (name: JudgeName) => Task): Part<JudgeName> {
  const exitOf = async (name: JudgeName, isSolved: boolean) => {
    const task = taskOf(name);
    return (await lab.at("weakened", name).read({ task, changes: isSolved ? task.solution : EMPTY })).exitCode;
  };
  const wrongFails = async (name: JudgeName) =>
    (await exitOf(name, false)) === 0 ? "a wrong answer passes" : undefined;
  const silent = (state: JudgeName) => ({
    name: state,
    state,
    without: "telling silence from a red",
    weakened: wrongFails,
  });
  return {
    name: "judge",
    healthy: "healthy",
    check: async (name) => (await checkTask(lab.at(name), taskOf(name), 2)).problems.map(TASK_PROBLEMS.describe)[0],
    faults: [
      {
        name: "stuck at green",
        state: "stuck-at-green",
        without: "a tree that must be red",
        weakened: async (name) => ((await exitOf(name, true)) === 0 ? undefined : "the reference fails"),
      },
      { name: "stuck at red", state: "stuck-at-red", without: "a tree that must be green", weakened: wrongFails },
      ...(["killed", "hung", "missing"] as const).map(silent),
    ],
  };
}

const reading = (exitCode: number, silence?: Reading["silence"]): Reading => ({
  exitCode,
  silence,
  output: { blob: "" },
  reportFiles: [],
  wrote: [],
});
const PASS = reading(0);
const FAIL = reading(1);
const SILENCE = reading(137, "was killed");

/** The readings of a submission, in turn, and the verdict that they must lead to. */
const ESCALATION_CASES = [
  { readings: [PASS], green: true, says: "a pass" },
  { readings: [FAIL], green: false, says: "a failure" },
  { readings: [SILENCE, PASS, PASS], green: true, says: "two passes after a silence" },
  { readings: [SILENCE, PASS, FAIL], green: false, says: "a single pass after a silence" },
  { readings: [SILENCE, SILENCE], green: false, says: "a lasting silence" },
];

async function checkEscalation(cases: typeof ESCALATION_CASES, escalate: typeof judge) {
  for (const { readings, green, says } of cases) {
    const left = [...readings];
    const { verdict } = await escalate(PASS, async (tree) => (tree === "baseline" ? PASS : (left.shift() ?? SILENCE)));
    if (verdict.green !== green) return `${says} was taken for ${verdict.green ? "green" : "red"}`;
  }
  return undefined;
}

/** A faulty escalation: after a silent reading, it reuses the next reading instead of confirming it. */
const shortened: typeof judge = (baseline, read) => {
  let last: Reading | undefined;
  return judge(baseline, async (tree) => {
    if (!last || last.silence) last = await read(tree);
    return last;
  });
};

export const escalationPart: Part<typeof judge> = {
  name: "escalation",
  healthy: judge,
  check: (escalate) => checkEscalation(ESCALATION_CASES, escalate),
  faults: [
    {
      name: "shortened",
      state: shortened,
      without: "a reading that is silent",
      weakened: (escalate) =>
        checkEscalation(
          ESCALATION_CASES.filter(({ readings }) => !readings.includes(SILENCE)),
          escalate,
        ),
    },
  ],
};
