import { type Store, textOf } from "../../shell/tree.js";
import type { BuiltInAgent } from "../agents/agents.js";
import { GuestFailure, openGuest } from "../agents/guest.js";
import { GUEST_FILES, PROGRAM_FILE, STEP_FILE } from "../harness/guests.js";
import { type Harness, withheldTools } from "../harness/harness.js";
import { LAYERS, LAYERS_FILE } from "../harness/layers.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import type { TaskContent } from "../tasks/task.js";

/** Something that only one agent works with. */
export interface Need {
  readonly agent: BuiltInAgent;
  readonly why: string;
}

export function needsOf(harnesses: readonly Harness[], tasks: readonly TaskContent[]): Need[] {
  const hosted = tasks.find(({ settings }) => settings.environment);
  return [
    ...(hosted ? [{ agent: "tools", why: `the task ${hosted.id} has an environment` } as const] : []),
    ...(harnesses.some(({ tools }) => withheldTools(tools).length > 0)
      ? [{ agent: "tools", why: "the harness withholds a tool" } as const]
      : []),
    ...Object.entries(GUEST_FILES).flatMap(([name, agent]) =>
      harnesses.some(({ files }) => files.has(name)) ? { agent, why: `the harness has its own ${name}` } : [],
    ),
  ];
}

export function requireAgent(agent: Contract["agent"], needs: readonly Need[]): void {
  const unmet = agent && needs.find((need) => need.agent !== agent.name);
  if (unmet)
    throw new InputError(
      `The agent "${agent.name}" cannot be used, as ${unmet.why}. Only --agent ${unmet.agent} works with that.`,
    );
}

const EXPORTS = { [LAYERS_FILE]: LAYERS, [PROGRAM_FILE]: ["solve"], [STEP_FILE]: ["step"] };
const TOO_NESTED = "it is nested too deeply to be read";

/** Why a file of guest code can do nothing, if there is a reason. `isSlip` is a fault of its text, and not of its running. */
export async function problemWith(
  name: keyof typeof EXPORTS,
  source: string,
): Promise<{ problem: string; isSlip: boolean } | undefined> {
  try {
    const guest = await openGuest(
      name,
      source,
      '(own) => (names) => names.some((name) => typeof own[name] === "function")',
    );
    return guest.call(EXPORTS[name]) === true
      ? undefined
      : { problem: `it exports no ${name === LAYERS_FILE ? "layer" : EXPORTS[name]}`, isSlip: true };
  } catch (error) {
    if (!(error instanceof GuestFailure)) throw error;
    // The parser recurses, and which stack runs out first, its own or Node's, depends on what is nested.
    if (/^(SyntaxError: stack overflow|it broke its runtime \(Maximum call stack)/.test(error.message))
      return { problem: TOO_NESTED, isSlip: true };
    return { problem: error.message, isSlip: /^(SyntaxError|ReferenceError: '(module|exports)')/.test(error.message) };
  }
}

/** A slip of the pen is refused before anything is spent. Whatever else the code does is found when it runs. */
export async function requireGuests({ files }: Harness, store: Store): Promise<void> {
  for (const name of Object.keys(EXPORTS) as (keyof typeof EXPORTS)[]) {
    const source = textOf(files.get(name), store);
    const found = source === undefined ? undefined : await problemWith(name, source);
    if (found?.problem === TOO_NESTED) throw new InputError(`${name}: ${TOO_NESTED}. Keep it under 400 deep.`);
    if (found?.isSlip)
      throw new InputError(
        `${name}: ${found.problem}. Write it as a module, with "export ${name === LAYERS_FILE ? "" : "async "}function ${EXPORTS[name].join(" or ")}".`,
      );
  }
}
