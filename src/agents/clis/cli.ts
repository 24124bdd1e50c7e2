import type * as z from "zod";
import type { Usage } from "../../models/prices.js";
import type { Model } from "../../record/contract.js";

/** Where an agent looks for its instructions and skills. */
export interface Layout {
  readonly instructions: string;
  readonly skills: string;
}

export const USUAL_LAYOUT: Layout = { instructions: "AGENTS.md", skills: ".agents/skills" };

/** How a CLI is to reach its model. */
export interface Route {
  readonly origin: string;
  readonly token: string;
  readonly model: Model;
  /** Whether the provider speaks Anthropic's format. */
  readonly isAnthropic: boolean;
}

/** What one line of a CLI's JSON output says. Usage adds up over the lines. */
export interface Told {
  readonly text?: string | undefined;
  readonly usage?: Usage | undefined;
  readonly error?: string | undefined;
}

/** A coding CLI, as a declaration. It is started headless in the workspace, with the prompt on standard input. */
export interface Cli {
  readonly program: string;
  readonly npm: string;
  readonly layout: Layout;
  /** The providers whose format it does not speak. */
  readonly cannotUse: readonly string[];
  /** Its login file, under the home. */
  readonly login: string;
  /** `model` is undefined where the CLI is left to its own default. */
  args(model: string | undefined): string[];
  /** What keeps it from updating itself and from reporting home. */
  readonly quiet: Readonly<Record<string, string>>;
  /** How it names a model behind the gateway, and its own provider's model in direct mode. */
  modelName(model: Model): string;
  /** The variables, and the one file under the home, that point it at the gateway. */
  configure(route: Route): Record<string, string>;
  /** Where the variable RALPH_CONFIG is to be written. */
  readonly configFile?: string;
  readonly line: z.ZodType<Told>;
}

/** For a CLI that names a model with its provider, and whose `configure` declares one called "gateway". */
export const withProvider = ({ provider, name, direct }: Model): string => `${direct ? provider : "gateway"}/${name}`;

/** For a CLI whose input figure leaves the cached tokens out. */
export const usageOf = (fresh: number, output: number, cacheRead: number, cacheWrite: number): Usage => ({
  input: fresh + cacheRead + cacheWrite,
  output,
  cacheRead,
  cacheWrite,
  cacheWrite1h: 0,
});
