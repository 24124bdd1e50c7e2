import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { LOCAL_JOBS } from "../experiment/queue-option.js";
import { count, oneLine } from "../report/text.js";
import { connect } from "../runners/queue/redis.js";
import { Worker } from "../runners/queue/worker.js";
import { type Arguments, flagsOf, Invocation } from "./arguments.js";
import { onSignals } from "./signals.js";
import { printJson, tell } from "./terminal.js";

const Flags = Invocation.extend({
  queue: z.string(),
  cache: z
    .string()
    .min(1)
    .default(join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ralph-spine")),
  sandbox: z.enum(["auto", "off"]).default("auto"),
});

/** Works until it is signalled. It then finishes its jobs, or at a second signal hands them back. */
export async function work(argv: Arguments): Promise<void> {
  const { queue, jobs = LOCAL_JOBS, cache, sandbox, json } = flagsOf(Flags, argv);
  const server = await connect(queue);
  try {
    const worker = new Worker({
      server,
      jobs,
      cache,
      mayRunUnconfined: sandbox === "off",
      notify: (line) => tell([oneLine(line)]),
    });
    const signalled = new Promise((stop) => onSignals(stop, () => worker.handBack()));
    tell([
      `worker ${worker.id}, version ${worker.version}: ready for ${count(jobs, "job")} at once from ${server.shown}`,
    ]);
    await signalled;
    tell(["Finishing the jobs in hand. Signal again to hand them back."]);
    await worker.close();
    const { done, failed, refused } = worker.counts;
    if (json) printJson({ worker: worker.id, ...worker.counts });
    else tell([`${count(done, "job")} done, ${failed} ended early, ${refused} refused.`]);
  } finally {
    server.redis.disconnect();
  }
}
