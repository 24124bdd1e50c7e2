import type { Tree } from "../../../shell/tree.js";
import type { Job } from "../../agents/agent.js";
import type { Contract } from "../../record/contract.js";
import type { Conversation } from "../../tasks/conversation.js";
import type { TaskContent } from "../../tasks/task.js";

import type { Samples } from "./samples.js";

/** What one job is: its agent and model, its task and prompt, and where its events are recorded. */
export interface JobSpec extends Pick<Job, "mode" | "prompt" | "clock" | "guard">, Pick<Contract, "agent" | "model"> {
  readonly key: string;
  readonly place: string;
  readonly attempt: number;
  readonly role: string;
  readonly task: TaskContent;
  /** The agent's workspace at the start. */
  readonly tree: Tree;
  readonly layers?: Job["layers"];
  readonly admission?: Job["admission"];
  readonly harness?: Tree;
  readonly moreTools?: Job["moreTools"];
  /** Set where runs share their model's replies. */
  readonly samples?: Samples | undefined;
  /** A recorded conversation, played back in place of the agent's and the customer's models. */
  readonly conversation?: Conversation | undefined;
  /** Sees what the agent itself sends to its model. */
  readonly onRequest?: ((request: object) => void) | undefined;
  /** The id of the script agent's invocation that this job belongs to. */
  readonly by?: string | undefined;
}

/** An environment's state cannot be restored, so such a job starts again, and its effects are no durable steps. */
export const restartsAfterCrash = ({ task }: JobSpec): boolean => task.settings.environment !== undefined;
