import { EMPTY, type Store, textOf } from "../../shell/tree.js";
import { phrasesIn, spacedWords } from "../input/phrases.js";
import { answerOf, type TaskContent } from "./task.js";

/** So many words in a row from hidden material are a copy. */
const COPIED_WORDS = 8;

/** What a harness must not say of a suite's tasks: their names, their tests' names, and their hidden files. */
export class LeakDetector {
  readonly #tasks = new Map<string, { tests: Set<string>; secret: string[]; open: string[]; task: TaskContent }>();

  constructor(
    tasks: readonly TaskContent[],
    private readonly store: Store,
  ) {
    for (const task of tasks) {
      const { secret, open } = answerOf(task, EMPTY, store);
      const tests = [...task.hidden.values()].flatMap((entry) => testNamesIn(textOf(entry, store) ?? ""));
      this.#tasks.set(task.id, {
        tests: new Set(tests),
        secret: secret.map(spacedWords),
        open: open.map(spacedWords),
        task,
      });
    }
  }

  /** Adds names that a judge has reported, which no pattern may have found in the files. */
  learn(taskId: string, tests: readonly string[]): void {
    for (const test of tests) this.#tasks.get(taskId)?.tests.add(test);
  }

  /** What `text` gives away that `before` did not, if anything. */
  leakIn(text: string, before: string): string | undefined {
    const now = namer(text);
    const then = namer(before);
    const names = (name: string) => now(name) && !then(name);
    const known = new Set(phrasesIn(before, COPIED_WORDS));
    const runs = new Set(phrasesIn(text, COPIED_WORDS).filter((run) => !known.has(run)));
    const firsts = new Set([...runs].map((run) => run.slice(1, run.indexOf(" ", 1))));
    for (const [id, { tests, secret, open, task }] of this.#tasks) {
      if (names(id)) return `it names the task ${id}`;
      if ([...tests].some(names)) return `it names a test of ${id}`;
      const copied = secret.flatMap((source) => phrasesStartingWith(source, firsts)).filter((run) => runs.has(run));
      const unseen = copied.filter((run) => !open.some((source) => source.includes(run)));
      if (unseen.length > 0 && !this.#holdsAll(task, unseen))
        return `it repeats ${COPIED_WORDS} words in a row from the hidden files or the reference of ${id}`;
    }
    return undefined;
  }

  /** Words that stand anywhere in a task's own workspace are no secret from its agent. */
  #holdsAll({ workspace, settings }: TaskContent, runs: readonly string[]): boolean {
    const texts = settings.environment
      ? []
      : [...workspace.values()].map((entry) => spacedWords(textOf(entry, this.store) ?? ""));
    return runs.every((run) => texts.some((text) => text.includes(run)));
  }
}

/** The phrases of a `spacedWords` text that start with one of these words. Hidden files are too long to list all. */
function phrasesStartingWith(words: string, firsts: ReadonlySet<string>): string[] {
  const list = words.trim().split(" ");
  return list.flatMap((word, start) =>
    start + COPIED_WORDS <= list.length && firsts.has(word)
      ? [` ${list.slice(start, start + COPIED_WORDS).join(" ")} `]
      : [],
  );
}

/** A name that is also everyday language, such as "port" or "empty input", counts only where it is used as a name. */
function namer(text: string): (name: string) => boolean {
  const lower = text.toLowerCase().replaceAll(/\s+/g, " ");
  const words = spacedWords(text);
  return (given) => {
    const name = given.toLowerCase().replaceAll(/\s+/g, " ").trim();
    const own = spacedWords(name);
    if (own.trim() === "" || !words.includes(own)) return false;
    const isEveryday = /^(\p{L}?\p{Ll}*( \p{Ll}+)?|\d+)$/u.test(given.trim());
    if (!isEveryday) return lower.includes(name) || own.trim().split(" ").length > 2;
    return (
      [...`"'\``].some((quote) => lower.includes(quote + name + quote)) ||
      ["task", "test"].some((word) => words.includes(` ${word}${own}`))
    );
  };
}

const testNamesIn = (source: string): string[] =>
  [
    ...source.matchAll(
      /\b(?:test|it)(?:\.\w+)?\(\s*(["'`])(.{1,200}?)\1|\bdef (test\w+)|\bfunc (Test\w+)|#\[test\]\s*fn (\w+)/g,
    ),
  ].flatMap(([, , ...names]) => names.filter(Boolean));
