import type { Algorithm } from "../../lab/lab.js";
import { mineCommits } from "./commits.js";
import type { MineContract } from "./contract.js";
import { Mining } from "./mining.js";
import { synthesize } from "./synthesis.js";

/** Takes what it can from a repository's history, and makes the rest from its newest commit. */
export const mine: Algorithm<MineContract> = async (contract, lab) => {
  const mining = new Mining(contract, lab);
  await mineCommits(mining);
  if (contract.synthesis && mining.wanted > 0) await synthesize(mining, contract.synthesis);
};
