import { dirname } from "node:path";
import { CLI_NAMES } from "../../agents/clis/clis.js";
import type { DraftContext } from "../../experiment/draft.js";
import { harnessNamed } from "../../experiment/harness-source.js";
import { overridden, type Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { PooledSuites } from "../../tasks/pooled-suites.js";
import type { Slice } from "../../tasks/slice.js";
import { nameOfFile } from "../shared/names.js";
import type { EvolveFile, EvolveFlags } from "./file.js";

/** What `ralph evolve` was given, whichever method is to follow. */
export interface EvolveRequest {
  readonly file: string | undefined;
  readonly flags: EvolveFlags;
  /** The command line's, and with no file the project's too. */
  readonly settings: Settings;
  readonly slice?: Slice;
  readonly out: string | undefined;
}

/** What a matrix fixes for all of its cells. */
export interface InMatrix {
  readonly cells: number;
  readonly splitSeed: number;
  readonly trials: number;
  /** Whether any cell writes layers. All then have the same agent, and may edit them. */
  readonly hasScreen: boolean;
}

export const DEFAULT_RUNS = 2000;

/**
 * Merges the file with the command line, which wins. A path is relative to where it was written: the working folder, or
 * the file's.
 */
export function resolveRequest(command: EvolveRequest, file: EvolveFile, method: "evolve" | "label-free") {
  const { file: path, settings: given, out } = command;
  const folder = dirname(path ?? ".");
  const suites = suitesNamed(command, file);
  const { proposer } = { ...file, ...command.flags };
  const settings = withProposer(overridden(file, folder, given), proposer);
  return {
    suites,
    folder,
    name: file.name ?? (path ? nameOfFile(path) : `${method}-${suites.name}`),
    settings,
    readStartingHarness: (context: DraftContext, otherwise?: string) =>
      harnessNamed(
        given.harness ?? file.harness ?? otherwise,
        given.harness ? "." : folder,
        context,
        out,
        settings.agent,
      ),
  };
}

/** A CLI that is named as the proposer is that role's agent. */
function withProposer(settings: Settings, proposer: EvolveFlags["proposer"]): Settings {
  const own = settings.roles?.proposer;
  if (proposer === "outside" && own)
    throw new InputError(
      '"roles.proposer" gives the proposer a model, and an outside proposer has none. Leave one of them out.',
    );
  const agent = CLI_NAMES.find((name) => name === proposer);
  return agent ? { ...settings, roles: { ...settings.roles, proposer: { ...own, agent } } } : settings;
}

export function suitesNamed({ file: path, flags }: EvolveRequest, file: EvolveFile): PooledSuites {
  const name = flags.tasks ?? file.tasks;
  if (name) return new PooledSuites(name, flags.tasks ? "." : dirname(path ?? "."));
  throw new InputError(
    path ? `${path}: name the suite in "tasks", or with --tasks.` : "Name an experiment file, or a suite with --tasks.",
  );
}
