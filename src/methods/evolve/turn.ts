import type { Candidate } from "./candidate.js";
import type { Sizes } from "./contract.js";
import type { ProposalLog } from "./proposals.js";
import type { SearchContext } from "./race.js";

/** What a proposer's turn is made from. It reaches tasks only through `training`, which has none that is held out. */
export interface Turn extends SearchContext {
  /** The harness to improve. */
  readonly champion: Candidate;
  readonly round: number;
  readonly earlier: ProposalLog["earlier"];
  readonly sizes: Sizes;
  /** The budget buys no search, so this one proposal is all there will be. */
  readonly isRewrite: boolean;
}
