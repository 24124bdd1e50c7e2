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
  /** Paused while the call waits for the budget or for a busy provider. */
  readonly clock?: Clock;
  /**
   * The attempt restarts after a crash, as an environment cannot be restored. Its calls are then plain events, and not
   * durable steps.
   */
  readonly restarts?: boolean;
}

export interface Call {
  readonly key: string;
  /**
   * An "external" program restarts after a crash. Any other author's call is a durable step, and is never paid for
   * twice.
   */
  readonly author: Author;
  readonly wire: Wire;
  readonly body: Body;
  readonly headers?: Readonly<Record<string, string>>;
  /** Aborts when the caller has gone away. */
  readonly abandoned?: AbortSignal;
  readonly onChunk?: (chunk: Buffer) => void;
  /**
   * Receives the whole reply before call.ended is synced, to save another program the wait. After a crash, the
   * reservation counts as spent.
   */
  readonly onEnded?: (ended: Events["call.ended"], text: string) => void;
  /** Why the caller cannot parse this reply, if it cannot. That is a provider fault, and is not recorded as a step. */
  readonly problemWith?: (text: string) => Promise<string | undefined>;
}

/** Undefined when the run's own cap could not pay for the call. */
export type Exchange = Events["call.ended"] | undefined;

/** Supplies recorded replies in place of a provider, each with the classification that it got when it was recorded. */
export type RecordedReplies = (
  caller: Caller,
  body: Body,
  onChunk: Call["onChunk"],
) => Received & { readonly recorded: Pick<Reply, "result" | "cause" | "problem"> };
