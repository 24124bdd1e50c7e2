import { availableParallelism } from "node:os";
import { InputError } from "../input/error.js";
import type { OpenRunner } from "./pass.js";

export const LOCAL_JOBS = Math.min(4, availableParallelism());
/** Workers limit themselves, so this only bounds the runs that the coordinator keeps open. */
export const QUEUED_JOBS = 1024;

/** The runner that `--queue` asks for, if any. BullMQ is loaded only then. */
export async function fleetOf(
  { queue, lostAfter }: { queue?: string | undefined; lostAfter?: number | undefined },
  notify: (line: string) => void,
): Promise<{ fleet?: OpenRunner; shown?: string; leave?(): void }> {
  if (queue === undefined && lostAfter !== undefined) throw new InputError("--lost-after goes with --queue.");
  if (queue === undefined) return {};
  const [{ connect }, { queuedRunner }] = [await import("./queue/redis.js"), await import("./queue/coordinator.js")];
  const server = await connect(queue);
  return {
    fleet: queuedRunner({ server, lostAfterS: lostAfter ?? 30, notify }),
    shown: server.shown,
    leave: () => server.redis.disconnect(),
  };
}
