import { commandsIn } from "../input/shell-commands.js";
import { forbids, type Mention, mentionsIn } from "./mentions.js";

/** Something that instructions take to exist. `name` is how a reader would know it, such as `npm run lint`. */
export type Reference =
  | { readonly kind: "path" | "program"; readonly name: string }
  | { readonly kind: "script" | "target"; readonly name: string; readonly word: string };

/** The paths and commands that a text relies on. In doubt it leaves one out, as code spans hold much else. */
export const referencesIn = (markdown: string, isSkill: boolean): Reference[] =>
  mentionsIn(markdown)
    // A file that a skill names without a folder is mostly one that its steps make.
    .filter(({ form, text }) => !(isSkill && form === "span" && FILE.test(text) && !/[/\s]/.test(text)))
    .filter(({ before }) => !forbids(before) && !EXAMPLE.test(before))
    .flatMap(referencesOf);

const EXAMPLE = /\b(e\.g\.|for example|for instance|such as|like|formerly|removed|deleted|renamed)(?!\w)/i;
/** What follows these words need not be there yet. */
const TO_BE_MADE =
  /\b(creat|generat|produc|emit|output|sav|nam|call)(e|es|ed|s|ing)?\b|\b(writes?|written|new|temporary|excluding|add an?|if|optional(ly)?)\b/i;
const PLACEHOLDER =
  /[<>{}[\]*$?…|=:,\\()'"]|\.\.\.|path\/to|(\b|_)(foo|bar|baz|xxx|your|my)(\b|_)|(^|\/)[A-Z_]+(\/|$)|NNN|YYYY/;
const FILE =
  /[\w-]\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|c|h|cc|cpp|cs|php|sh|mdx?|rst|txt|jsonc?|ya?ml|toml|ini|cfg|sql|proto|s?css|html)$/;
/** Outside a block of shell, a word is taken for a program only if it is one of these, or follows "run". */
const PROGRAMS =
  /^(npm|npx|pnpm|yarn|bunx?|deno|node|make|just|task|cargo|go|python3?|pip3?|uvx?|poetry|pytest|tox|nox|ruff|mypy|bundle|rake|mvn|gradle|dotnet|composer|docker|bazel|cmake|gh|rg)$/;
const BUILT_IN =
  /^(cd|export|source|\.|set|unset|alias|echo|printf|exit|return|eval|read|test|true|false|for|done|fi|case|esac|function|local|pushd|popd|trap|wait|type|command|ulimit|umask|shift|break|continue|declare)$/;

function referencesOf({ text, form, before }: Mention): Reference[] {
  const paths = (words: readonly string[]) => (TO_BE_MADE.test(before) ? [] : words.flatMap(pathAt));
  if (form === "link") return pathAt(text);
  const followsRun = /\brun(ning)?:? *$/i.test(before);
  if (form === "span" && !/\s/.test(text) && !(followsRun && PROGRAMS.test(text))) return paths([text]);

  const commands = commandsIn(text.replaceAll(/<[\w |-]+>/g, "$$X"));
  const made = new Set(commands.flatMap(({ words }) => (MAKES_FILES.test(words[0] ?? "") ? words.slice(1) : [])));
  return commands.flatMap(({ words: [program = "", ...rest] }): Reference[] => {
    const isCommand = form === "script" || PROGRAMS.test(program) || program.startsWith("./") || followsRun;
    if (!isCommand || MAKES_FILES.test(program)) return [];
    const isProgram = /^[a-z][\w.+-]*$/.test(program) && !BUILT_IN.test(program) && !FILE.test(program);
    const given = [program, ...rest].filter(
      (word, at, all) => word.includes("/") && !made.has(word) && !/^(-o|--out.*)$/.test(all[at - 1] ?? ""),
    );
    return [
      ...(isProgram ? [{ kind: "program", name: program } as const] : []),
      ...tasksOf(program, rest),
      ...paths(given),
    ];
  });
}

const MAKES_FILES = /^(mkdir|touch|cp|mv|rm|ln|tee)$/;

function pathAt(word: string): Reference[] {
  const name = word.replace(/(::.*|:\d+(-\d+)?|#.*)$/, "");
  const isLibrary = /^[A-Z]\w*\.js$|^(node|next|vue|nuxt)\.js$/.test(name);
  const isOutside = /^[-/~@]|^[\w-]+\.(com|org|io|dev|net|land|in)\/|^\.git\//.test(name);
  const isPath = (name.includes("/") || (FILE.test(name) && !/^[._]/.test(name))) && !/\s/.test(name);
  // Instructions list the lock files of every package manager.
  return isPath && !/^[\w]+-lock\.\w+$/.test(name) && !isLibrary && !isOutside && !PLACEHOLDER.test(name)
    ? [{ kind: "path", name }]
    : [];
}

/** Whether a path can be nothing else. `tools/list` and `origin/main` can. */
export const isSurelyPath = (name: string): boolean => FILE.test(name) || /^\.\/|\/$/.test(name);

/** Without `run`, a word is taken for a script only if it is no command of the package manager's own. */
const USUAL_SCRIPT = /^(test|start|build|lint|dev|format|typecheck)$|:/;
const TAKES_VALUE = /^(-[CFfjw]|--(filter|prefix|dir|cwd|workspace|directory|file))$/;

/** The package scripts or Make targets that a command runs. */
function tasksOf(program: string, rest: readonly string[]): Reference[] {
  const words = rest.filter((word, at) => !word.startsWith("-") && !TAKES_VALUE.test(rest[at - 1] ?? ""));
  const isName = (word: string | undefined): word is string => /^[a-z][\w:.-]*\w$/.test(word ?? "");
  if (program === "make") return words.filter(isName).map((word) => ({ kind: "target", name: `make ${word}`, word }));
  if (!/^(npm|pnpm|yarn|bun)$/.test(program) || rest.includes("--if-present")) return [];
  const [first = "", second] = words;
  const hasRun = /^run(-script)?$/.test(first);
  const isShort = program === "npm" ? first === "test" : program !== "bun" && USUAL_SCRIPT.test(first);
  const word = hasRun ? second : isShort ? first : undefined;
  return isName(word) && !FILE.test(word)
    ? [{ kind: "script", name: `${program} ${hasRun ? "run " : ""}${word}`, word }]
    : [];
}
