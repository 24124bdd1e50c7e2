import type { Json, Lab } from "../../lab/lab.js";
import type { ListedTask } from "../../lab/listed-task.js";
import type { NamedHarness } from "../../lab/named-harness.js";
import type { UserAgent } from "./agent-types.js";

export type Params = Readonly<Record<string, Json>>;

/**
 * A method of a user's own: an algorithm on the Lab, with the contract, the command and the report given for free. It is
 * run again from the top on every resume and replay. So outside a step it must use no clock, no file and no randomness
 * but `Draws`, and it must take results in the order in which it asked for them.
 */
export interface UserMethod<P extends Params = Params> {
  readonly name: string;
  /** Raise it when the method decides differently. An experiment goes on only under the version that began it. */
  readonly version?: number;
  /** The defaults of its tunable values, which are frozen in the contract. */
  readonly params?: P;
  /** Set it if the method calls `lab.ask`. */
  readonly asks?: boolean;
  /** Set it if the method calls `lab.certify`. It is then given the train tasks alone. */
  readonly certifies?: boolean;
  /** In place of the agent that the settings name. It runs in this process, and so not on workers. */
  readonly agent?: UserAgent;
  /** What it returns is recorded as the experiment's result. */
  run(contract: UserContract<P>, lab: Lab): Promise<Json | undefined> | Promise<void>;
}

export interface UserContract<P extends Params = Params> {
  readonly harnesses: readonly [NamedHarness, ...NamedHarness[]];
  readonly tasks: readonly ListedTask[];
  readonly params: P;
  /** The random seed, for `Draws`. */
  readonly seed: number;
}
