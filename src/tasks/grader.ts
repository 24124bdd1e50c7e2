import { type JudgeSetup, reportOf } from "../../shell/reading.js";
import { type Changes, overlay, type Store, type Tree, textOf } from "../../shell/tree.js";
import type { Reading } from "../../shell/verdict.js";
import { guardOf } from "./guards.js";
import type { Execution } from "./rules/rule.js";
import { GOLD_FILE, RULES } from "./rules/rules.js";
import type { Task } from "./task.js";

/** How one task's judging is read: by the formats of test runners, or by its rule. */
export interface Grader extends Pick<JudgeSetup, "exclude" | "expect" | "isTestFile" | "mark"> {
  /** What the judge gets. */
  treeWith(changes: Changes): Tree;
  /** The text that is marked, where that is the answer as it stands in the tree. */
  answerIn(tree: Tree): string | undefined;
  /** A reading of a task that has no command. */
  read(tree: Tree, limits: Pick<Execution, "timeoutS" | "interrupt">): Promise<Reading>;
}

export function graderOf(task: Task, store: Store, rules = RULES): Grader {
  const { workspace, hidden, dependencies, settings } = task;
  const { isTestFile } = guardOf(task, store);
  const rule = settings.rule && rules[settings.rule];
  const gold = rule?.gold.parse(JSON.parse(textOf(hidden.get(GOLD_FILE), store) ?? ""));
  const laid = rule ? new Map([...hidden].filter(([path]) => path !== GOLD_FILE)) : hidden;
  const answerOf = (tree: Tree) => textOf(tree.get(settings.write?.[0] ?? ""), store) ?? "";
  const grader: Grader = {
    exclude: settings.exclude ?? [],
    expect: settings.expect,
    isTestFile: (path) => isTestFile(path) || hidden.has(path),
    mark: rule && ((text, usual) => rule.mark(text, gold, usual)),
    treeWith: (changes) => overlay(workspace, changes, laid),
    answerIn: (tree) => (rule?.reads === "answer" && !rule.execute ? answerOf(tree) : undefined),
    async read(tree, limits) {
      const answer = answerOf(tree);
      const read = (path: string) => textOf(tree.get(path), store);
      const text = (await rule?.execute?.({ answer, read, dependencies, ...limits }, gold)) ?? answer;
      return { exitCode: 0, output: store.put(text), reportFiles: [], ...reportOf(grader, tree, text, []), wrote: [] };
    },
  };
  return grader;
}
