import { type Store, textOf } from "../../shell/tree.js";
import { PROGRAM_FILE, STEP_FILE } from "../harness/guests.js";
import type { Harness } from "../harness/harness.js";
import { LAYERS, LAYERS_FILE } from "../harness/layers.js";
import { InputError } from "../input/error.js";
import { GuestFailure, openGuest } from "./guest.js";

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
