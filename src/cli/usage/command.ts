import type { Argv, Options, PositionalOptions } from "yargs";
import type { Arguments } from "../arguments.js";

/** A command as its help shows it. */
export interface Command {
  readonly synopsis: string;
  readonly describe: string;
  readonly positionals?: Readonly<Record<string, PositionalOptions>>;
  readonly flags: Readonly<Record<string, Options>>;
  readonly examples: readonly string[];
  /** It must import its code only when it is called, so that no other command and no help pays for loading it. */
  run(argv: Arguments): Promise<void>;
}

export function withCommands(cli: Argv, commands: readonly Command[]): Argv {
  for (const { synopsis, describe, positionals = {}, flags, examples, run } of commands) {
    const build = (command: Argv) => {
      for (const [name, positional] of Object.entries(positionals)) command.positional(name, positional);
      // Named, the group of a command's own flags comes before the shared ones.
      const grouped = Object.entries(flags).map(([name, flag]) => [name, { group: "Options:", ...flag }]);
      return command.options(Object.fromEntries(grouped)).example(examples.map((example) => [example, ""] as const));
    };
    cli.command(synopsis, describe, build, run);
  }
  return cli;
}
