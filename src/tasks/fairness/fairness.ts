import { posix } from "node:path";
import { languageOf } from "../../../shell/suspicions/tokens.js";
import { type Store, textOf } from "../../../shell/tree.js";
import { total } from "../../stats/sums.js";
import { isCode } from "../mining/commit.js";
import type { TaskContent } from "../task.js";
import { holdsWhole, type NeededMessage, neededMessages } from "./messages.js";
import { codeSpan, type NeededName, neededNames } from "./names.js";
import { type TestUses, usesOfTests } from "./test-uses.js";
import type { Unfairness } from "./unfairness.js";

/**
 * Whether a task can be passed from its prompt, as far as that can be told with no model: the hidden tests must not
 * need a name or a text that only the reference has.
 */

export interface Fairness {
  /** What the hidden tests need, the reference introduces, and neither the prompt nor the workspace holds. */
  readonly unstated: string[];
  /** The lines that would state the interface in the prompt. */
  readonly missingInterface: string[];
  /** Why that cannot be done fairly. */
  readonly unfair: Unfairness | undefined;
}

const MAX_NAMES = 20;
const MAX_TEXT = 500;

export async function fairnessOf(task: TaskContent, store: Store): Promise<Fairness> {
  const { prompt, workspace, solution, notes } = task;
  const uses = usesOfTests(task, store);
  const names: NeededName[] = [];
  const messages: NeededMessage[] = [];
  for (const [path, entry] of task.hidden.size > 0 ? solution : []) {
    const after = languageOf(path) && isCode(path) ? textOf(entry, store) : undefined;
    if (after === undefined) continue;
    const before = textOf(workspace.get(path), store);
    if (before === undefined) names.push(...neededModule(path, uses, prompt));
    names.push(...(await neededNames(path, before ?? "", after, uses)));
    messages.push(...neededMessages(path, before ?? "", after, uses.texts));
  }

  let given: string | undefined;
  const isGiven = (text: string) => {
    given ??= [prompt, ...[...workspace, ...notes].flatMap(([path, entry]) => [path, textOf(entry, store) ?? ""])].join(
      "\n",
    );
    return holdsWhole(given, text);
  };
  const unknownNames = names.filter(({ name }) => !isGiven(name));
  const unknownMessages = messages
    .map(({ template, parts }) => ({
      template,
      parts: parts.filter((part) => !isGiven(part) && !names.some(({ name }) => name === part)),
    }))
    .filter(({ parts }) => parts.length > 0);
  const texts = [...new Set(unknownMessages.flatMap(({ parts }) => parts))];
  // A new public member is stated although its name occurs elsewhere, as nothing says that it belongs here too.
  const toState = names.filter(
    (each) => unknownNames.includes(each) || (each.isDeclared && !each.isPrivate && !holdsWhole(prompt, each.name)),
  );
  return {
    unstated: [...new Set([...unknownNames.map(({ name }) => name), ...texts])],
    missingInterface: [
      ...new Set([
        ...toState.map(({ statement }) => statement),
        ...unknownMessages.map(({ template }) => `the text ${codeSpan(template.replaceAll("\n", "\\n"))}`),
      ]),
    ],
    unfair: unfairnessOf(unknownNames, total(texts.map(({ length }) => length))),
  };
}

/** A Go file's name means nothing to its tests. */
function neededModule(path: string, uses: TestUses, prompt: string): NeededName[] {
  const { dir, name: stem } = posix.parse(path);
  const name = /^(index|__init__|mod)$/.test(stem) ? posix.basename(dir) : stem;
  const isImported =
    uses.names.has(name) || uses.texts.some((text) => !/\s/.test(text) && holdsWhole(text, `/${name}`));
  return isImported && name !== "" && languageOf(path) !== "go" && !holdsWhole(prompt.toLowerCase(), name.toLowerCase())
    ? [{ name, statement: `the new file ${codeSpan(path)}`, isPrivate: name.startsWith("_"), isDeclared: true }]
    : [];
}

function unfairnessOf(names: readonly NeededName[], characters: number): Unfairness | undefined {
  const hidden = new Set(names.filter(({ isPrivate }) => isPrivate).map(({ name }) => name));
  if (hidden.size > 0) return { code: "private-name", text: [...hidden].slice(0, 5).join(", ") };
  if (names.length > MAX_NAMES) return { code: "many-names", count: names.length };
  return characters > MAX_TEXT ? { code: "exact-output", count: characters } : undefined;
}
