import { availableParallelism } from "node:os";
import { InputError } from "../input/error.js";
import type { OpenRunner } from "../runners/runner.js";
import type { DraftContext } from "./draft.js";

export const LOCAL_JOBS = Math.min(4, availableParallelism());
/** Workers limit themselves, so this only bounds the runs that the coordinator keeps open. */
const QUEUED_JOBS = 1024;

export const defaultJobs = (queue: string | undefined): number => (queue === undefined ? LOCAL_JOBS : QUEUED_JOBS);

/** What a dry run can tell of `--queue`, as it connects to nothing. */
export async function checkQueueAddress(queue: string | undefined): Promise<void> {
  if (queue !== undefined) (await import("../runners/queue/redis.js")).serverAddress(queue);
}

/** The runner that `--queue` asks for, if any. BullMQ is loaded only then. */
export async function queueRunnerFor(
  { queue, lostAfter }: { queue?: string | undefined; lostAfter?: number | undefined },
  notify: (line: string) => void,
): Promise<{ openRunner?: OpenRunner; workersKeys?: DraftContext["workersKeys"]; shown?: string; leave?(): void }> {
  if (queue === undefined && lostAfter !== undefined) throw new InputError("--lost-after goes with --queue.");
  if (queue === undefined) return {};
  const { connect } = await import("../runners/queue/redis.js");
  const { queuedRunner } = await import("../runners/queue/coordinator.js");
  const { askWorkersKeys } = await import("../runners/queue/worker-keys.js");
  const server = await connect(queue);
  return {
    openRunner: queuedRunner({ server, lostAfterS: lostAfter ?? 30, notify }),
    workersKeys: (models) => askWorkersKeys(server, models),
    shown: server.shown,
    leave: () => server.redis.disconnect(),
  };
}
