import type * as z from "zod";
import type { Knobs } from "../harness/form.js";
import type { Checked } from "../input/json.js";
import type { Recorded } from "../record/answers.js";
import type { Role } from "../record/contract.js";
import type { Spend } from "../record/spend.js";

export interface RunOptions {
  readonly reviser?: Reviser | undefined;
  /** In place of the contract's and the harness's own, for a control that gets more than the harness that it checks. */
  readonly attempts?: number;
  readonly answer?: Recorded | undefined;
}

/** Words the question by which a run revises its knobs. It is given only what the agent was told. */
export type Reviser = (knobs: Knobs, feedback: readonly string[]) => Question<Omit<Knobs, "attempts">>;

export interface Question<T> {
  readonly role: Role;
  readonly prompt: string;
  /** The provider is asked to keep to it, and the host checks that it did. */
  readonly schema: z.ZodType<T>;
}

export type Answer<T> = Checked<T> & { readonly spend: Spend };
