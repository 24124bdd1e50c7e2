import { createContext } from "preact";
import type { RunFilter, RunRow } from "../../document.js";
import type { Transcripts } from "./transcripts.js";

/** What every part of a report's page may need. */
export interface Experiment {
  /** A new object whenever the report changes. Its head would not do, as that stays the same while a cell runs. */
  readonly version: object;
  readonly runs: readonly RunRow[];
  readonly tasks: ReadonlySet<string>;
  /** The places that have a transcript. */
  readonly places: ReadonlySet<string>;
  readonly transcripts: Transcripts;
  /** The list of runs that is open. */
  readonly filter: RunFilter | undefined;
  /** The runs that Previous and Next go through: those of the table in which a run was opened. */
  readonly order: { current: readonly string[] };
}

export const ExperimentContext = createContext<Experiment | undefined>(undefined);
