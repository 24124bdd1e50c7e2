import type { Argv, Options } from "yargs";
import * as z from "zod";
import type { Arguments } from "../settings/arguments.js";
import type { Command } from "../settings/command.js";
import { flagOf } from "../settings/flag-name.js";

/** A command's flags and help, made from its table of settings. */

type Property = z.core.JSONSchema.JSONSchema & { group?: string; alias?: string };

const LAST = Number.MAX_SAFE_INTEGER;

/** The descriptions of the words that group commands. */
const COMMAND_GROUPS: Readonly<Record<string, string>> = { tasks: "work on a suite" };

export function withCommands<Host>(
  cli: Argv,
  commands: readonly Command<Host>[],
  hostFor: (argv: Arguments) => Host,
): Argv {
  const groupOf = ({ synopsis }: Command<Host>) =>
    Object.keys(COMMAND_GROUPS).find((word) => synopsis.startsWith(`${word} `));
  const add = (to: Argv, command: Command<Host>, synopsis: string) =>
    to.command(
      synopsis,
      command.describe,
      (own) => withSettings(own, command),
      (argv) => command.run(argv, hostFor(argv)),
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

function withSettings<Host>(cli: Argv, { synopsis, settings, examples }: Command<Host>): Argv {
  const { properties = {}, required = [] } = z.toJSONSchema(z.object(settings), {
    io: "input",
    unrepresentable: "any",
  });
  const positionals = synopsis.match(/(?<=[<[])\w+/g) ?? ([] as string[]);
  for (const [key, property] of Object.entries(properties as Record<string, Property>)) {
    const describe = helpOf(property);
    if (positionals.includes(key)) cli.positional(key, { type: "string", describe: property.description });
    // A setting that holds an object can only be given in a file.
    else if (property.type !== "object")
      cli.option(flagOf(key).slice(2), {
        ...kindOf(property),
        describe,
        alias: property.alias,
        demandOption: required.includes(key),
        // Naming the group of a command's own flags makes yargs list it before the shared groups.
        group: `${property.group ?? "Options"}:`,
      });
  }
  return cli.example(examples.map((example) => [example, ""] as const));
}

/** A list of numbers, such as a price, is typed as one text with commas. */
const isList = ({ type, items }: Property): boolean =>
  type === "array" && (items as Property | undefined)?.type !== "number";

function kindOf(property: Property): Options {
  if (property.type === "boolean") return { type: "boolean" };
  // With no type, a value that is no number stays as it was typed, and the error can quote it.
  if (property.type === "number" || property.type === "integer") return { requiresArg: true };
  return { type: "string", requiresArg: true, ...(isList(property) && { array: true }) };
}

function helpOf(property: Property): string {
  const { description = "", default: fallback } = property;
  const hasDefault = typeof fallback === "number" || typeof fallback === "string";
  return `${description.replaceAll("`", "")}${hasDefault ? ` (default: ${fallback})` : ""}${isList(property) ? "; may be repeated" : ""}`;
}
