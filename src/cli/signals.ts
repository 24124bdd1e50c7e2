import { setMaxListeners } from "node:events";
import { Stop } from "../../shell/stop.js";
import { EXIT } from "./main.js";

/** Signals this close together count as one, as npm forwards a Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 1000;

/** Calls `first` when the process is told to end, and `again` each time that the user insists. */
export function onSignals(first: (signal: string) => void, again: () => void): void {
  let firstAt: number | undefined;
  const onSignal = (signal: string) => {
    if (firstAt === undefined) {
      firstAt = Date.now();
      first(signal);
    } else if (Date.now() - firstAt > ECHO_MS) again();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, onSignal);
}

/** Makes Ctrl-C an orderly stop, with its exit status. A second one ends the process at once. */
export function catchInterrupt(): AbortSignal {
  const interrupt = new AbortController();
  setMaxListeners(0, interrupt.signal);
  onSignals(
    (signal) => {
      interrupt.abort(new Stop("interrupted", `it was stopped by ${signal}`));
      process.exitCode = EXIT.interrupted;
    },
    () => process.exit(EXIT.interrupted),
  );
  return interrupt.signal;
}
