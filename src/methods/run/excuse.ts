import type { TestResult } from "../../../shell/reports/result.js";
import { InputError } from "../../input/error.js";
import type { Lab } from "../../lab/lab.js";
import { listed } from "../../record/words.js";
import { type Task, withSettings } from "../../tasks/task.js";
import type { RunContract } from "./contract.js";

/** The task with some of the tests that fail now excused: those that `excuse` names, and those that `fix` does not. */
export async function withExcusedTests(
  { fix = [], excuse = [] }: Pick<RunContract, "fix" | "excuse">,
  lab: Lab,
  task: Task,
): Promise<Task> {
  // Where the judge gives no verdict, the run reports that fault.
  if (fix.length + excuse.length === 0 || !(await lab.untouched(task))) return task;
  const results = await lab.untouchedTests(task);
  if (results.length === 0)
    throw new InputError(
      "--fix and --excuse name tests, but the judge reports none. Turn on its TAP or JUnit reporter, or make its command run fewer tests.",
    );
  const failures = results.filter(({ status }) => status === "fail");
  const tests = failures.filter(({ kind }) => kind !== "group");
  const unknown = fix.find((part) => !tests.some(({ name }) => name.includes(part)));
  if (unknown !== undefined)
    throw new InputError(
      `--fix: no failing test has ${JSON.stringify(unknown)} in its name. ${
        tests.length > 0
          ? `These fail: ${listed(
              tests.map(({ name }) => name),
              20,
            )}`
          : "None fails."
      }`,
    );

  const isNamed = (parts: readonly string[], { name }: TestResult) => parts.some((part) => name.includes(part));
  const excused = tests.filter((test) => isNamed(excuse, test) || (fix.length > 0 && !isNamed(fix, test)));
  if (excused.length === 0) return task;
  // A group fails with any test in it. Each of those that is not excused still makes the verdict red by itself.
  const groups = failures.filter(
    (group) => group.kind === "group" && excused.some(({ name }) => name.startsWith(group.name)),
  );
  const exclude = [...excused, ...groups].map(({ name }) => name);
  return withSettings(task, { exclude }, lab);
}
