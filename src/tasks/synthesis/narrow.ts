import { posix } from "node:path";
import { hasTestName } from "../../../shell/guard.js";
import type { TestResult } from "../../../shell/reports/result.js";
import { type Store, textOf } from "../../../shell/tree.js";
import { declaredName } from "../../../shell/tripwires/plant.js";
import { total } from "../../stats/sums.js";
import { isTestOfRunner, judgeOn } from "../mining/commit.js";
import type { TaskContent } from "../task.js";

/** Chooses one test file, or one Go package, to judge a fault by. That is far quicker than to run all the tests. */

/** None if the judge cannot be narrowed, or would gain nothing by it. */
function testFilesOf({ settings: { judge = "" }, workspace }: TaskContent, store: Store) {
  // A `;` would cut the command that joins a narrow one to the whole.
  const files = [...workspace].flatMap(([path, entry]) => {
    const command =
      hasTestName(path) && isTestOfRunner(path) && !judge.includes(";") && judgeOn([path], judge, workspace, store);
    return command ? { path, command, text: textOf(entry, store) ?? "" } : [];
  });
  return new Set(files.map(({ command }) => command)).size > 1 ? files : [];
}

function commandOfBest<File extends { command: string }>(
  files: readonly File[],
  scoreOf: (file: File) => number,
): string | undefined {
  const [best] = files.map((file) => ({ file, score: scoreOf(file) })).sort((a, b) => b.score - a.score);
  return best && best.score > 0 ? best.file.command : undefined;
}

const MAX_SOUGHT = 20;

/** The judge's command for the file that holds most of these failing tests. */
export function judgeOfFailures(task: TaskContent, failing: readonly TestResult[], store: Store): string | undefined {
  const tests = failing.filter(({ kind }) => kind === "test").slice(0, MAX_SOUGHT);
  return commandOfBest(testFilesOf(task, store), ({ path, text }) => {
    const module = path.replace(/\.py$/, "").replaceAll("/", ".");
    return tests.filter((test) =>
      path.endsWith(".py") ? test.name.split(/ > |\.(?=[A-Z])/).includes(module) : text.includes(declaredName(test)),
    ).length;
  });
}

const wordsIn = (text: string): string[] =>
  (
    text
      .replaceAll(/(?<=[a-z\d])(?=[A-Z])/g, " ")
      .toLowerCase()
      .match(/[a-z]{3,}/g) ?? []
  ).map((word) => word.replace(/s$/, ""));

/** A word in a test file's name counts as much as a name that it often mentions. */
const IN_FILE_NAME = 3;

/**
 * Returns a function that guesses the judge's command for a fault in the file `source`. A clue is a test file's path, or
 * a name. A name counts for more the fewer test files mention it, and a file for more the nearer it lies.
 */
export function judgeGuesser(
  task: TaskContent,
  store: Store,
): (clues: readonly string[], source: string) => string | undefined {
  const files = testFilesOf(task, store).map(({ path, command, text }) => {
    const mentions = new Map<string, number>();
    for (const [name] of text.matchAll(/\w+/g)) mentions.set(name, (mentions.get(name) ?? 0) + 1);
    return { path, command, mentions, words: new Set(wordsIn(posix.basename(path))) };
  });
  const known = new Map<string, string | undefined>();
  const guess = (clues: readonly string[], source: string) => {
    const names = clues.map((name) => ({
      name,
      words: wordsIn(name),
      rarity: Math.log((files.length + 1) / (1 + files.filter(({ mentions }) => mentions.has(name)).length)),
    }));
    const folders = posix.dirname(source).split("/");
    return commandOfBest(files, ({ path, mentions, words }) => {
      if (clues.includes(path)) return Infinity;
      const sharedFolders = posix
        .dirname(path)
        .split("/")
        .findIndex((folder, depth) => folder !== folders[depth]);
      const score = total(
        names.map(
          ({ name, rarity, words: own }) =>
            rarity * Math.log1p(mentions.get(name) ?? 0) +
            (IN_FILE_NAME * own.filter((word) => words.has(word)).length) / Math.max(1, own.length),
        ),
      );
      return score * (1 + (sharedFolders === -1 ? folders.length : sharedFolders));
    });
  };
  return (clues, source) => {
    const key = [source, ...clues].join("\n");
    if (!known.has(key)) known.set(key, guess(clues, source));
    return known.get(key);
  };
}
