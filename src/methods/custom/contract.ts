import * as z from "zod";
import { DocRef } from "../../../spine/blobs.js";
import { Contract } from "../../record/contract.js";

export const CustomContract = Contract.extend({
  method: z.literal("custom"),
  /** A user's own method. Its code is not recorded, and `file` is never loaded unless the user names it again. */
  own: z.object({ name: z.string(), version: z.number(), file: z.string().optional() }),
  params: z.record(z.string(), z.unknown()),
  harnesses: z.array(z.object({ name: z.string(), harness: DocRef })),
});
export type CustomContract = z.infer<typeof CustomContract>;
