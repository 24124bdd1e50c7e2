import type { Clock } from "../../shell/clock.js";
import type { Model } from "../record/contract.js";
import type { Events } from "../record/events.js";
import type { Conversations } from "../record/requests.js";
import type { History } from "./history.js";
import type { Author } from "./provider-errors.js";
import type { Reply } from "./reply.js";
import type { Received } from "./upstream.js";
import type { Body, Wire } from "./wires.js";

/** Who is calling: one attempt of an agent, or one question to a role. */
export interface Caller {
  readonly place: string;
  readonly attempt?: number;
  readonly role: string;
  readonly model: Model;
  readonly conversations: Conversations;
  /** For a caller that makes several calls. */
  readonly history?: History | undefined;
  /** Stands still while the call waits for the budget or for a busy provider. */
  readonly clock?: Clock;
  /** Its attempt starts afresh after a crash, as an environment cannot be put back. Its calls are then no steps. */
  readonly restarts?: boolean;
}

export interface Call {
  readonly key: string;
  /** Another program starts afresh after a crash. Any other's call is a step, and is never bought twice. */
  readonly author: Author;
  readonly wire: Wire;
  readonly body: Body;
  readonly headers?: Readonly<Record<string, string>>;
  /** Aborts when the caller has gone away. */
  readonly abandoned?: AbortSignal;
  readonly onChunk?: (chunk: Buffer) => void;
  /** Gets another program's whole reply while its end is still being synced. A crash then counts the reservation. */
  readonly onEnded?: (ended: Events["call.ended"], text: string) => void;
  /** Why the caller cannot read this answer, if it cannot. That is the provider's fault, and is not kept as a step. */
  readonly problemWith?: (text: string) => Promise<string | undefined>;
}

/** Undefined when the run's own cap could not pay for the call. */
export type Exchange = Events["call.ended"] | undefined;

/** Gives the replies in place of the providers, each with what it was taken for when it was recorded. */
export type Tape = (
  caller: Caller,
  body: Body,
  onChunk: Call["onChunk"],
) => Received & { readonly recorded: Pick<Reply, "result" | "cause" | "problem"> };
