import { clisOf, requireCli } from "../agents/clis/clis.js";
import { requireKey } from "../models/credentials.js";
import { type Contract, modelsOf } from "../record/contract.js";

/** What the machine that runs the agents must have. */
export function requireKeysAndClis(contract: Contract): void {
  clisOf(contract).forEach(requireCli);
  modelsOf(contract).forEach(requireKey);
}
