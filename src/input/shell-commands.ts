/** One program with its arguments, out of a shell script. */
export interface SimpleCommand {
  /** Without quotes, redirections, variable assignments and prefixes such as `sudo`. Nothing is expanded. */
  readonly words: readonly string[];
  /** It reads the output of the command before it. */
  readonly isPiped: boolean;
  /** Its standard output goes to a file. */
  readonly writesFile: boolean;
}

const TOKEN = /#|\d?>>?&?|&>>?|<+|&&|\|\||[\n;|&()]|(?:\$\([^()\n]*\)|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;|&()<>])+/gs;
const PREFIX = /^(\w+=.*|sudo|env|time|exec|nohup|if|then|else|elif|while|until|do|[!{])$/s;

/** Splits a script well enough to say what it runs. It never fails, and is no guard: it does not follow substitutions. */
export function commandsIn(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let current = { words: [] as string[], isPiped: false, writesFile: false };
  let redirection: string | undefined;
  for (const token of [...tokensIn(script), "\n"]) {
    if (/^(&&|\|\||[\n;|&()])$/.test(token)) {
      if (current.words.length > 0) commands.push({ ...current, words: withoutTimeout(current.words) });
      current = { words: [], isPiped: token === "|", writesFile: false };
      redirection = undefined;
    } else if (/^[\d&]?[<>]/.test(token)) redirection = token;
    else if (redirection) {
      current.writesFile ||= /^[1&]?>>?$/.test(redirection) && !token.startsWith("/dev/");
      redirection = undefined;
    } else if (current.words.length > 0 || !PREFIX.test(token)) current.words.push(unquoted(token));
  }
  return commands;
}

/** Leaves out comments, and the text of here-documents. */
function tokensIn(script: string): string[] {
  const text = script.replaceAll("\\\n", " ");
  const pattern = new RegExp(TOKEN);
  const tokens: string[] = [];
  let documentEnd: string | undefined;
  const skipTo = (position: number) => {
    pattern.lastIndex = position === -1 ? text.length : position;
  };
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [token] = match;
    if (token === "#") {
      skipTo(text.indexOf("\n", match.index));
      continue;
    }
    if (tokens.at(-1) === "<<") documentEnd = unquoted(token).replace(/^-/, "");
    tokens.push(token);
    if (token === "\n" && documentEnd) {
      const end = text.indexOf(`\n${documentEnd}`, match.index);
      skipTo(end === -1 ? end : end + 1 + documentEnd.length);
      documentEnd = undefined;
    }
  }
  return tokens;
}

const unquoted = (word: string): string =>
  word.replaceAll(/'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs, (_, single, double, escaped) => single ?? double ?? escaped);

const withoutTimeout = (words: string[]): string[] =>
  words[0] === "timeout" && words.length > 2 && /^\d/.test(words[1] ?? "") ? words.slice(2) : words;
