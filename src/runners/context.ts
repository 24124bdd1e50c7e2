import type { Sandbox } from "../../shell/sandbox.js";
import type { SandboxDirsPool } from "../../shell/sandbox-dirs.js";
import type { Blobs } from "../../spine/blobs.js";
import type { Journal } from "../../spine/journal.js";
import type { Agent } from "../agents/agent.js";
import type { Gateway } from "../models/gateway.js";
import type { Contract } from "../record/contract.js";
import type { Events } from "../record/events.js";

export interface Pass {
  readonly contract: Contract;
  readonly journal: Journal<Events>;
  readonly blobs: Blobs;
  /** Aborts with a Stop on Ctrl-C. */
  readonly interrupt: AbortSignal;
  /** The agent that a user's own method brings. */
  readonly agent?: Agent | undefined;
}

/** What agents, judges and roles need, on the machine where they run. */
export interface LocalContext extends Pass {
  readonly gateway: Gateway;
  readonly sandbox: Sandbox;
  readonly dirPools: Readonly<Record<"agent" | "judge", SandboxDirsPool>>;
  /**
   * Set where all tasks are on the user's own repository. It gets the caches of the first judging of that repository as
   * it stands, and later sandboxes are lent them.
   */
  readonly incrementalCaches?: Map<string, string> | undefined;
  /** A folder that is removed when the work ends. */
  readonly scratch: string;
}
