import * as z from "zod";
import { Contract } from "../../record/contract.js";

export const AskContract = Contract.extend({ method: z.literal("ask") });
export type AskContract = z.infer<typeof AskContract>;
