import { forbids, mentionsIn } from "../../harness/mentions.js";
import { commandsIn } from "../../input/shell-commands.js";
import { kindOfCommand } from "./actions.js";
import type { ToolResult } from "./tool-calls.js";

/** How agents' shell tools state an exit status. Each pattern is tied to where the tool writes it. */
const STATUS_AT_START = /^(?:(?:Chunk ID|Wall time):.*\n)*(?:Process exited with code|Exit code:?) (-?\d+)/;
const STATUS_AT_END = /(?:^|\n)(?:\[exit code (-?\d+)\]|Command exited with code (-?\d+))$/;
const TIMED_OUT = /(?:^|\n)(?:\[timed out\]|Command timed out after .*)$|terminated command after exceeding timeout/;
/** For a result that states no status: what shells and common tools print only when they fail. */
const PRINTED_FAILURE =
  /^(?:\S*sh: .*(?:not found|No such file or directory|Permission denied)|npm (?:error|ERR!) |make(?:\[\d+\])?: \*\*\* |Traceback \(most recent call last\)|(?:# |ℹ )fail [1-9]|FAILED |FAIL\s|error: could not compile)/m;

/** Whether a result shows that its command failed. A search that only found nothing has not. */
export function hasFailed(command: string, { text, isError }: ToolResult, isKnownToFail = false): boolean {
  const end = text.slice(-300).trimEnd();
  const [, ...stated] = STATUS_AT_END.exec(end) ?? STATUS_AT_START.exec(text) ?? [];
  const status = isError === false ? "0" : stated.find(Boolean);
  const isSearch = /^(e?grep|rg|git grep) /.test(commandsIn(command).at(-1)?.words.join(" ") ?? "");
  if (status !== undefined) return status !== "0" && !(isSearch && status === "1");
  if (isKnownToFail) return !(isSearch && text === "(no output)");
  return isError === true || TIMED_OUT.test(end) || (runsProgram(command) && PRINTED_FAILURE.test(text));
}

const runsProgram = (command: string): boolean => commandsIn(command).some((each) => kindOfCommand(each) === "running");

/** The session of a command that outlasted its call. A later call on that session has its exit status. */
export const sessionIn = ({ text }: ToolResult): string | undefined =>
  /^(?:(?:Chunk ID|Wall time):.*\n)*Process running with session ID (\d+)/.exec(text)?.[1];

const MAX_COMMAND = 200;

/** A command on one line, without what agents add to it at random, so that its uses are counted together. */
export function plainCommand(command: string): string {
  const line = command
    .trim()
    .slice(0, 10 * MAX_COMMAND)
    .replaceAll(/\s+/g, " ")
    .replace(/^cd \/\S* ?(&&|;) ?/, "")
    .replaceAll(" 2>&1", "")
    .replace(/ ?\| ?(head|tail)( -\w+)?( \d+)?$/, "");
  return line.length > MAX_COMMAND ? `${line.slice(0, MAX_COMMAND - 3)}...` : line;
}

/** Returns a test of whether these instructions tell the agent to run a command, with or without more arguments. */
export function toldBy(instructions: string): (command: string) => boolean {
  const told = mentionsIn(instructions)
    .filter(({ form, before }) => form !== "link" && !forbids(before))
    .flatMap(({ text }) => commandsIn(text.replaceAll(/<[\w -]+>|\[[\w -]+\]/g, "...")))
    .filter((command) => kindOfCommand(command) !== undefined)
    .map(({ words }) => {
      const placeholder = words.findIndex((word) => /\.\.\.$|^\$|^\{|path\/to/.test(word) && word !== "./...");
      return canonical(placeholder === -1 ? words : words.slice(0, placeholder));
    });
  const inProse = [...instructions.matchAll(/\b(?:run|use|with) (?=([\w./][^`\n]{0,200}))/gi)]
    .filter(
      ({ index }) =>
        !forbids(
          instructions
            .slice(Math.max(0, index - 80), index)
            .split(/[.!?]\s|\n/)
            .at(-1) ?? "",
        ),
    )
    .map(([, rest = ""]) => canonical(rest.split(" ").map((word) => word.replace(/[.,;:]$/, ""))));

  return (script) =>
    commandsIn(script).some((command) => {
      const words = canonical(command.words);
      // A bare `git` or `cat` in the text does not ask for every use of that program.
      const takesBareName = kindOfCommand(command) === "running" && /^$|^-|[./]/.test(words[1] ?? "");
      return (
        told.some((start) => start.length > (takesBareName ? 0 : 1) && startsWith(words, start)) ||
        ((words.length > 1 || /\//.test(command.words[0] ?? "")) && inProse.some((rest) => startsWith(rest, words)))
      );
    });
}

/** `npm test` is `npm run test`, and `./x.sh` is `x.sh`. */
const canonical = (words: readonly string[]): string[] =>
  words
    .filter((word, at) => !(at === 1 && word === "run" && /^(npm|pnpm|yarn|bun)$/.test(words[0] ?? "")))
    .map((word) => word.replace(/^\.\//, ""));

const startsWith = (words: readonly string[], start: readonly string[]): boolean =>
  start.every((word, at) => word === words[at]);
