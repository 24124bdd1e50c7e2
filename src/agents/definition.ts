import type * as z from "zod";
import type { GUEST_FILES } from "../harness/guests.js";
import type { Limits } from "../record/contract.js";
import type { Agent } from "./agent.js";

/** What a task, a harness or a method may ask of an agent. A file's name stands for running that file of a harness. */
export type Feature = "environment" | "withheld-tools" | "monitor" | (typeof GUEST_FILES)[number];

/** All that the rest of the source knows of an agent. */
export interface AgentDefinition<Name extends string = string, Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly name: Name;
  /** Whether it is code of ours, code of the user's in this process, or another program. */
  readonly runsAs: "built-in" | "user-code" | "program";
  readonly needs: {
    /** It can start commands. */
    readonly sandbox: boolean;
    /** Its model must be able to call tools. */
    readonly toolCalls: boolean;
  };
  readonly supports?: readonly Feature[];
  /** Its own settings, which every command that runs an agent then takes. */
  readonly settings?: z.ZodObject<Shape>;
  /** The limits that those settings freeze in the contract. */
  limits?(settings: z.infer<z.ZodObject<Shape>>): Partial<Limits>;
  /** `--turns` limits its model calls. */
  readonly countsTurns?: boolean;
  /** An attempt is usually one model call, which a plan's estimate of the cost goes by. */
  readonly isOneCall?: boolean;
  /** Each request repeats the one before, so a transcript shows only the first. */
  readonly keepsOneConversation?: boolean;
  /** Code in the harness writes every prompt, and may leave the instructions out. */
  readonly hasGuestPrompts?: boolean;
  /** It should import its code when it is called, so that a command which runs no agent does not load it. */
  readonly run: Agent;
}

export const defineAgent = <const Name extends string, Shape extends z.ZodRawShape = Record<never, never>>(
  definition: AgentDefinition<Name, Shape>,
): AgentDefinition<Name, Shape> => definition;
