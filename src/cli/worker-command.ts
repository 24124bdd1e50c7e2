import { homedir } from "node:os";
import { join } from "node:path";
import { LOCAL_JOBS } from "../experiment/queue-option.js";
import { count, oneLine } from "../report/text.js";
import { connect } from "../runners/queue/redis.js";
import { Worker } from "../runners/queue/worker.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { onSignals } from "./signals.js";
import { printJson, printToStderr } from "./terminal.js";
import { WorkerFlags } from "./usage/settings.js";

const defaultCache = () => join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ralph-spine");

/** Works until it is signalled. It then finishes its jobs, or at a second signal hands them back. */
export async function work(argv: Arguments): Promise<void> {
  const { queue, jobs = LOCAL_JOBS, cache = defaultCache(), sandbox, json } = flagsOf(WorkerFlags, argv);
  const server = await connect(queue);
  try {
    const worker = new Worker({
      server,
      jobs,
      cache,
      mayRunUnconfined: sandbox === "off",
      notify: (line) => printToStderr([oneLine(line)]),
    });
    const signalled = new Promise((stop) => onSignals(stop, () => worker.handBack()));
    printToStderr([
      `worker ${worker.id}, version ${worker.version}: ready for ${count(jobs, "job")} at once from ${server.shown}`,
    ]);
    await signalled;
    printToStderr(["Finishing the jobs in hand. Signal again to hand them back."]);
    await worker.close();
    const { done, failed, refused } = worker.counts;
    if (json) printJson({ worker: worker.id, ...worker.counts });
    else printToStderr([`${count(done, "job")} done, ${failed} ended early, ${refused} refused.`]);
  } finally {
    server.redis.disconnect();
  }
}
