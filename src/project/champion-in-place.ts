import { championOf } from "../experiment/method.js";
import { loadHarness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import { METHODS } from "../methods/registry.js";
import type { ExperimentRecord } from "../record/record.js";
import { locateHarness } from "./harness-location.js";
import { deliveryToOrigin } from "./write-back.js";

/** Whether the experiment promoted a harness that the user's files hold already, so that `ralph apply` has no work. */
export async function isChampionInPlace(record: ExperimentRecord): Promise<boolean> {
  const { dir, contract, blobs } = record;
  const champion = championOf(METHODS, record);
  if (!champion?.isPromoted) return false;
  const initial = loadHarness(contract.harness, blobs);
  try {
    const location = await locateHarness(dir, champion.origin, contract, initial);
    const { files, conflicts } = deliveryToOrigin(location, initial, loadHarness(champion.harness, blobs), blobs);
    return files.length === 0 && conflicts.length === 0;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
