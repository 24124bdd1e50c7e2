import { guard } from "../../../shell/guard.js";
import { quoted } from "../../../shell/quoted.js";
import { type Changes, sorted } from "../../../shell/tree.js";
import type { Reading } from "../../../shell/verdict.js";
import type { Mark } from "../../record/checks.js";
import { diffOf } from "../../tasks/diff.js";
import { GOLD_FILE } from "../../tasks/rules/rules.js";
import { asTask, protectionsOf, type Task } from "../../tasks/task.js";
import type { Context } from "../context.js";

/** The diff and the list of files reach the sandbox in this folder. It is moved away first, or a linter would read it. */
const INPUTS = ".ralph-check";

const scriptFor = (command: string): string =>
  [
    `inputs=$(mktemp -d "\${TMPDIR:-/tmp}/check.XXXXXX") && mv ${INPUTS}/* "$inputs" && rmdir ${INPUTS} || exit 127`,
    'export RALPH_DIFF="$inputs/diff" RALPH_CHANGED_FILES="$inputs/files"',
    `sh -c ${quoted(command)}`,
  ].join("\n");

/**
 * Runs a check's command as a judge's is run. Edits to what it launches are dropped from its own copy of the tree
 * alone: dropping them from the run's change could alter the outcome.
 */
export function runCommand(
  { blobs, runner }: Context,
  task: Task,
  command: string,
  changes: Changes,
): Promise<Reading> {
  const { rule, checks: _, ...settings } = task.settings;
  const hidden = new Map([...task.hidden].filter(([path]) => !(rule && path === GOLD_FILE)));
  const { kept } = guard({ ...protectionsOf(task), judge: command }, task.workspace, hidden, blobs).screen(changes);
  const present = sorted(changes).flatMap(([path, entry]) => (entry ? `${path}\n` : []));
  return runner.read(
    asTask({ ...task, hidden, settings: { ...settings, judge: scriptFor(command) } }, blobs),
    new Map([
      ...[...kept].filter(([path]) => path.split("/")[0] !== INPUTS),
      [`${INPUTS}/diff`, { file: blobs.put(diffOf(task.workspace, changes, blobs)) }],
      [`${INPUTS}/files`, { file: blobs.put(present.join("")) }],
    ]),
  );
}

const CAUSES = { "timed out": "timed-out", "was killed": "killed", "could not start": "cannot-start" } as const;

/** An audit calls it again on the stored reading. */
export const markOfReading = ({ exitCode, silence, output }: Reading): Omit<Mark, "name"> =>
  silence ? { passed: null, cause: CAUSES[silence], output } : { passed: exitCode === 0, output };
