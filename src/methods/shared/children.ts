import type { Blobs } from "../../../spine/blobs.js";
import { NO_HARNESS, storeHarness } from "../../harness/harness.js";
import type { Outside } from "../../lab/lab.js";
import type { Contract } from "../../record/contract.js";
import type { ExperimentRecord } from "../../record/record.js";

/** The common part of a matrix's or a probe's contract. Its cells make all the runs, so it has no agent, model or task. */
export const overCells = (
  { name, seed, limits, sandbox }: Pick<Contract, "name" | "seed" | "limits" | "sandbox">,
  caveats: readonly string[],
  blobs: Blobs,
): Omit<Contract, "method"> => ({
  version: 1,
  name,
  seed,
  agent: null,
  model: null,
  roles: {},
  tasks: [],
  limits,
  sandbox: { ...sandbox, hidden: [] },
  harness: storeHarness(NO_HARNESS, blobs),
  ...(caveats.length > 0 && { caveats: [...new Set(caveats)] }),
});

/** Takes a matrix's cell or a probe's arm to its end. */
export function conducted({ conductCell }: Outside, name: string): Promise<ExperimentRecord> {
  if (!conductCell) throw new Error("An experiment with cells is conducted with them.");
  return conductCell(name);
}
