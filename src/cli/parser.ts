import type { Argv, Options } from "yargs";
import type { Arguments } from "../settings/arguments.js";
import type { Command } from "../settings/command.js";

/** What yargs needs of a command. The build writes these to a file, so that the help and completion load no schema. */
export interface CommandHelp extends Omit<Command<never>, "settings" | "unlisted" | "run"> {
  readonly positionals: Record<string, string>;
  readonly flags: Record<string, Options>;
}

/** Loads the command with this synopsis, and runs it. */
export type RunCommand = (synopsis: string, argv: Arguments) => Promise<void>;

const LAST = Number.MAX_SAFE_INTEGER;

/** The descriptions of the words that group commands. */
const COMMAND_GROUPS: Readonly<Record<string, string>> = { tasks: "work on a suite" };

export function withCommands(cli: Argv, commands: readonly CommandHelp[], run: RunCommand): Argv {
  const groupOf = ({ synopsis }: CommandHelp) =>
    Object.keys(COMMAND_GROUPS).find((word) => synopsis.startsWith(`${word} `));
  const add = (to: Argv, command: CommandHelp, synopsis: string) =>
    to.command(
      synopsis,
      command.describe,
      (own) => withFlags(own, command),
      (argv) => run(command.synopsis, argv),
    );

  const ranked = commands.toSorted((a, b) => (a.rank ?? LAST) - (b.rank ?? LAST));
  for (const command of ranked) if (!groupOf(command)) add(cli, command, command.synopsis);
  for (const [word, describe] of Object.entries(COMMAND_GROUPS)) {
    const members = commands.filter((command) => groupOf(command) === word);
    if (members.length === 0) continue;
    const names = members.map(({ synopsis }) => synopsis.split(" ")[1]).sort();
    cli.command(word, describe, (group) => {
      for (const member of members) add(group, member, member.synopsis.slice(word.length + 1));
      return group
        .demandCommand(1, `Name what to do: ${names.slice(0, -1).join(", ")} or ${names.at(-1)}`)
        .example(members.map(({ examples: [example = ""] }) => [example, ""] as const));
    });
  }
  return cli;
}

function withFlags(cli: Argv, { positionals, flags, examples }: CommandHelp): Argv {
  for (const [name, describe] of Object.entries(positionals)) cli.positional(name, { type: "string", describe });
  if (Object.values(flags).some(({ hidden }) => hidden))
    cli.showHidden("show-hidden", "with --help: also list the flags that are seldom of use");
  // yargs lists groups as it meets them, and a command's own flags are to come before the shared ones.
  return cli
    .group([], "Options:")
    .options(flags)
    .example(examples.map((example) => [example, ""] as const));
}
