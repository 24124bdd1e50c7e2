import * as z from "zod";
import { BlobRef } from "../../../spine/blobs.js";
import { UnreachedCount } from "../../harness/reach.js";
import { defineStep } from "../../record/method-steps.js";
import { Spend } from "../../record/spend.js";

export const CellEnded = defineStep(
  "cell.ended",
  z
    .object({
      name: z.string(),
      head: z.string(),
      champion: z.string(),
      promoted: z.boolean(),
      spend: Spend,
      /** The candidates that ran. */
      candidates: z.number(),
      /** Whether a cap of it was raised on the way. */
      raised: z.boolean(),
      /** The part of `spend` that the search took. */
      searched: Spend,
      /** The scorecard's units, and those of each ablation. */
      units: BlobRef,
      unreached: z.array(UnreachedCount).optional(),
    })
    .describe("a finished cell of a matrix"),
  { keptBlobs: ({ units }) => [units] },
);

export const TableWritten = defineStep(
  "table.written",
  z.object({ files: z.array(z.string()) }).describe("a matrix's table"),
);
