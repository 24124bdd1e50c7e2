import { watch } from "chokidar";
import { type Position, readIntact, type SpineEvent } from "./chain.js";

/** Hands each event after `from` to `visit` as it is written, checking the chain, until `signal` aborts. */
export async function follow(
  file: string,
  from: Position,
  visit: (event: SpineEvent) => void,
  signal: AbortSignal,
): Promise<void> {
  // Polling, because change events are throttled, and the last write of a burst would be missed.
  const watcher = watch(file, { usePolling: true, interval: 100 });
  let position = from;
  try {
    await new Promise<void>((resolve, reject) => {
      const catchUp = () => {
        position = readIntact(file, visit, position);
      };
      const onChange = () => void Promise.resolve().then(catchUp).catch(reject);
      watcher.on("all", onChange).on("ready", onChange).on("error", reject);
      signal.addEventListener("abort", () => resolve());
      if (signal.aborted) resolve();
    });
  } finally {
    await watcher.close();
  }
}
