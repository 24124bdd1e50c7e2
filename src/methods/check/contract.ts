import * as z from "zod";
import { Contract } from "../../record/contract.js";

export const CheckContract = Contract.extend({ method: z.literal("check"), repeats: z.number() });
export type CheckContract = z.infer<typeof CheckContract>;
