import { fullVerdictOf } from "../../../shell/expected-tests.js";
import { failuresIn, namesOf, type TestResult } from "../../../shell/reports/result.js";
import { EMPTY, type Tree } from "../../../shell/tree.js";
import type { Reading, Verdict } from "../../../shell/verdict.js";
import type { Lab } from "../../lab/lab.js";
import { outputTail } from "../../record/words.js";
import { type Task, withSettings } from "../../tasks/task.js";
import type { Story } from "./story.js";

/** The branch as it stands, with what must go on passing there. */
export interface Tip {
  readonly commit: string;
  /** Its files and dependencies. */
  readonly task: Task;
  /** The stories whose own judges are green. */
  readonly held: readonly Story[];
  /** The drafted tests that passed before any work, and so are in no commit. */
  readonly heldTests: readonly { readonly story: Story; readonly tests: Tree }[];
  /** The stories that have a commit, with the files that each changed. */
  readonly committed: readonly { readonly story: Story; readonly files: readonly string[] }[];
  /** The project's judge, and its reading here while that is red. */
  readonly project: { readonly judge: string; readonly red: Reading | undefined } | undefined;
}

/** One start of a judge on a task as it is. Unlike a baseline, it is on record even if the judge gives no verdict. */
export const readAsIs = (lab: Lab, task: Task): Promise<Reading> => lab.read({ task, changes: EMPTY });

export const verdictOfReading = (reading: Reading): Verdict | undefined =>
  reading.silence ? undefined : fullVerdictOf(reading, reading);

export const describeSilence = ({ silence, output }: Reading, { blobs }: Lab): string =>
  [`it ${silence}`, outputTail(blobs.text(output))].filter(Boolean).join(": ");

export const resultsIn = (reading: Reading | undefined): TestResult[] => reading?.report?.results ?? [];

/** The tip as a task for the project's judge, with the tests that fail there excused. */
export function projectTask({ task, project }: Pick<Tip, "task" | "project">, lab: Lab): Task {
  const exclude = project?.red ? namesOf(failuresIn(project.red)) : [];
  return withSettings(task, { judge: project?.judge, ...(exclude.length > 0 && { exclude }) }, lab);
}
