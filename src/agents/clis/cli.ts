import * as z from "zod";
import type { Usage } from "../../models/prices.js";
import type { Model } from "../../record/contract.js";

/** How a CLI is to reach its model. */
export interface Route {
  readonly origin: string;
  readonly token: string;
  readonly model: Model;
  /** The address of the task's environment, if it has one. It is also in the variable RALPH_MCP_URL. */
  readonly mcpUrl?: string | undefined;
}

/** What one line of a CLI's JSON output says. Usage adds up over the lines. */
export interface CliOutput {
  readonly text?: string | undefined;
  readonly usage?: Usage | undefined;
  readonly error?: string | undefined;
  /** When the usage limit that has refused it is lifted, as an ISO time, from a CLI whose error does not say. */
  readonly resetsAt?: string | undefined;
  /** The id of a tool call whose command failed, from a CLI that does not tell its model. */
  readonly failedCall?: string;
  /** Set where `usage` is all that the CLI has used so far, and so replaces what earlier lines said. */
  readonly isTotal?: boolean;
}

/** What one line of a CLI's JSON output says of whether its work is over. */
export type Progress =
  | { readonly kind: "working" | "result" }
  /** A subagent or a command that may go on after a result, and then lead to another. */
  | { readonly kind: "subagent-started" | "command-started" | "task-ended"; readonly id: string };

/** A coding CLI, as a declaration. It is started headless in the workspace, with the prompt on standard input. */
export interface Cli {
  readonly program: string;
  readonly npm: string;
  /** The providers whose format it does not speak. */
  readonly cannotUse: readonly string[];
  /** Its login file, under the home. */
  readonly login: string;
  /** `model` is undefined where the CLI is left to its own default. */
  args(model: string | undefined): string[];
  /** Variables that turn off its self-updates and telemetry. */
  readonly quiet: Readonly<Record<string, string>>;
  /** What to add to a file under the home, for a CLI that ignores an untrusted project's files. `%s` is the workspace. */
  readonly trust?: { readonly file: string; readonly text: string };
  /** How it names a model behind the gateway, and its own provider's model in direct mode. */
  modelName(model: Model): string;
  /** The variables that point it at the gateway. RALPH_CONFIG among them is the text of `configFile`. */
  configure(route: Route): Record<string, string>;
  /** The file under the home that RALPH_CONFIG is written to. */
  readonly configFile?: string;
  /** For a CLI that `configure` cannot tell of an environment: its further arguments, or a file for the home, with `%s` for the address. */
  readonly mcp?: { readonly args?: readonly string[]; readonly file?: string; readonly text?: string };
  readonly line: z.ZodType<CliOutput>;
  readonly progress: z.ZodType<Progress>;
}

/** Reads output lines with these values of `type` as one kind of progress. */
export const linesOfType = (kind: "working" | "result", ...types: string[]): z.ZodType<Progress> =>
  z.object({ type: z.enum(types) }).transform(() => ({ kind }));

/** For a CLI that names a model with its provider, and whose `configure` declares one called "gateway". */
export function withProvider({ provider, name, direct }: Model): string {
  if (!direct) return `gateway/${name}`;
  return `${provider === "gemini" ? "google" : provider}/${name}`;
}

/** For a CLI whose input figure leaves the cached tokens out. */
export const usageOf = (fresh: number, output: number, cacheRead: number, cacheWrite: number): Usage => ({
  input: fresh + cacheRead + cacheWrite,
  output,
  cacheRead,
  cacheWrite,
  cacheWrite1h: 0,
});

/** The name under which a CLI knows the environment. */
export const MCP_SERVER = "environment";
/** A call may wait for a customer's model, and has a time limit of the environment's own. */
export const MCP_TIMEOUT_S = 3600;
