import * as z from "zod";
import type { Arguments } from "./arguments.js";

export const SECTIONS = [
  "Getting started",
  "Working with an agent",
  "Testing and improving a harness",
  "Research",
] as const;

/** A command: its help, and what it does. `Host` is the set of functions that the command line passes to it. */
export interface Command<Host> {
  /** Such as `eval <suite>`. A first word that names a group of commands, as `tasks` does, puts it there. */
  readonly synopsis: string;
  readonly describe: string;
  /** The settings that the synopsis names are positional arguments, and the others are flags. */
  readonly settings: z.ZodRawShape;
  /** Flags that it accepts and has little or no use for. The help leaves them out. */
  readonly unlisted?: readonly string[];
  /** The heading that the help lists it under. Without one, it is for research. */
  readonly section?: (typeof SECTIONS)[number];
  /** Its position in the help, lowest first. Commands with no rank come last. */
  readonly rank?: number;
  /** Its argument is free text, which users forget to quote. */
  readonly takesText?: boolean;
  readonly examples: readonly string[];
  /** It should import its code when it is called, so that no other command pays for loading it. */
  run(argv: Arguments, host: Host): Promise<void> | void;
}

export const JSON_SETTING = { json: z.boolean().default(false).describe("print one JSON object") };
