import type { CommandHelp } from "./parser.js";

const OF_SPINE = /^(verify|replay|report|view|audit|leaderboard|export|show|tail|blob|pack)$/;

/** yargs's complaint about a command line, in plainer words and with what to do. */
export function describeUsageError(
  complaint: string,
  name: string,
  [command = "", below = ""]: readonly string[],
  commands: readonly CommandHelp[],
): string {
  if (name === "ralph" && OF_SPINE.test(command)) return `That is "spine ${command}".`;
  const said = complaint
    // yargs names an unknown flag in both of its spellings, and quotes a stray address with its password.
    .replaceAll(/(\w+-[\w-]+), [a-z]+[A-Z]\w*/g, "$1")
    .replaceAll(/(?<=:\/\/)\S*@/g, "")
    .replace(
      /^Not enough non-option arguments: got (\d+), need at least (\d+)/,
      (_, got, need) =>
        `Expected ${need === "1" ? "one argument" : `${need} arguments`} besides the flags, and got ${got}`,
    )
    .replace(/([^?])$/, "$1.");
  const takesText = commands.some((each) => each.takesText && each.synopsis.startsWith(`${command} `));
  const quote = takesText && said.startsWith("Unknown") ? " A text of several words needs quotes." : "";
  const words = /^(Expected|Missing)/.test(said) ? ` ${command}${command === "tasks" ? ` ${below}` : ""}` : "";
  return `${said}${quote} See "${name}${words} --help".`;
}
