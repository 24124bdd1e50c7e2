import type { ConnectStdio, Launch } from "./process.js";
import type { Resources } from "./resources.js";
import type { SandboxDirs } from "./sandbox-dirs.js";

export interface Visibility {
  readonly resources?: Resources | undefined;
  /** Extra paths to show, read-only. */
  readonly mounts: readonly string[];
  /** Folders to keep out of sight even where they lie inside a mounted one: the suite, the experiment. */
  readonly hidden: readonly string[];
}

export interface Command {
  /** Run by `sh -c` in the workspace. */
  readonly script: string;
  readonly input?: string;
  readonly connectStdio?: ConnectStdio;
  readonly onOutput?: Launch["onOutput"];
  readonly env?: Readonly<Record<string, string>>;
  /** A unix socket, which the command reaches on its own loopback; `env` gives the variables that name the port. */
  readonly gateway?: { readonly socket: string; env(origin: string): Record<string, string> } | undefined;
  /** Opens the machine's whole network to it. */
  readonly network?: boolean;
  /** Whether it runs servers on loopback. */
  readonly listens?: boolean;
  /** A file of the user's to show in the home, writable, so that a login can be renewed. */
  readonly login?: { readonly source: string; readonly path: string } | undefined;
  /** A Python to show, with all that it needs. */
  readonly python?: string | undefined;
  /** A folder to show as `/`, in place of this machine's system. */
  readonly root?: string | undefined;
  /** Ends the command and all its children. */
  readonly signal: AbortSignal;
}

export interface Exit {
  readonly exitCode: number;
  /** Standard output and standard error together. */
  readonly output: string;
  /** Whether `signal` ended it. */
  readonly aborted: boolean;
  /** The limit that it was stopped for passing. */
  readonly exceeded?: string;
}

export interface Sandbox {
  /** Resolves only when the command and every process that it started have gone. */
  run(dirs: SandboxDirs, command: Command): Promise<Exit>;
}

/**
 * Merges standard error into standard output, to keep their order, unless the caller exchanges messages over standard
 * output.
 */
export const redirection = ({ connectStdio }: Command): string => (connectStdio ? "" : "2>&1");

/** All that a command inherits from the user's environment is where to find programs. */
export const cleanEnvironment = (path: readonly string[], home: string, tmp: string): Record<string, string> => ({
  PATH: path.join(":"),
  HOME: home,
  TMPDIR: tmp,
  LANG: "C.UTF-8",
  TERM: "dumb",
  NO_COLOR: "1",
  CI: "1",
  npm_config_update_notifier: "false",
});
