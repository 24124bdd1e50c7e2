import type * as z from "zod";
import type { Raises } from "../experiment/amend.js";
import type { ExperimentDraft } from "../experiment/draft.js";
import type { Code } from "../experiment/pass.js";
import type { Contract } from "../record/contract.js";
import type { ReportedMethod } from "../report/method.js";
import type { Command } from "../settings/command.js";

/** The functions that the command line passes to a method's command. */
export interface CommandHost {
  readonly methods: readonly ReportedMethod[];
  /** Starts the experiment and prints its result, or with --dry-run only its plan. */
  start(draft: ExperimentDraft, code?: Pick<Code, "run" | "agent">): Promise<void>;
  /** Resumes a stored experiment, and prints its result. */
  resume(dir: string, raises: Raises): Promise<void>;
  /** Prints the lines, or with --json the value. */
  show(value: object, lines: readonly string[]): void;
}

export interface MethodDefinition<C extends Contract = Contract, R extends object = object>
  extends ReportedMethod<C, R> {
  /** The command of `ralph` that starts it. */
  readonly command?: Command<CommandHost>;
}

/** All of one method, as the registry lists it. */
export const defineMethod = <C extends Contract, R extends object>(
  definition: { readonly contract: z.ZodType<C> } & MethodDefinition<NoInfer<C>, R>,
): MethodDefinition<C, R> => definition;
