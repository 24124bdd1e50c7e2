import { dirname } from "node:path";
import * as z from "zod";
import { quoted } from "./quoted.js";
import type { Command, Sandbox } from "./sandbox.js";

/** A shell command. Linux passes at most 128 KiB in one argument. */
export const Script = z.string().trim().min(1).max(100_000);

export const Service = z.strictObject({
  name: z.string().regex(/^[\w.-]+$/, "expected a short name with no spaces"),
  /** May stay in the foreground. SERVICE_DIR names an empty folder for it. */
  start: Script,
  /** Exits 0 once the service is ready. */
  ready: Script,
  timeoutS: z.int().min(1).max(3600).optional(),
});
export type Service = z.infer<typeof Service>;

export interface TaskNeeds extends Pick<Command, "python" | "root"> {
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly services?: readonly Service[] | undefined;
}

const DEFAULT_SERVICE_TIMEOUT_S = 30;

/**
 * Wraps a sandbox so that every command gets the task's variables, Python and root, and starts its own copy of the
 * services.
 * If a service does not start, a judge exits with 127, and a run on the baseline then shows whose fault that is. An
 * agent is told, and its command still runs.
 */
export function withTaskNeeds(
  sandbox: Sandbox,
  { env, python, root, services = [] }: TaskNeeds,
  user: "agent" | "judge",
): Sandbox {
  const startUp = services
    .map((service) => `${starting(service)} || ${user === "judge" ? "exit 127" : ":"}\n`)
    .join("");
  return {
    run: (dirs, command) =>
      sandbox.run(dirs, {
        ...command,
        script: (python ? `PATH=${quoted(dirname(python))}:$PATH\n` : "") + startUp + command.script,
        env: { ...(python && { PYTHON: python }), ...env, ...command.env },
        python,
        root,
        listens: services.length > 0,
      }),
  };
}

const starting = ({ name, start, ready, timeoutS = DEFAULT_SERVICE_TIMEOUT_S }: Service): string => `(
  SERVICE_DIR=$(mktemp -d) && export SERVICE_DIR
  { sh -c ${quoted(start)} || : >"$SERVICE_DIR.failed"; } >"$SERVICE_DIR.log" 2>&1 &
  deadline=$(( $(date +%s) + ${timeoutS} ))
  until sh -c ${quoted(ready)} >/dev/null 2>&1; do
    if [ -e "$SERVICE_DIR.failed" ] || [ "$(date +%s)" -gt "$deadline" ]; then
      tail -n 20 "$SERVICE_DIR.log"; echo "The service ${name} did not start."; exit 1
    fi
    sleep 0.05
  done
) </dev/null`;
