import type * as z from "zod";
import type { Command, Exit } from "../../../shell/sandbox.js";
import { type Store, type Tree, textOf } from "../../../shell/tree.js";
import { check } from "../../input/json.js";

/** What a built-in environment is made from. */
export interface EnvironmentContext {
  readonly workspace: Tree;
  readonly store: Store;
  readonly interrupt: AbortSignal;
  /** Runs a command in the task's sandbox, with nothing of the workspace in it. */
  run(command: Command): Promise<Exit>;
}

export interface Ending {
  /** Whether the episode came to its own end, and was not stopped by a limit. */
  readonly finished: boolean;
  /** The agent's messages without a call. */
  readonly replies: readonly string[];
}

export interface Tool {
  readonly description: string;
  readonly input: z.ZodType;
  /** Whether a call that succeeds ends the episode. */
  readonly ends: boolean;
  /** Throws a Refusal. */
  use(input: unknown): Promise<string>;
}

/** One episode's tools, over state that nothing else can reach. */
export interface BuiltIn {
  readonly tools: Readonly<Record<string, Tool>>;
  readonly instructions?: string;
  /** The tool that hands in the result. The agent is made to call it when the budget is nearly spent. */
  readonly finalTool?: string;
  /** The final state, for the judge. Undefined if nothing was handed in. */
  end(ending: Ending): Promise<string | undefined> | string | undefined;
}

/** A call that the environment turns down. The agent is told why, and nothing has changed. */
export class Refusal extends Error {}

/** The environment cannot start from the task's files. */
export class Unusable extends Error {}

export function refuse(why: string): never {
  throw new Refusal(why);
}

/** A result that is not text is given as JSON. */
export function tool<T>(description: string, schema: z.ZodType<T>, use: (input: T) => unknown, ends = false): Tool {
  return {
    description,
    input: schema,
    ends,
    async use(input) {
      const checked = check(schema, input);
      const result = await (checked.ok ? use(checked.value) : refuse(checked.error));
      return typeof result === "string" ? result : JSON.stringify(result);
    },
  };
}

export const toolNamed = (tools: BuiltIn["tools"], name: string): Tool =>
  (Object.hasOwn(tools, name) && tools[name]) || refuse("there is no such tool");

export function fileIn<T>(
  { workspace, store }: Pick<EnvironmentContext, "workspace" | "store">,
  name: string,
  schema: z.ZodType<T>,
): T {
  const text = textOf(workspace.get(name), store);
  if (text === undefined) throw new Unusable(`the task's workspace has no ${name}`);
  try {
    const checked = check(schema, JSON.parse(text.replace(/^\ufeff/, "")));
    if (checked.ok) return checked.value;
    throw new Error(checked.error);
  } catch (error) {
    throw new Unusable(`${name}: ${(error as Error).message}`);
  }
}

/** Makes a cache of the four most recently used values, so that a suite's episodes share what is slow to build. */
export function cached<T>(): (key: string, make: () => T) => T {
  const kept = new Map<string, T>();
  return (key, make) => {
    const value = kept.get(key) ?? make();
    kept.delete(key);
    kept.set(key, value);
    for (const old of [...kept.keys()].slice(0, -4)) kept.delete(old);
    return value;
  };
}
