import { difference, sameEntry, type Tree } from "../../../shell/tree.js";
import type { InvocationOutcome } from "../../record/invocations.js";
import { listed } from "../../record/words.js";
import { excerpt } from "../excerpt.js";
import type { Workspace } from "../workspace.js";
import { MAX_FEEDBACK } from "./execute.js";

/** What a parent gets back from its children: their changes to the workspace, and how they ended. */

export interface End {
  readonly outcome: InvocationOutcome;
  readonly answer: string;
}

/** Applies in order what each child has changed since `start`. Gives the paths at which one overwrote another. */
export function mergeChanges(parent: Workspace, start: Tree, children: readonly Workspace[]): string[] {
  const overwritten = new Set<string>();
  for (const child of children) {
    const changes = difference(start, child.tree);
    for (const [path, entry] of changes) {
      const current = parent.tree.get(path);
      if (!sameEntry(current, start.get(path)) && !sameEntry(current, entry)) overwritten.add(path);
    }
    parent.apply(changes, child.left);
  }
  return [...overwritten];
}

/** The feedback of the script that invoked the children, once they have ended. */
export function feedbackAfter(feedback: string, ends: readonly End[], overwritten: readonly string[]): string {
  const clash =
    overwritten.length > 0
      ? `Several children changed these files, and only the last one's version is kept: ${listed(overwritten)}.`
      : "";
  return `${excerpt(feedback, MAX_FEEDBACK / 2)}\n${digestOf(ends)}\n${clash}`.trim();
}

function digestOf(ends: readonly End[]): string {
  const answered = ends.filter(({ outcome }) => outcome === "answered").length;
  const lines = ends.map(
    ({ outcome, answer }, index) =>
      `children[${index}] ${outcome}: ${JSON.stringify(excerpt(answer, Math.max(80, MAX_FEEDBACK / 4 / ends.length)))}`,
  );
  return `${answered} of ${ends.length} children answered.\n${excerpt(lines.join("\n"), MAX_FEEDBACK / 3)}`;
}
