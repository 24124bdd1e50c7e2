import type { Options } from "yargs";
import * as z from "zod";
import type { Command } from "../settings/command.js";
import { flagOf } from "../settings/flag-name.js";
import type { CommandHelp } from "./parser.js";

/** A command's arguments, flags and help, made from its table of settings. */
export function helpFor({
  synopsis,
  describe,
  examples,
  section,
  rank,
  takesText,
  settings,
  unlisted = [],
}: Command<never>): CommandHelp {
  const { properties = {}, required = [] } = z.toJSONSchema(z.object(settings), {
    io: "input",
    unrepresentable: "any",
  });
  const named: string[] = synopsis.match(/(?<=[<[])\w+/g) ?? [];
  const help: CommandHelp = { synopsis, describe, examples, section, rank, takesText, positionals: {}, flags: {} };
  for (const [key, property] of Object.entries(properties as Record<string, Property>)) {
    if (named.includes(key)) help.positionals[key] = property.description ?? "";
    // A setting that holds an object can only be given in a file.
    else if (property.type !== "object")
      help.flags[flagOf(key).slice(2)] = {
        ...kindOf(property),
        describe: helpOf(property),
        alias: property.alias,
        hidden: unlisted.includes(key),
        demandOption: required.includes(key),
        group: `${property.group ?? "Options"}:`,
      };
  }
  return help;
}

type Property = z.core.JSONSchema.JSONSchema & { group?: string; alias?: string };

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
