import { resolve } from "node:path";
import type * as z from "zod";
import { InputError } from "./input/error.js";
import { check } from "./input/json.js";
import { startExperiment } from "./lab/experiment.js";
import { method } from "./methods/methods.js";
import { ProbeFile } from "./methods/probe/file.js";
import { proposeProbe } from "./methods/probe/propose.js";
import { type SummaryOf, summarise } from "./record/summary.js";

/** What a probe's JSON file holds. */
export type Probe = z.input<typeof ProbeFile>;
export type Readout = SummaryOf<"probe">;

export interface ProbeOptions {
  /** Where the probe's paths start. The default is the working folder. */
  readonly folder?: string;
  readonly out?: string | undefined;
  readonly jobs?: number;
}

/** Does what `ralph probe` does, and gives what its `--json` prints. */
export async function probe(declared: Probe, { folder = ".", out, jobs = 2 }: ProbeOptions = {}): Promise<Readout> {
  const checked = check(ProbeFile, declared);
  if (!checked.ok) throw new InputError(`probe: ${checked.error}`);
  const conduct = { method, jobs, interrupt: new AbortController().signal, watch: () => () => {} };
  return summarise(
    await startExperiment(proposeProbe(checked.value, resolve(folder, "probe"), {}), out, conduct),
  ) as Readout;
}
