import { type Bench, type Reading, reportOf } from "../../shell/reading.js";
import { type Changes, overlay, type Store, type Tree, textOf } from "../../shell/tree.js";
import type { Execution } from "../tasks/rules/rule.js";
import { GOLD_FILE, RULES } from "../tasks/rules/rules.js";
import type { Task } from "../tasks/task.js";
import { guardOf } from "./guarding.js";

/** How one task's judging is read: by the formats of test runners, or by its rule. */
export interface Marking extends Pick<Bench, "exclude" | "isTestFile" | "mark"> {
  /** What the judge gets. */
  treeWith(changes: Changes): Tree;
  /** The text that is marked, where that is the answer as it stands in the tree. */
  answerIn(tree: Tree): string | undefined;
  /** A reading of a task that has no command. */
  read(tree: Tree, limits: Pick<Execution, "timeoutS" | "interrupt">): Promise<Reading>;
}

export function markingOf(task: Task, store: Store): Marking {
  const { workspace, hidden, dependencies, settings } = task;
  const { isTestFile } = guardOf(task, store);
  const rule = settings.rule && RULES[settings.rule];
  const gold = rule?.gold.parse(JSON.parse(textOf(hidden.get(GOLD_FILE), store) ?? ""));
  const laid = rule ? new Map([...hidden].filter(([path]) => path !== GOLD_FILE)) : hidden;
  const answerOf = (tree: Tree) => textOf(tree.get(settings.write?.[0] ?? ""), store) ?? "";
  const marking: Marking = {
    exclude: settings.exclude ?? [],
    isTestFile: (path) => isTestFile(path) || hidden.has(path),
    mark: rule && ((text, usual) => rule.mark(text, gold, usual)),
    treeWith: (changes) => overlay(workspace, changes, laid),
    answerIn: (tree) => (rule?.reads === "answer" && !rule.execute ? answerOf(tree) : undefined),
    async read(tree, limits) {
      const [answer, read] = [answerOf(tree), (path: string) => textOf(tree.get(path), store)];
      const text = (await rule?.execute?.({ answer, read, dependencies, ...limits }, gold)) ?? answer;
      return { exitCode: 0, output: store.put(text), reportFiles: [], ...reportOf(marking, tree, text, []), wrote: [] };
    },
  };
  return marking;
}
