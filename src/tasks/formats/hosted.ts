import type { Store, Tree } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { REFERENCE_FILE } from "../conversation.js";
import { type EnvironmentContext, Refusal, toolNamed, Unusable } from "../environments/built-in.js";
import { type BuiltInName, openBuiltIn } from "../environments/environments.js";
import { goldOf, treeOf } from "./format.js";

/** What the formats with an environment share. */

export const STATE_FILE = "state.json";

export type Calls = readonly (readonly [name: string, input: object])[];

/** hidden/, with the gold and, where there are calls, the reference conversation that they make. */
export function hiddenOf(store: Store, gold: unknown, calls: Calls | undefined, rest: readonly object[] = []): Tree {
  if (!calls) return goldOf(store, gold);
  const messages = calls.map(([name, input]) => ({ role: "assistant", tool_calls: [{ name, arguments: input }] }));
  const reference = treeOf(store, { [REFERENCE_FILE]: `${JSON.stringify([...messages, ...rest])}\n` });
  return new Map([...goldOf(store, gold), ...reference]);
}

/** The final state after these calls. One that is refused changes nothing, as when an agent makes it. */
export async function stateAfter(
  name: BuiltInName,
  context: Omit<EnvironmentContext, "run">,
  calls: Calls,
): Promise<string> {
  const { tools, end } = await openBuiltIn(name, {
    ...context,
    run: () => Promise.reject(new Error("An import runs nothing.")),
  });
  for (const [tool, input] of calls) {
    try {
      await toolNamed(tools, tool).use(input);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return (await end({ finished: true, replies: [] })) ?? "";
}

export function asInputError(where: string, error: unknown): never {
  throw error instanceof Unusable ? new InputError(`${where}: ${error.message.replace(/\.$/, "")}.`) : error;
}
